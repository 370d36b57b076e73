#include "host/errors.hpp"
#include "host/ops/op.hpp"

namespace isobit::host {
namespace {

uint32_t reduced_axes(const Question& question) {
  const Layout& x = question.inputs[0];
  const auto listed = question.integers("axis");
  if (!listed) return (1U << x.rank) - 1;
  uint32_t axes = 0;
  for (const int64_t axis : *listed) {
    const uint32_t bit = 1U << axis_index(axis, x);
    if ((axes & bit) != 0) invalid("axis {} is listed twice", axis);
    axes |= bit;
  }
  return axes;
}

Resolution resolve(const Question& question) {
  const Layout& x = question.inputs[0];
  const uint32_t axes = reduced_axes(question);
  const bool keepdims = question.flag("keepdims");
  std::vector<int64_t> sorted_axes;
  Shape reduced;
  Shape shape;
  for (uint32_t axis = 0; axis < x.rank; ++axis) {
    if ((axes >> axis & 1) == 0) {
      shape.push_back(x.shape[axis]);
      continue;
    }
    sorted_axes.push_back(axis);
    reduced.push_back(x.shape[axis]);
    if (keepdims) shape.push_back(1);
  }
  check_terms(reduced);
  return {.inputs = {x},
          .attributes = {{"axis", sorted_axes}},
          .output = contiguous_layout(question.out_dtype, shape),
          .hidden_axes = keepdims ? 0 : axes};
}

Op reduction(const char* name, const char* summary) {
  return {.name = name,
          .summary = summary,
          .guarantee = rounds_once,
          .inputs = {"x"},
          .dtypes = arithmetic_dtypes(),
          .out_dtypes = arithmetic_dtypes(),
          .attributes = {integers_attribute("axis", "the axes to reduce; all by default"),
                         flag_attribute("keepdims", "keep the reduced axes, with size 1")},
          .resolve = resolve};
}

}  // namespace

std::vector<Op> reduction_ops() {
  return {reduction("sum", "the sum along axes"), reduction("mean", "the mean along axes")};
}

}  // namespace isobit::host
