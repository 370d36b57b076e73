// The ops that move bits: each output element is one input's.
#include "conformance/numbers.hpp"
#include "conformance/oracle/exact.hpp"

namespace isobit::conformance {
namespace {

// source_of(index) names the element that goes there.
template <class Find>
Answer gather(const Call& call, const Shape& shape, Find source_of) {
  if (call.traced) return {.sources = {source_of(*call.traced)}};
  Answer answer{Array(call.out_dtype, shape)};
  for (int64_t index = 0; index < answer.output.size(); ++index) {
    const Source source = source_of(index);
    answer.output.copy_element(index, call.inputs[source.input], source.index);
  }
  return answer;
}

size_t axis_of(const Call& call) {
  const int64_t axis = call.integers("axis", {0})[0];
  return axis < 0 ? axis + call.inputs[0].shape.size() : axis;
}

int64_t elements_after(const Shape& shape, size_t axis) {
  return element_count(std::span(shape).subspan(axis + 1));
}

}  // namespace

Answer answer_copy(const Call& call) {
  return gather(call, call.inputs[0].shape, [](int64_t index) { return Source{0, index}; });
}

Answer answer_where(const Call& call) {
  const Broadcast inputs(call);
  return gather(call, inputs.shape, [&](int64_t index) {
    return inputs.source(call.inputs[0].bits(inputs.source(0, index).index) != 0 ? 1 : 2, index);
  });
}

Answer answer_full(const Call& call) {
  const Shape shape = call.integers("shape", {});
  if (!call.inputs.empty()) {
    const Layout layout = broadcast(call.inputs[0].layout(), shape);
    return gather(call, shape, [&](int64_t index) { return Source{0, offset_at(layout, index)}; });
  }
  if (call.traced) return {};
  const Attribute& value = *std::ranges::find(call.attributes, "value", &Attribute::name);
  const isobit_attribute raw = value.view();
  const auto* first = static_cast<const std::byte*>(raw.values);
  const Dtype given = value.reals().empty() ? ISOBIT_I64
                      : raw.count == 1      ? ISOBIT_F64
                                            : ISOBIT_C128;
  Call rounded{
      "cast", {Array(given, {}, {first, first + element_bytes(given)})}, {}, call.out_dtype};
  rounded.inputs[0] = answer_any_cast(rounded).output;
  return gather(rounded, shape, [](int64_t) { return Source{0, 0}; });
}

Answer answer_concat(const Call& call) {
  const size_t axis = axis_of(call);
  Shape shape = call.inputs[0].shape;
  shape[axis] = 0;
  for (const Array& input : call.inputs) shape[axis] += input.shape[axis];
  const int64_t inner = elements_after(shape, axis);
  return gather(call, shape, [&](int64_t index) {
    int64_t place = index / inner % shape[axis];
    size_t input = 0;
    while (place >= call.inputs[input].shape[axis]) place -= call.inputs[input++].shape[axis];
    const int64_t outer = index / inner / shape[axis];
    return Source{input, (outer * call.inputs[input].shape[axis] + place) * inner + index % inner};
  });
}

Answer answer_take(const Call& call) {
  const Array& indices = call.inputs[1];
  const Shape whole =
      call.integers("axis", {}).empty() ? Shape{call.inputs[0].size()} : call.inputs[0].shape;
  const size_t axis = axis_of(call);
  const int64_t size = whole[axis];
  const int64_t inner = elements_after(whole, axis);
  std::vector<int64_t> places;
  std::vector<int64_t> refused;
  for (int64_t at = 0; at < indices.size(); ++at) {
    const Whole index = Integers(indices.dtype).decode(indices.bits(at));
    const bool in_range = index >= -size && index < size;
    if (!in_range) refused.push_back(at);
    places.push_back(in_range ? static_cast<int64_t>(index + size) % size : 0);
  }
  Shape shape = whole;
  shape.insert(shape.erase(shape.begin() + axis), indices.shape.begin(), indices.shape.end());
  Answer answer = gather(call, shape, [&](int64_t index) {
    const int64_t outer = index / inner / indices.size();
    return Source{0,
                  (outer * size + places[index / inner % indices.size()]) * inner + index % inner};
  });
  answer.refused = std::move(refused);
  return answer;
}

}  // namespace isobit::conformance
