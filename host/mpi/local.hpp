// A rank's own device and tensors. The C++ API cannot serve, as it owns every handle that it holds.
#pragma once

#include <isobit/call.h>

#include <isobit/cpp/attribute.hpp>
#include <isobit/cpp/layout.hpp>
#include <memory>

#include "host/mpi/team.hpp"

namespace isobit::mpi {

struct Held {
  isobit_tensor raw{};
  std::shared_ptr<isobit_buffer> owner{};  // NULL for a tensor of the caller's.

  [[nodiscard]] Dtype dtype() const { return raw.layout.dtype; }
  [[nodiscard]] int64_t size(int axis) const { return raw.layout.shape[axis]; }
  [[nodiscard]] Held narrow(int axis, Range range) const;
  [[nodiscard]] Held transpose() const;
  [[nodiscard]] Held broadcast(const Shape& shape) const;
  // The same bytes, which are in C order, as another tensor.
  [[nodiscard]] Held as(Dtype dtype, const Shape& shape) const;
  // Hands the buffer to the caller.
  [[nodiscard]] isobit_tensor release() const;
};

// A dtype that holds this one's values, each in whole bytes.
inline Dtype carrier_of(Dtype dtype) { return dtype == ISOBIT_F4E2M1 ? ISOBIT_F8E4M3 : dtype; }

inline bool is_float(Dtype dtype) { return describe(dtype).type_class == ISOBIT_CLASS_FLOAT; }

// Undefined at first, so that no page is touched before it is needed.
using Bytes = std::unique_ptr<std::byte[]>;
inline Bytes allocate(int64_t bytes) { return std::make_unique_for_overwrite<std::byte[]>(bytes); }

class Worker {
 public:
  Worker() = default;
  Worker(isobit_device device, const isobit_call& call);

  [[nodiscard]] bool is_host() const { return is_host_; }
  // Throws unless the tensor lies inside a buffer of this device.
  [[nodiscard]] Held borrow(const isobit_tensor& tensor) const;
  [[nodiscard]] Held create(Dtype dtype, const Shape& shape, const void* data = nullptr) const;
  [[nodiscard]] Held run(const char* op, const std::vector<Held>& inputs,
                         const Attributes& attributes = {}, Dtype dtype = ISOBIT_NO_DTYPE) const;
  // The tensor itself if it has that dtype.
  [[nodiscard]] Held cast(const Held& tensor, Dtype dtype) const;

 private:
  isobit_device device_{};
  uint32_t threads_ = 0;
  uint64_t chunk_ = 0;
  bool is_host_ = false;
};

// These three take a tensor in C order, and count its elements.
std::byte* host_address(const Held& tensor, int64_t element);
void read(const Held& tensor, Range elements, void* target);
void write(const Held& tensor, Range elements, const void* source);

// Host memory for one piece at a time of a tensor that is being written: its own, where it can be.
class Window {
 public:
  Window() = default;
  Window(const Worker& worker, Held tensor, int64_t most_elements);

  [[nodiscard]] const Held& tensor() const { return tensor_; }
  [[nodiscard]] std::byte* open(Range piece) const noexcept {
    return staging_ ? staging_.get() : address_ + piece.first * bytes_;
  }
  void close(Range piece) const {
    if (staging_) write(tensor_, piece, staging_.get());
  }

 private:
  Held tensor_;
  int64_t bytes_ = 0;
  std::byte* address_ = nullptr;
  Bytes staging_;
};

// Checks a call, and gives its output's layout.
Layout infer(const isobit_call& call, std::span<const Held> inputs);

}  // namespace isobit::mpi
