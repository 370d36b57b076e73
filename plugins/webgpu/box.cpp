#include "plugins/webgpu/box.hpp"

#include <algorithm>
#include <cstdlib>
#include <isobit/cpp/error.hpp>
#include <optional>

namespace isobit::webgpu {
namespace {

std::optional<size_t> axis_to_halve(const Box& box, int64_t most_count, const Lanes& most_spans) {
  if (box.count() == 0) return std::nullopt;
  for (size_t lane = 0; lane < most_spans.size(); ++lane) {
    if (box.span(lane) <= most_spans[lane]) continue;
    const auto widest = std::ranges::max_element(box.axes, {}, [&](const Box::Axis& axis) {
      return (axis.size - 1) * std::abs(axis.strides[lane]);
    });
    return widest - box.axes.begin();
  }
  if (box.count() <= most_count) return std::nullopt;
  return box.axes.size() - 1;
}

Box narrowed(Box box, size_t axis, int64_t first, int64_t size) {
  for (size_t lane = 0; lane < box.origin.size(); ++lane)
    box.origin[lane] += first * box.axes[axis].strides[lane];
  box.axes[axis].size = size;
  if (size == 1) box.axes.erase(box.axes.begin() + static_cast<ptrdiff_t>(axis));
  return box;
}

}  // namespace

void Box::add(int64_t size, const Lanes& strides) {
  if (size == 1) return;
  bool continues = !axes.empty();
  for (size_t lane = 0; continues && lane < strides.size(); ++lane)
    continues = strides[lane] == axes.back().strides[lane] * axes.back().size;
  if (continues) {
    axes.back().size *= size;
  } else {
    axes.push_back({size, strides});
  }
}

int64_t Box::count() const {
  int64_t product = 1;
  for (const Axis& axis : axes) product *= axis.size;
  return product;
}

int64_t Box::lowest(size_t lane) const {
  int64_t place = origin[lane];
  for (const Axis& axis : axes) place += (axis.size - 1) * std::min<int64_t>(axis.strides[lane], 0);
  return place;
}

int64_t Box::highest(size_t lane) const {
  int64_t place = origin[lane];
  for (const Axis& axis : axes) place += (axis.size - 1) * std::max<int64_t>(axis.strides[lane], 0);
  return place;
}

std::vector<Box> Box::cut(int64_t most_count, const Lanes& most_spans) const {
  std::vector<Box> pieces;
  std::vector<Box> waiting{*this};
  while (!waiting.empty()) {
    Box box = std::move(waiting.back());
    waiting.pop_back();
    const std::optional<size_t> axis = axis_to_halve(box, most_count, most_spans);
    if (!axis) {
      pieces.push_back(std::move(box));
      check_piece_count(pieces.size());
      continue;
    }
    const int64_t size = box.axes[*axis].size;
    // So that both halves of a dense run keep its alignment.
    const int64_t half = size >= 8 ? size / 8 * 4 : size / 2;
    waiting.push_back(narrowed(box, *axis, half, size - half));
    waiting.push_back(narrowed(box, *axis, 0, half));
  }
  return pieces;
}

void check_piece_count(size_t count) {
  constexpr size_t most = size_t{1} << 17;
  if (count <= most) return;
  throw Error(ISOBIT_UNSUPPORTED, "within the device's limits it would take over " +
                                      std::to_string(most) +
                                      " dispatches; use smaller tensors, or higher limits");
}

}  // namespace isobit::webgpu
