// The elementary functions.
#include "host/ops/op.hpp"

namespace isobit::host {

std::vector<Op> function_ops() {
  struct Row {
    const char* name;
    const char* summary;
    bool takes_f64 = true;
  };
  static constexpr Row rows[] = {{"sqrt", "the square root of x"},
                                 {"rsqrt", "1 / sqrt(x)"},
                                 {"exp", "e to the power x"},
                                 {"exp2", "2 to the power x"},
                                 {"log", "the natural logarithm of x"},
                                 {"log2", "the logarithm of x to base 2"},
                                 {"sin", "the sine of x radians"},
                                 {"cos", "the cosine of x radians"},
                                 {"tanh", "the hyperbolic tangent of x"},
                                 {"erf", "the error function of x"},
                                 {"sigmoid", "1 / (1 + exp(-x))", false},
                                 {"gelu", "x times the normal distribution function of x", false}};
  std::vector<Op> ops;
  for (const Row& row : rows) {
    std::vector<Dtype> dtypes{ISOBIT_F32, ISOBIT_F16, ISOBIT_BF16};
    if (row.takes_f64) dtypes.insert(dtypes.begin(), ISOBIT_F64);
    ops.push_back({.name = row.name,
                   .summary = row.summary,
                   .guarantee = rounds_once,
                   .inputs = {"x"},
                   .dtypes = std::move(dtypes),
                   .elementwise = true,
                   .resolve = resolve_broadcast});
  }
  return ops;
}

}  // namespace isobit::host
