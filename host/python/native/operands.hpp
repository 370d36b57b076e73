// The Python objects that an op can use where they lie.
#pragma once

#include "host/python/native/numbers.hpp"
#include "host/python/native/place.hpp"

namespace isobit::python {

enum class Kind : uint8_t { number, numpy, torch, tensor };

// It borrows the object, and owns the buffer that it makes for anything but a tensor.
class Operand {
 public:
  // Nothing for an object that the package must convert first.
  static std::optional<Operand> of(nb::handle object);
  // Stands for a kind of result, where no array among the operands does.
  static Operand of_kind(Kind kind) { return {kind, nb::handle()}; }
  // A new array of the same library, on `place`. Nothing if the library lacks the dtype.
  [[nodiscard]] std::optional<nb::object> make_like(Place& place, const Layout& layout) const;
  // The same for an array that make_like returned.
  [[nodiscard]] Operand of_made(nb::handle object, const Layout& layout) const;

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] nb::handle object() const { return object_; }
  [[nodiscard]] const Layout& layout() const { return raw_.layout; }
  [[nodiscard]] bool is_read_only() const { return is_read_only_; }
  [[nodiscard]] bool is_on_gpu() const { return gpu_ >= 0; }

  [[nodiscard]] Place& home() const;
  [[nodiscard]] bool is_on(const Place& place) const;
  // False if it does not fit. Only for a number.
  [[nodiscard]] bool take_dtype(Dtype dtype);
  [[nodiscard]] const isobit_tensor& bind(const Place& place);

  Operand(Operand&& other) noexcept;
  Operand& operator=(Operand&&) = delete;
  ~Operand();

 private:
  Operand(Kind kind, nb::handle object) : kind_(kind), object_(object) {}
  Operand(const Operand&) = default;

  [[nodiscard]] bool read_numpy();
  [[nodiscard]] bool read_torch();
  void read_tensor();

  Kind kind_;
  nb::handle object_;
  isobit_tensor raw_{};
  Place* place_ = nullptr;     // Of a tensor.
  std::byte* data_ = nullptr;  // Of an array's first element.
  int32_t gpu_ = -1;
  bool is_read_only_ = false;
  Number number_{};
};

nb::object tensor_object(Place& place, Tensor tensor);

}  // namespace isobit::python
