// What read_problem calls for each family of ops.
#pragma once

#include "plugins/common/problems.hpp"

namespace isobit::plugin {

Problem read_reduction(const Request& request);
Problem read_cumsum(const Request& request);
Problem read_pool(const Request& request);
Problem read_matmul(const Request& request);
Problem read_conv2d(const Request& request);
Problem read_softmax(const Request& request);
Problem read_layer_norm(const Request& request);
Problem read_batch_norm(const Request& request);

// Those of Reduction and Product.
inline bool is_short_float(Dtype dtype) {
  return dtype == ISOBIT_F32 || dtype == ISOBIT_F16 || dtype == ISOBIT_BF16;
}

// The axes of x, in the order of memory, but for one.
inline Axes axes_but(const Layout& x, int64_t axis) {
  Axes axes = memory_order(x);
  std::erase(axes, axis);
  return axes;
}

}  // namespace isobit::plugin
