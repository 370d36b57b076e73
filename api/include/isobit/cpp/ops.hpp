// The ops as functions. Each is isobit::run with the op's name.
#pragma once

#include <isobit/cpp/call.hpp>

namespace isobit {

#define ISOBIT_OP_OF_1(name)                                           \
  inline Tensor name(const Tensor& x, const Settings& settings = {}) { \
    return run(#name, {x}, settings);                                  \
  }
#define ISOBIT_OP_OF_2(name)                                                            \
  inline Tensor name(const Tensor& a, const Tensor& b, const Settings& settings = {}) { \
    return run(#name, {a, b}, settings);                                                \
  }
#define ISOBIT_OP_OF_3(name)                                            \
  inline Tensor name(const Tensor& a, const Tensor& b, const Tensor& c, \
                     const Settings& settings = {}) {                   \
    return run(#name, {a, b, c}, settings);                             \
  }

ISOBIT_OP_OF_1(neg)
ISOBIT_OP_OF_1(abs)
ISOBIT_OP_OF_1(floor)
ISOBIT_OP_OF_1(round)
ISOBIT_OP_OF_1(relu)
ISOBIT_OP_OF_1(sqrt)
ISOBIT_OP_OF_1(rsqrt)
ISOBIT_OP_OF_1(exp)
ISOBIT_OP_OF_1(exp2)
ISOBIT_OP_OF_1(log)
ISOBIT_OP_OF_1(log2)
ISOBIT_OP_OF_1(sin)
ISOBIT_OP_OF_1(cos)
ISOBIT_OP_OF_1(tanh)
ISOBIT_OP_OF_1(erf)
ISOBIT_OP_OF_1(sigmoid)
ISOBIT_OP_OF_1(gelu)
ISOBIT_OP_OF_1(fft)
ISOBIT_OP_OF_1(ifft)
ISOBIT_OP_OF_1(rfft)
ISOBIT_OP_OF_1(irfft)
ISOBIT_OP_OF_1(copy)
ISOBIT_OP_OF_1(sum)
ISOBIT_OP_OF_1(mean)
ISOBIT_OP_OF_1(amax)
ISOBIT_OP_OF_1(amin)
ISOBIT_OP_OF_1(argmax)
ISOBIT_OP_OF_1(cumsum)
ISOBIT_OP_OF_1(max_pool2d)
ISOBIT_OP_OF_1(avg_pool2d)
ISOBIT_OP_OF_1(softmax)
ISOBIT_OP_OF_2(add)
ISOBIT_OP_OF_2(sub)
ISOBIT_OP_OF_2(mul)
ISOBIT_OP_OF_2(div)
ISOBIT_OP_OF_2(maximum)
ISOBIT_OP_OF_2(minimum)
ISOBIT_OP_OF_2(less)
ISOBIT_OP_OF_2(less_equal)
ISOBIT_OP_OF_2(equal)
ISOBIT_OP_OF_2(take)
ISOBIT_OP_OF_2(matmul)
ISOBIT_OP_OF_2(conv2d)
ISOBIT_OP_OF_3(fma)
ISOBIT_OP_OF_3(where)
ISOBIT_OP_OF_3(matmul)
ISOBIT_OP_OF_3(conv2d)
ISOBIT_OP_OF_3(layer_norm)

#undef ISOBIT_OP_OF_1
#undef ISOBIT_OP_OF_2
#undef ISOBIT_OP_OF_3

inline Tensor cast(const Tensor& x, Dtype dtype, Settings settings = {}) {
  settings.out_dtype = dtype;
  return run("cast", {x}, settings);
}

inline Tensor concat(const std::vector<Tensor>& inputs, const Settings& settings = {}) {
  return run("concat", inputs, settings);
}

inline Tensor batch_norm(const Tensor& x, const Tensor& gamma, const Tensor& beta,
                         const Tensor& mean, const Tensor& variance,
                         const Settings& settings = {}) {
  return run("batch_norm", {x, gamma, beta, mean, variance}, settings);
}

// The elements of a seed's stream from `offset` on.
struct RandomStream {
  uint64_t seed = 0;
  uint64_t offset = 0;
};

namespace detail {

inline Tensor run_random(const Device& device, const char* op, Dtype dtype, const Shape& shape,
                         RandomStream stream, Settings settings) {
  settings.out_dtype = dtype;
  settings.attributes.insert(settings.attributes.end(),
                             {{"shape", shape}, {"seed", stream.seed}, {"offset", stream.offset}});
  return run(device, op, {}, settings);
}

}  // namespace detail

inline Tensor random_bits(const Device& device, const Shape& shape, RandomStream stream = {},
                          const Settings& settings = {}) {
  return detail::run_random(device, "random_bits", ISOBIT_U32, shape, stream, settings);
}

inline Tensor random_uniform(const Device& device, Dtype dtype, const Shape& shape,
                             RandomStream stream = {}, const Settings& settings = {}) {
  return detail::run_random(device, "random_uniform", dtype, shape, stream, settings);
}

inline Tensor random_normal(const Device& device, Dtype dtype, const Shape& shape,
                            RandomStream stream = {}, const Settings& settings = {}) {
  return detail::run_random(device, "random_normal", dtype, shape, stream, settings);
}

// Repeats the value's bits.
template <Element T>
Tensor full(const Device& device, const Shape& shape, T value) {
  return run("full", {device.upload(std::span(&value, 1), {})}, {.attributes = {{"shape", shape}}});
}

}  // namespace isobit
