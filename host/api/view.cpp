#include "host/view.hpp"

#include <isobit/view.h>

#include "host/ops/op.hpp"

using namespace isobit;
using namespace isobit::host;

namespace {

// Calls change(tensor) on a copy, which it keeps if all goes well.
template <class Change>
isobit_status change_view(const char* name, isobit_tensor* given, Change change) {
  return guarded([&] {
    in_context(name, [&] {
      isobit_tensor tensor = required(given, "tensor");
      check_layout(tensor.layout);
      change(tensor);
      *given = tensor;
    });
  });
}

Shape resolve_shape(Shape shape, const Layout& layout) {
  const std::string asked = shape_text(shape);
  const auto open = std::ranges::find(shape, -1);
  if (open != shape.end()) {
    *open = 1;
    if (element_count(shape) == 0) invalid("in {}, -1 could stand for any size", asked);
    *open = element_count(layout) / element_count(shape);
  }
  if (element_count(shape) != element_count(layout)) {
    invalid("{} has {} elements, which do not make {}", text_of(layout), element_count(layout),
            asked);
  }
  return shape;
}

// From the last axis on, each new one takes its size out of a stretch of evenly spaced elements.
Layout reshaped(const Layout& layout, const Shape& shape) {
  Layout result = contiguous_layout(layout.dtype, shape);
  if (is_contiguous(layout)) return result;
  uint32_t old_axis = layout.rank;
  int64_t left = 1;
  int64_t stride = 0;
  for (uint32_t axis = result.rank; axis-- > 0;) {
    while (left % shape[axis] != 0) {
      const int64_t size = layout.shape[--old_axis];
      if (left == 1) stride = layout.strides[old_axis];
      if (size > 1 && layout.strides[old_axis] != stride * left) {
        invalid("the strides of {} allow no view as {}; copy it first", text_of(layout),
                shape_text(shape));
      }
      left *= size;
    }
    result.strides[axis] = stride;
    stride *= shape[axis];
    left /= shape[axis];
  }
  return result;
}

}  // namespace

isobit_status isobit_view_narrow(isobit_tensor* tensor, int64_t axis, int64_t start,
                                 int64_t length) {
  return change_view("narrow", tensor, [&](isobit_tensor& view) {
    const uint32_t index = axis_index(axis, view.layout);
    const int64_t size = view.layout.shape[index];
    const int64_t first = start < 0 ? start + size : start;
    if (first < 0 || first > size || length < 0 || length > size - first) {
      invalid("{} places from {} do not lie in axis {} of {}", length, start, axis,
              text_of(view.layout));
    }
    view.layout.shape[index] = length;
    if (element_count(view.layout) == 0) return;
    const int64_t bits = first * view.layout.strides[index] * describe(view.layout.dtype).bits;
    if (bits % 8 != 0)
      invalid("a view of {} cannot start in the middle of a byte", dtype_name(view.layout.dtype));
    view.offset += static_cast<uint64_t>(bits / 8);
  });
}

isobit_status isobit_view_transpose(isobit_tensor* tensor, const int64_t* axes, uint32_t count) {
  return change_view("transpose", tensor, [&](isobit_tensor& view) {
    const Layout old = view.layout;
    const std::span<const int64_t> order = required_list(axes, count, "axes");
    if (count != 0 && count != old.rank)
      invalid("{} needs {} axes, not {}", text_of(old), old.rank, count);
    uint32_t seen = 0;
    for (uint32_t axis = 0; axis < old.rank; ++axis) {
      const uint32_t source = count == 0 ? old.rank - 1 - axis : axis_index(order[axis], old);
      if ((seen >> source & 1) != 0) invalid("axis {} is listed twice", source);
      seen |= 1U << source;
      view.layout.shape[axis] = old.shape[source];
      view.layout.strides[axis] = old.strides[source];
    }
  });
}

isobit_status isobit_view_broadcast(isobit_tensor* tensor, const int64_t* shape, uint32_t rank) {
  return change_view("broadcast", tensor, [&](isobit_tensor& view) {
    view.layout = checked_broadcast(view.layout, required_list(shape, rank, "shape"));
  });
}

isobit_status isobit_view_reshape(isobit_tensor* tensor, const int64_t* shape, uint32_t rank) {
  return change_view("reshape", tensor, [&](isobit_tensor& view) {
    const std::span<const int64_t> sizes = required_list(shape, rank, "shape");
    view.layout = reshaped(view.layout, resolve_shape({sizes.begin(), sizes.end()}, view.layout));
  });
}
