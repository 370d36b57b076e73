// Which output dtypes and patterns the sums of a dtype are tried with.
#include "conformance/cases/families.hpp"
#include "conformance/numbers.hpp"

namespace isobit::conformance {

Dtype usual_output(std::string_view op, Dtype dtype) {
  if (op == "argmax") return ISOBIT_I64;
  if (is_float(dtype) || is_complex(dtype)) return dtype;
  if (op == "mean" || op == "avg_pool2d") return ISOBIT_F64;
  if (op != "sum" && op != "cumsum") return dtype;
  return describe(dtype).type_class == ISOBIT_CLASS_UNSIGNED ? ISOBIT_U64 : ISOBIT_I64;
}

std::vector<Dtype> CaseList::other_outputs() const {
  if (op() == "argmax") return {};
  if (is_complex(dtype_)) return {dtype_ == ISOBIT_C64 ? ISOBIT_C128 : ISOBIT_C64};
  const bool is_product = op() == "matmul" || op() == "conv2d";
  std::vector<Dtype> others;
  for (const Dtype target : out_dtypes()) {
    const bool may_wrap = !is_float(dtype_) && op() != "mean" && op() != "avg_pool2d";
    const bool is_valid = is_float(target)
                              ? is_float(dtype_) || !is_product
                              : may_wrap && !is_complex(target) && target != ISOBIT_BOOL;
    // At the quick level, a few stand for the others.
    const bool is_common = target == ISOBIT_F32 || target == ISOBIT_I32 ||
                           (is_short_float(dtype_) && is_short_float(target));
    const bool is_rich =
        dtype_ == ISOBIT_F32 || dtype_ == ISOBIT_F64 || dtype_ == ISOBIT_I64 || dtype_ == ISOBIT_I8;
    if (is_valid && target != usual_output(op(), dtype_) && (is_common || is_rich || is_thorough()))
      others.push_back(target);
  }
  return others;
}

std::vector<Pattern> CaseList::own_patterns() const {
  if (find_format(describe(dtype_).part)) return {patterns.begin(), patterns.end()};
  const Pattern any{"bits", Fill::bits, Fill::bits, false};
  const Pattern limits{"limits", Fill::any_limit, Fill::any_limit, false};
  if (is_float(dtype_)) return {bell, cancelling, any};
  return {any, limits};
}

}  // namespace isobit::conformance
