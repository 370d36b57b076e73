#include "conformance/oracle/exact.hpp"

namespace isobit::conformance {

Answer answer_reduction(const Call& call) {
  const Array& x = call.inputs[0];
  const int64_t rank = std::ssize(x.shape);
  std::vector<int64_t> all_axes;
  for (int64_t axis = 0; axis < rank; ++axis) all_axes.push_back(axis);
  const std::vector<int64_t> listed = call.integers("axis", all_axes);

  Layout kept = x.layout();
  Layout reduced = x.layout();
  Shape shape;
  for (const int64_t axis : all_axes) {
    const bool is_reduced =
        std::ranges::count(listed, axis) + std::ranges::count(listed, axis - rank) > 0;
    (is_reduced ? kept : reduced).shape[axis] = 1;
    if (!is_reduced || call.flag("keepdims")) shape.push_back(kept.shape[axis]);
  }

  const std::vector<Term> terms = terms_of(call, 0);
  const std::vector<int64_t> offsets = offsets_of(reduced);
  Sums sums(call, shape);
  for (const int64_t start : offsets_of(kept)) {
    for (const int64_t offset : offsets) sums.add(terms[start + offset]);
    sums.finish(call.op == "mean" ? offsets.size() : 1);
  }
  return sums.take();
}

}  // namespace isobit::conformance
