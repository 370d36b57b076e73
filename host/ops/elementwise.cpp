// Arithmetic, comparisons and cast.
#include "host/errors.hpp"
#include "host/ops/op.hpp"

namespace isobit::host {
namespace {

Resolution resolve_cast(const Question& question) {
  const Dtype dtype = question.inputs[0].dtype;
  if (is_complex(dtype) && !is_complex(question.out_dtype)) {
    invalid("x is {}, and {} has no room for its imaginary part", dtype_name(dtype),
            dtype_name(question.out_dtype));
  }
  Resolution resolution = resolve_broadcast(question);
  for (const char* name : {"saturate", "checked"}) {
    if (question.flag(name)) resolution.attributes.emplace_back(name, true);
  }
  if (resolution.attributes.size() > 1) invalid("saturate and checked are both set; choose one");
  return resolution;
}

Op arithmetic(const char* name, const char* summary, std::vector<const char*> inputs,
              std::vector<Dtype> dtypes) {
  return {.name = name,
          .summary = summary,
          .guarantee = rounds_once,
          .inputs = std::move(inputs),
          .dtypes = std::move(dtypes),
          .elementwise = true,
          .resolve = resolve_broadcast};
}

Op comparison(const char* name, const char* summary, std::vector<Dtype> dtypes) {
  Op op = arithmetic(name, summary, {"a", "b"}, std::move(dtypes));
  op.guarantee = "exact";
  op.out_dtypes = {ISOBIT_BOOL};
  return op;
}

}  // namespace

std::vector<Op> elementwise_ops() {
  const std::vector<Dtype> all = dtypes_but({});
  const std::vector<Dtype> numbers = dtypes_but({ISOBIT_CLASS_BOOL});
  const std::vector<Dtype> ordered = dtypes_but({ISOBIT_CLASS_COMPLEX});
  const std::vector<Dtype> reals = dtypes_but({ISOBIT_CLASS_BOOL, ISOBIT_CLASS_COMPLEX});
  Op cast = arithmetic("cast", "x in the output's dtype", {"x"}, all);
  cast.out_dtypes = all;
  cast.attributes = {flag_attribute("saturate", "clamp to the output's finite range"),
                     flag_attribute("checked", "fail on a value that the output cannot hold")};
  cast.resolve = resolve_cast;
  return {arithmetic("add", "a + b, with broadcasting", {"a", "b"}, numbers),
          arithmetic("sub", "a - b, with broadcasting", {"a", "b"}, numbers),
          arithmetic("mul", "a * b, with broadcasting", {"a", "b"}, numbers),
          arithmetic("div", "a / b, with broadcasting; integers truncate", {"a", "b"}, reals),
          arithmetic("fma", "a * b + c, with broadcasting", {"a", "b", "c"}, reals),
          arithmetic("maximum", "the larger of a and b, or NaN if either is", {"a", "b"}, reals),
          arithmetic("minimum", "the smaller of a and b, or NaN if either is", {"a", "b"}, reals),
          comparison("less", "a < b, with broadcasting", ordered),
          comparison("less_equal", "a <= b, with broadcasting", ordered),
          comparison("equal", "a == b, with broadcasting", all),
          arithmetic("neg", "-x", {"x"}, numbers),
          arithmetic("abs", "|x|", {"x"}, reals),
          arithmetic("floor", "the whole number at or below x", {"x"}, reals),
          arithmetic("round", "the whole number nearest to x, ties to even", {"x"}, reals),
          arithmetic("relu", "the larger of x and +0", {"x"}, reals),
          cast};
}

}  // namespace isobit::host
