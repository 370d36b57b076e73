// The ops on the accumulators of <isobit/accumulator.h>, as functions.
#pragma once

#include <isobit/accumulator.h>

#include <isobit/cpp/call.hpp>

namespace isobit {

inline Tensor partial_sum(const Tensor& x, const Settings& settings = {}) {
  return run("partial_sum", {x}, settings);
}

inline Tensor partial_matmul(const Tensor& a, const Tensor& b, const Settings& settings = {}) {
  return run("partial_matmul", {a, b}, settings);
}

inline Tensor partial_matmul(const Tensor& a, const Tensor& b, const Tensor& bias,
                             const Settings& settings = {}) {
  return run("partial_matmul", {a, b, bias}, settings);
}

inline Tensor merge_partials(const Tensor& a, const Settings& settings = {}) {
  return run("merge_partials", {a}, settings);
}

inline Tensor merge_partials(const Tensor& a, const Tensor& b, const Settings& settings = {}) {
  return run("merge_partials", {a, b}, settings);
}

inline Tensor round_partials(const Tensor& x, Dtype dtype, Settings settings = {}) {
  settings.out_dtype = dtype;
  return run("round_partials", {x}, settings);
}

}  // namespace isobit
