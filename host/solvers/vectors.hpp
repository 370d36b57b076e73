// The arithmetic of the solvers, as prepared kernels of the catalogue's ops. Vectors stay on the
// device; each scalar is an f64 on the host.
#pragma once

#include <functional>

#include "host/run.hpp"

namespace isobit::host {

// The ops of one solver share a device and a thread count.
struct Place {
  std::shared_ptr<Device> device;
  uint32_t threads = 0;

  // For work that is done once.
  [[nodiscard]] View run(const char* op, const std::vector<View>& inputs) const;
  [[nodiscard]] View allocate(Dtype dtype, const Shape& shape) const;
  // Of f64 or f32, to which the value is rounded.
  [[nodiscard]] View scalar(Dtype dtype, double value) const;
};

// An op that is prepared once. Operands are the inputs, followed by the outputs.
class Step {
 public:
  Step(const Place& place, const char* op, const std::vector<View>& operands, size_t input_count,
       const Attributes& attributes = {});

  void operator()(std::initializer_list<View> operands) const {
    kernel_.launch({operands.begin(), operands.size()}, input_count_);
  }

 private:
  Kernel kernel_;
  size_t input_count_;
};

// Operations on vectors in C order, of one dtype and one length, which is not 0. An output may be
// one of the inputs. A coefficient is first rounded to the dtype.
class Vectors {
 public:
  Vectors(const Place& place, Dtype dtype, int64_t length);

  [[nodiscard]] const Place& place() const { return place_; }
  [[nodiscard]] Dtype dtype() const { return shape_.layout.dtype; }
  [[nodiscard]] int64_t length() const { return shape_.layout.shape[0]; }
  // A vector without a buffer, to prepare a step with.
  [[nodiscard]] const View& shape() const { return shape_; }
  [[nodiscard]] View make() const { return View::allocate(place_.device, shape_.layout); }

  // The gap between 1 and the dtype's next value.
  [[nodiscard]] double epsilon() const { return dtype() == ISOBIT_F64 ? 0x1p-52 : 0x1p-23; }
  [[nodiscard]] double least_subnormal() const {
    return dtype() == ISOBIT_F64 ? 0x1p-1074 : 0x1p-149;
  }
  [[nodiscard]] double rounded(double value) const {
    return dtype() == ISOBIT_F64 ? value : static_cast<float>(value);
  }

  void clear(const View& output) const { clear_({output}); }
  void copy(const View& x, const View& output) const { copy_({x, output}); }
  void fma(double coefficient, const View& x, const View& y, const View& output) const;
  void divide(const View& x, double coefficient, const View& output) const;
  // Exact, and rounded once to f64, where no product of f32 values overflows or underflows.
  [[nodiscard]] double dot(const View& x, const View& y) const;
  // The largest magnitude; NaN if there is one.
  [[nodiscard]] double largest(const View& x) const;

 private:
  Place place_;
  View shape_;
  View coefficient_;
  View answer_;
  Step clear_;
  Step copy_;
  Step fma_;
  Step divide_;
  Step dot_;
  Step maximum_;
  Step minimum_;
};

// The first element of a view of f64 or f32.
double read_scalar(const View& view);

// The largest power of two that is not above `value`, which is finite; 0 for 0.
double power_below(double value);

struct Finding {
  int64_t index;
  double value;
};

// The first element of a vector that meets the condition; one must. It reads the vector, so it
// serves only to word an error.
Finding find_first(const View& vector, const std::function<bool(double)>& condition);

}  // namespace isobit::host
