#include "conformance/oracle/oracle.hpp"

#include "conformance/oracle/accumulators.hpp"
#include "conformance/oracle/exact.hpp"
#include "conformance/oracle/functions.hpp"
#include "conformance/oracle/random.hpp"

namespace isobit::conformance {

std::vector<int64_t> Call::integers(const std::string& name, std::vector<int64_t> fallback) const {
  const auto found = std::ranges::find(attributes, name, &Attribute::name);
  if (found != attributes.end()) fallback = found->integers();
  return fallback;
}

double Call::real(const std::string& name, double fallback) const {
  const auto found = std::ranges::find(attributes, name, &Attribute::name);
  if (found == attributes.end()) return fallback;
  return found->reals().empty() ? static_cast<double>(found->integers()[0]) : found->reals()[0];
}

Answer consult_oracle(const Call& call) {
  static constexpr std::pair<std::string_view, Answer (*)(const Call&)> oracles[] = {
      {"add", answer_elementwise},
      {"mul", answer_elementwise},
      {"sqrt", answer_function},
      {"rsqrt", answer_function},
      {"exp", answer_function},
      {"exp2", answer_function},
      {"log", answer_function},
      {"log2", answer_function},
      {"sin", answer_function},
      {"cos", answer_function},
      {"tanh", answer_function},
      {"erf", answer_function},
      {"sigmoid", answer_function},
      {"gelu", answer_function},
      {"cast", answer_elementwise},
      {"sub", answer_elementwise},
      {"div", answer_arithmetic},
      {"fma", answer_arithmetic},
      {"maximum", answer_arithmetic},
      {"minimum", answer_arithmetic},
      {"less", answer_arithmetic},
      {"less_equal", answer_arithmetic},
      {"equal", answer_arithmetic},
      {"neg", answer_arithmetic},
      {"abs", answer_arithmetic},
      {"floor", answer_arithmetic},
      {"round", answer_arithmetic},
      {"relu", answer_arithmetic},
      {"copy", answer_copy},
      {"where", answer_where},
      {"full", answer_full},
      {"concat", answer_concat},
      {"take", answer_take},
      {"sum", answer_reduction},
      {"mean", answer_reduction},
      {"matmul", answer_matmul},
      {"conv2d", answer_conv2d},
      {"amax", answer_reduction},
      {"amin", answer_reduction},
      {"argmax", answer_reduction},
      {"cumsum", answer_cumsum},
      {"max_pool2d", answer_pool},
      {"avg_pool2d", answer_pool},
      {"softmax", answer_normalization},
      {"layer_norm", answer_normalization},
      {"batch_norm", answer_normalization},
      {"spmv", answer_spmv},
      {"trsv", answer_trsv},
      {"ilu0", answer_factor},
      {"ic0", answer_factor},
      {"extract_lower", answer_triangles},
      {"split_lu", answer_triangles}};
  if (call.op.ends_with("fft")) return answer_fourier(call);
  if (call.op.starts_with("random_")) return answer_random(call);
  if (call.op.find("partial") != std::string::npos) return answer_accumulators(call);
  for (const auto& [op, answer] : oracles) {
    if (op == call.op) return answer(call);
  }
  throw Error(ISOBIT_INTERNAL, "there is no oracle for " + call.op);
}

}  // namespace isobit::conformance
