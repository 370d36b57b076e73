#include "conformance/checks/trial.hpp"

#include <fmt/format.h>

#include "conformance/checks/judge.hpp"

namespace isobit::conformance {
namespace {

void name_inputs(Mismatch& mismatch, Call call) {
  constexpr int64_t most_named = 8;
  call.traced = mismatch.index;
  call.traced_output = mismatch.output.value_or(0);
  const std::vector<Source> sources = consult_oracle(call).sources;
  mismatch.input_count = std::ssize(sources);
  for (const auto& [input, index] :
       std::span(sources).first(std::min(mismatch.input_count, most_named))) {
    const isobit_op_info& op = find_op(call.op);
    const std::string name = (op.flags & ISOBIT_OP_VARIADIC) != 0 ? fmt::format("input {}", input)
                                                                  : op.input_names[input];
    mismatch.inputs.push_back(
        fmt::format("{}[{}] = {}", name, index, element_text(call.inputs[input], index)));
  }
}

}  // namespace

Sample::Sample(Call given, Answer right)
    : call(std::move(given)), answer(std::move(right)), poison(answer.later_outputs) {
  poison.insert(poison.begin(), answer.output);
  for (Array& output : poison) {
    for (std::byte& byte : output.bytes) byte = ~byte;
  }
}

Operands::Operands(const Device& device, const Sample& sample, Placement placement, int64_t shift)
    : sample_(&sample) {
  for (const Array& output : sample.poison) {
    const int64_t own_shift = shift * (std::ssize(outputs_) + 1);
    output_tensors_.push_back(outputs_.emplace_back(device, output, placement, own_shift).tensor());
  }
  for (const Array& input : sample.call.inputs) {
    const int64_t own_shift = shift * (std::ssize(outputs_) + std::ssize(inputs_) + 1);
    tensors_.push_back(inputs_.emplace_back(device, input, placement, own_shift).tensor());
  }
}

void Operands::refill(const Sample& sample) {
  sample_ = &sample;
  for (size_t index = 0; index < inputs_.size(); ++index)
    inputs_[index].write(sample.call.inputs[index]);
}

Arrays Operands::run(const Kernel& kernel) const {
  for (size_t index = 0; index < outputs_.size(); ++index)
    outputs_[index].write(sample_->poison[index]);
  kernel.launch(tensors_, output_tensors_);
  expect_unchanged_inputs();
  return read_outputs();
}

void Operands::expect_unchanged_inputs() const {
  for (size_t index = 0; index < inputs_.size(); ++index) {
    const std::optional<Array> input = inputs_[index].read();
    if (!input || !same_bits(*input, sample_->call.inputs[index]))
      throw Violation(fmt::format("the buffer of input {} was changed", index));
  }
}

Arrays Operands::read_outputs() const {
  Arrays all;
  for (const PlacedTensor& placed : outputs_) {
    std::optional<Array> output = placed.read();
    if (!output) {
      throw Violation(
          fmt::format("bytes outside the output{} were written",
                      outputs_.size() == 1
                          ? ""
                          : std::string(" ") + find_op(sample_->call.op).output_names[all.size()]));
    }
    all.push_back(std::move(*output));
  }
  return all;
}

Settings Trial::settings() const { return {test.attributes, test.mode, test.out_dtype}; }

Operands Trial::place(const Sample& given, int64_t shift) const {
  return {device(), given, test.placement, shift};
}

Kernel Trial::prepare(const Operands& tensors, const Settings& with) const {
  return {device(), test.op, tensors.inputs(), tensors.outputs(), with};
}

Sample Trial::sample_of(Call call) const {
  call.detail = detail_for(test.mode, declared.has_value());
  Answer answer = consult_oracle(call);
  return {std::move(call), std::move(answer)};
}

Sample Trial::other_sample(uint64_t number) const {
  return sample_of(test.make_call(Random(seed, std::to_string(number)).next()));
}

Outcome Trial::assess(const Arrays& outputs, const Sample& given) const {
  Outcome found = outputs.size() == 1
                      ? judge(outputs[0], given.answer, test.mode, ulp_limit, declared)
                      : judge_several(outputs, given.answer, find_op(test.op).output_names);
  if (found.mismatch) name_inputs(*found.mismatch, given.call);
  return found;
}

void Trial::expect_right(const Arrays& outputs, const Sample& given,
                         const std::string& when) const {
  const Outcome found = assess(outputs, given);
  if (found.status == Status::failed) throw Violation(when + ": " + found.message, found.mismatch);
}

void Trial::expect_same(const Arrays& outputs, const std::string& when) const {
  if (same_bits(outputs, first)) return;
  const Answer earlier{.output = first[0], .later_outputs = {first.begin() + 1, first.end()}};
  Outcome found = outputs.size() == 1
                      ? judge(outputs[0], earlier, ISOBIT_EXACT, {})
                      : judge_several(outputs, earlier, find_op(test.op).output_names);
  if (found.mismatch) name_inputs(*found.mismatch, sample.call);
  throw Violation("the bits change " + when + ": " + found.message, found.mismatch);
}

}  // namespace isobit::conformance
