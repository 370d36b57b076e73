#include "plugins/common/sequence_builder.hpp"

namespace isobit::plugin {

Value Value::part(int index) const {
  Value real = *this;
  real.layout.dtype = describe(layout.dtype).part;
  real.slot.offset += index * element_bytes(real.layout.dtype);
  for (int64_t& stride : real.layout.strides) stride *= 2;
  return real;
}

Value Value::broadcast_like(const Value& other) const {
  Value wide = *this;
  for (uint32_t axis = 0; axis < layout.rank; ++axis) {
    if (layout.shape[axis] == 1) wide.layout.strides[axis] = 0;
    wide.layout.shape[axis] = other.layout.shape[axis];
  }
  return wide;
}

Value SequenceBuilder::scratch(Dtype dtype, std::span<const int64_t> shape) {
  const int64_t bytes = std::max<int64_t>(element_count(shape), 1) * element_bytes(dtype);
  return {{Slot::workspace, scratch_.add<std::byte>(bytes)}, contiguous_layout(dtype, shape)};
}

void SequenceBuilder::add(Problem problem, const std::vector<Value>& inputs, const Value& output) {
  Stage& stage = sequence_.stages.emplace_back(Stage{std::move(problem), {}, output.slot});
  std::ranges::transform(inputs, std::back_inserter(stage.inputs), &Value::slot);
}

void SequenceBuilder::run(const char* op, const std::vector<Value>& inputs, const Value& output,
                          const Attributes& attributes) {
  if (element_count(output.layout) == 0) return;
  std::vector<Layout> layouts;
  std::ranges::transform(inputs, std::back_inserter(layouts), &Value::layout);
  const std::vector<isobit_attribute> views = views_of(attributes);
  isobit_request raw = request_.raw();
  raw.size = sizeof raw;
  raw.op = op;
  raw.inputs = layouts.data();
  raw.input_count = static_cast<uint32_t>(layouts.size());
  raw.outputs = &output.layout;
  raw.attributes = views.data();
  raw.attribute_count = static_cast<uint32_t>(views.size());
  add(read_problem(Request(raw)), inputs, output);
}

void SequenceBuilder::map(const char* op, std::vector<Value> inputs, const Value& output) {
  for (Value& input : inputs) input = input.broadcast_like(output);
  run(op, inputs, output);
}

Value SequenceBuilder::cast(const Value& value, Dtype dtype) {
  if (value.layout.dtype == dtype) return value;
  Value distinct = value;
  for (uint32_t axis = 0; axis < value.layout.rank; ++axis) {
    int64_t& size = distinct.layout.shape[axis];
    if (value.layout.strides[axis] == 0) size = std::min<int64_t>(size, 1);
  }
  const Value result = scratch(dtype, shape_of(distinct.layout));
  run("cast", {distinct}, result);
  return result.broadcast_like(value);
}

void SequenceBuilder::fill(const Value& value, uint64_t bits) {
  run("full", {}, value, {{"bits", static_cast<int64_t>(bits)}});
}

Sequence SequenceBuilder::finish() {
  sequence_.scratch_bytes = scratch_.bytes();
  return std::move(sequence_);
}

Sequence on_inputs_as(const Request& request, Dtype dtype) {
  SequenceBuilder sequence(request);
  std::vector<Value> inputs;
  std::vector<Layout> layouts;
  for (int index = 0; index < std::ssize(request.inputs()); ++index) {
    const Value given = sequence.input(index);
    inputs.push_back(describe(given.layout.dtype).bits < describe(dtype).bits
                         ? sequence.cast(given, dtype)
                         : given);
    layouts.push_back(inputs.back().layout);
  }
  isobit_request raw = request.raw();
  raw.inputs = layouts.data();
  sequence.add(read_problem(Request(raw)), inputs, sequence.output());
  return sequence.finish();
}

Sequence with_packed_output(const Request& request, Problem bytewise) {
  SequenceBuilder sequence(request);
  std::vector<Value> inputs;
  for (int index = 0; index < std::ssize(request.inputs()); ++index)
    inputs.push_back(sequence.input(index));
  const Value bytes = sequence.scratch(ISOBIT_U8, shape_of(request.output()));
  sequence.add(std::move(bytewise), inputs, bytes);
  const int64_t count = element_count(request.output());
  const Walk flat = make_walk({{count, 1}});
  const Pass pack{MAP_PACK, count, {{{0}, ISOBIT_F4E2M1, flat}}, {{}, ISOBIT_F4E2M1, flat}};
  sequence.add(Elementwise{{pack}}, {bytes}, sequence.output());
  return sequence.finish();
}

}  // namespace isobit::plugin
