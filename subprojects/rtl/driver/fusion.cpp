#include "fusion.hpp"

namespace rtl {
namespace {

struct View {
  const isobit::Layout& layout;
  isobit_binding place;
};

// Whether the two have the same elements in the same order, whatever their shapes.
bool are_same_run(View a, View b) {
  return a.place.memory == b.place.memory && a.place.offset == b.place.offset &&
         a.layout.dtype == b.layout.dtype && isobit::is_contiguous(a.layout) &&
         isobit::is_contiguous(b.layout) &&
         isobit::element_count(a.layout) == isobit::element_count(b.layout);
}

// The bytes of its memory from the first that it touches to the one after the last.
std::pair<int64_t, int64_t> extent_of(View view) {
  const int64_t bytes = isobit::element_bytes(view.layout.dtype);
  auto begin = static_cast<int64_t>(view.place.offset);
  int64_t end = begin + bytes;
  for (uint32_t axis = 0; axis < view.layout.rank; ++axis) {
    const int64_t reach = (view.layout.shape[axis] - 1) * view.layout.strides[axis] * bytes;
    (reach < 0 ? begin : end) += reach;
  }
  return {begin, end};
}

bool may_overlap(View a, View b) {
  if (a.place.memory != b.place.memory || isobit::element_count(a.layout) == 0) return false;
  const auto [a_begin, a_end] = extent_of(a);
  const auto [b_begin, b_end] = extent_of(b);
  return a_begin < b_end && b_begin < a_end;
}

}  // namespace

std::optional<PlacedJob> fuse(const PlacedJob& first, const PlacedJob& second) {
  const View between{first.job.output, first.places.output};
  const View output{second.job.output, second.places.output};
  if (second.job.setup.operation != Operation::pass || !isobit::is_contiguous(output.layout) ||
      !are_same_run(between, {second.job.inputs[0], second.places.inputs[0]})) {
    return std::nullopt;
  }
  // The host may have given the output the memory of an input, which later tiles still need.
  for (size_t index = 0; index < first.job.inputs.size(); ++index) {
    const View input{first.job.inputs[index], first.places.inputs[index]};
    const bool is_in_place = first.job.is_elementwise() && are_same_run(input, output);
    if (!is_in_place && may_overlap(input, output)) return std::nullopt;
  }
  PlacedJob fused = first;
  fused.job.setup.rectify = true;
  fused.places.output = output.place;
  return fused;
}

}  // namespace rtl
