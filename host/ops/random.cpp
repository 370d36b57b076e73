// The random ops, whose recipes are in docs/random.md.
#include "host/errors.hpp"
#include "host/ops/op.hpp"

namespace isobit::host {
namespace {

Resolution resolve_random(const Question& question) {
  const auto shape = question.integers("shape");
  if (!shape) invalid("shape must be set");
  Resolution resolution{.output = contiguous_layout(question.out_dtype, *shape)};
  for (const char* name : {"seed", "offset"}) {
    const auto given = question.integers(name);
    resolution.attributes.emplace_back(name, given ? given->front() : 0);
  }
  return resolution;
}

Op random_op(const char* name, const char* summary, const std::vector<Dtype>& dtypes) {
  return {.name = name,
          .summary = summary,
          .guarantee = "a fixed recipe, whose elements depend only on the seed and their index",
          .dtypes = dtypes,
          .out_dtypes = dtypes,
          .attributes = {integers_attribute("shape", "of the output"),
                         unsigned_attribute("seed", "picks the stream; any u64, 0 by default"),
                         unsigned_attribute(
                             "offset", "how many of its elements to skip; any u64, 0 by default")},
          .sample_attributes = {{"shape", 1}},
          .resolve = resolve_random};
}

}  // namespace

std::vector<Op> random_ops() {
  const std::vector<Dtype> floats{ISOBIT_F64, ISOBIT_F32, ISOBIT_F16, ISOBIT_BF16};
  return {random_op("random_bits", "the words of Philox4x32-10", {ISOBIT_U32}),
          random_op("random_uniform", "random values, uniform in [0, 1)", floats),
          random_op("random_normal", "random values, normal with mean 0 and variance 1", floats)};
}

}  // namespace isobit::host
