// softmax, layer_norm and batch_norm: each step of their recipes is another op's answer.
#include "conformance/oracle/sums.hpp"

namespace isobit::conformance {
namespace {

Array step(const char* op, std::vector<Array> inputs, Attributes attributes = {}) {
  const Dtype dtype = inputs[0].dtype;
  return consult_oracle({op, std::move(inputs), std::move(attributes), dtype, Detail::bits}).output;
}

Array cast(const Array& x, Dtype dtype) { return answer_any_cast({"cast", {x}, {}, dtype}).output; }

Array softmax(const Array& x, int64_t axis) {
  const Attributes along{{"axis", axis}, {"keepdims", true}};
  const Array powers = step("exp", {step("sub", {x, step("amax", {x}, along)})});
  return step("div", {powers, step("sum", {powers}, along)});
}

Array mean_of_squares(const Array& differences) {
  const Call call{"", {differences}, {}, differences.dtype};
  Shape shape = differences.shape;
  const int64_t length = std::exchange(shape.back(), 1);
  Sums sums(call, shape);
  for (const Term& term : terms_of(call, 0)) {
    sums.add(term, term);
    if ((term.source.index + 1) % length == 0) sums.finish(length);
  }
  return sums.take().output;
}

Array epsilon_of(const Call& call, Dtype dtype) {
  Array epsilon(dtype, {});
  epsilon.set_bits(0, format_of(dtype).nearest(call.real("epsilon", 1e-5)));
  return epsilon;
}

Array normalize(const Call& call, std::vector<Array> inputs) {
  const Array& x = inputs[0];
  const bool is_given = inputs.size() == 5;
  for (Array& vector : std::span(inputs).subspan(1)) {
    if (is_given) vector.shape.resize(x.shape.size() - 1, 1);
  }
  const Array differences = step(
      "sub", {x, is_given ? inputs[3] : step("mean", {x}, {{"axis", -1}, {"keepdims", true}})});
  const Array variance = is_given ? inputs[4] : mean_of_squares(differences);
  const Array deviation = step("sqrt", {step("add", {variance, epsilon_of(call, x.dtype)})});
  return step("fma", {step("div", {differences, deviation}), inputs[1], inputs[2]});
}

}  // namespace

Answer answer_normalization(const Call& call) {
  if (call.traced) return {.sources = {{0, *call.traced}}};
  if (call.inputs[0].size() == 0) return {call.inputs[0]};
  std::vector<Array> inputs;
  for (const Array& input : call.inputs)
    inputs.push_back(cast(input, input.dtype == ISOBIT_F64 ? ISOBIT_F64 : ISOBIT_F32));
  const Array result = call.op == "softmax" ? softmax(inputs[0], call.integers("axis", {-1})[0])
                                            : normalize(call, std::move(inputs));
  return {cast(result, call.out_dtype)};
}

}  // namespace isobit::conformance
