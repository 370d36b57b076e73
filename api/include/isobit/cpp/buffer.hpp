// A tensor whose dtype is part of its C++ type, so that a wrong one does not compile.
#pragma once

#include <isobit/cpp/ops.hpp>

namespace isobit {

template <Element T>
class Buffer : public Tensor {
 public:
  // Its contents are undefined.
  Buffer(const Device& device, const Shape& shape) : Tensor(device.empty(dtype_of<T>, shape)) {}
  Buffer(const Device& device, std::span<const T> values, const Shape& shape)
      : Tensor(device.upload(values, shape)) {}
  // Throws unless the tensor has this dtype.
  explicit Buffer(const Tensor& tensor) : Tensor(tensor) { require_dtype(dtype_of<T>); }
  template <class Other>
  explicit Buffer(const Buffer<Other>&) = delete;

  [[nodiscard]] std::vector<T> to_vector() const { return Tensor::to_vector<T>(); }
};

template <Element To>
Buffer<To> cast(const Tensor& x, const Settings& settings = {}) {
  return Buffer<To>(cast(x, dtype_of<To>, settings));
}

// The ops whose inputs share a dtype refuse buffers of two, and keep the type of one.
#define ISOBIT_TYPED_OP(name, Result)                                                   \
  template <Element T>                                                                  \
  Buffer<Result> name(const Buffer<T>& a, const Buffer<T>& b) {                         \
    return Buffer<Result>(run(#name, {a, b}));                                          \
  }                                                                                     \
  template <Element T, Element Other, class... Rest>                                    \
  requires(!std::is_same_v<T, Other>) void name(const Buffer<T>&, const Buffer<Other>&, \
                                                const Rest&...) = delete;

ISOBIT_TYPED_OP(add, T)
ISOBIT_TYPED_OP(sub, T)
ISOBIT_TYPED_OP(mul, T)
ISOBIT_TYPED_OP(div, T)
ISOBIT_TYPED_OP(maximum, T)
ISOBIT_TYPED_OP(minimum, T)
ISOBIT_TYPED_OP(less, bool)
ISOBIT_TYPED_OP(less_equal, bool)
ISOBIT_TYPED_OP(equal, bool)
ISOBIT_TYPED_OP(matmul, T)
ISOBIT_TYPED_OP(conv2d, T)
#undef ISOBIT_TYPED_OP

}  // namespace isobit
