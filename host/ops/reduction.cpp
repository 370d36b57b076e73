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

Resolution resolve_reduction(const Question& question) {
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

Resolution resolve_extreme(const Question& question) {
  Resolution resolution = resolve_reduction(question);
  const Layout& x = question.inputs[0];
  for (const int64_t axis : resolution.attributes[0].integers()) {
    if (x.shape[axis] == 0) {
      invalid("x is {}, so along axis {} there is no element to choose", text_of(x), axis);
    }
  }
  return resolution;
}

Resolution resolve_cumsum(const Question& question) {
  const Layout& x = question.inputs[0];
  const uint32_t axis = single_axis(question, x, -1);
  check_terms({&x.shape[axis], 1});
  Resolution resolution{.inputs = {x},
                        .attributes = {{"axis", axis}},
                        .output = contiguous_layout(question.out_dtype, shape_of(x))};
  if (question.flag("exclusive")) resolution.attributes.emplace_back("exclusive", true);
  return resolution;
}

Op total(const char* name, const char* summary, std::vector<Dtype> (*outputs_of)(Dtype)) {
  return {.name = name,
          .summary = summary,
          .guarantee = rounds_once,
          .inputs = {"x"},
          .dtypes = dtypes_but({}),
          .outputs_of = outputs_of,
          .attributes = {integers_attribute("axis", "the axes to reduce; all by default"),
                         flag_attribute("keepdims", "keep the reduced axes, with size 1")},
          .resolve = resolve_reduction};
}

Op extreme(const char* name, const char* summary, std::vector<Dtype> (*outputs_of)(Dtype)) {
  Op op = total(name, summary, outputs_of);
  op.dtypes = dtypes_but({ISOBIT_CLASS_COMPLEX});
  op.resolve = resolve_extreme;
  return op;
}

}  // namespace

std::vector<Op> reduction_ops() {
  return {total("sum", "the sum along axes", sum_outputs),
          total("mean", "the mean along axes", mean_outputs),
          extreme("amax", "the maximum along axes", extreme_outputs),
          extreme("amin", "the minimum along axes", extreme_outputs),
          extreme("argmax", "the index, in C order along axes, of the first NaN or else maximum",
                  [](Dtype) { return std::vector{ISOBIT_I64}; }),
          {.name = "cumsum",
           .summary = "the sum of each prefix along an axis",
           .guarantee = rounds_once,
           .inputs = {"x"},
           .dtypes = dtypes_but({ISOBIT_CLASS_COMPLEX}),
           .outputs_of = sum_outputs,
           .attributes = {integers_attribute("axis", "the last by default"),
                          flag_attribute("exclusive", "leave each element out of its own sum")},
           .resolve = resolve_cumsum}};
}

}  // namespace isobit::host
