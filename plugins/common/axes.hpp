// From a tensor's axes to walks.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <isobit/cpp/layout.hpp>
#include <numeric>
#include <vector>

#include "plugins/common/walk.h"

namespace isobit::plugin {

using Axes = std::vector<uint32_t>;

struct Axis {
  int64_t size;
  int64_t stride;
};

inline Walk make_walk(const std::vector<Axis>& fastest_first) {
  Walk walk{};
  for (const auto& [size, stride] : fastest_first) {
    if (size <= 1) continue;
    const int64_t last = walk.rank - 1;
    if (last >= 0 && stride == walk.strides[last] * walk.sizes[last]) {
      walk.sizes[last] *= size;
    } else {
      walk.sizes[walk.rank] = size;
      walk.strides[walk.rank++] = stride;
    }
  }
  return walk.rank == 0 ? Walk{1, {1}, {0}} : walk;
}

// `Strided` has a rank, a shape and strides.
template <class Strided>
Walk walk_along(const Strided& layout, const Axes& fastest_first) {
  std::vector<Axis> axes;
  for (const uint32_t axis : fastest_first)
    axes.push_back({layout.shape[axis], layout.strides[axis]});
  return make_walk(axes);
}

template <class Strided>
int64_t count_along(const Strided& layout, const Axes& axes) {
  int64_t count = 1;
  for (const uint32_t axis : axes) count *= layout.shape[axis];
  return count;
}

inline Axes last_first(uint32_t rank) {
  Axes axes(rank);
  std::iota(axes.rbegin(), axes.rend(), 0);
  return axes;
}

// The order that follows the layout through memory, with broadcast axes last.
template <class Strided>
Axes memory_order(const Strided& layout) {
  Axes axes = last_first(layout.rank);
  std::ranges::stable_sort(axes, {}, [&](uint32_t axis) {
    return static_cast<uint64_t>(std::abs(layout.strides[axis])) - 1;
  });
  return axes;
}

inline bool is_dense(const Walk& walk) {
  return walk.rank == 1 && (walk.strides[0] == 1 || walk.sizes[0] == 1);
}

}  // namespace isobit::plugin
