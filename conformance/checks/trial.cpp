#include "conformance/checks/trial.hpp"

#include <fmt/format.h>

#include "conformance/checks/judge.hpp"

namespace isobit::conformance {
namespace {

void name_inputs(Mismatch& mismatch, Call call) {
  constexpr int64_t most_named = 8;
  call.traced = mismatch.index;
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
    : call(std::move(given)), answer(std::move(right)), poison(answer.output) {
  for (std::byte& byte : poison.bytes) byte = ~byte;
}

Operands::Operands(const Device& device, const Sample& sample, Placement placement, int64_t shift)
    : sample_(&sample), output_(device, sample.poison, placement, shift) {
  for (const Array& input : sample.call.inputs) {
    const int64_t own_shift = shift * (std::ssize(inputs_) + 2);
    tensors_.push_back(inputs_.emplace_back(device, input, placement, own_shift).tensor());
  }
}

void Operands::refill(const Sample& sample) {
  sample_ = &sample;
  for (size_t index = 0; index < inputs_.size(); ++index)
    inputs_[index].write(sample.call.inputs[index]);
}

Array Operands::run(const Kernel& kernel) const {
  output_.write(sample_->poison);
  kernel.launch(tensors_, {output()});
  for (size_t index = 0; index < inputs_.size(); ++index) {
    const std::optional<Array> input = inputs_[index].read();
    if (!input || !same_bits(*input, sample_->call.inputs[index]))
      throw Violation(fmt::format("the buffer of input {} was changed", index));
  }
  return read_output();
}

Array Operands::read_output() const {
  std::optional<Array> output = output_.read();
  if (!output) throw Violation("bytes outside the output were written");
  return std::move(*output);
}

Settings Trial::settings() const { return {test.attributes, test.mode, test.out_dtype}; }

Operands Trial::place(const Sample& given, int64_t shift) const {
  return {device(), given, test.placement, shift};
}

Kernel Trial::prepare(const Operands& tensors, const Settings& with) const {
  return {device(), test.op, tensors.inputs(), {tensors.output()}, with};
}

Sample Trial::sample_of(Call call) const {
  call.detail = detail_for(test.mode, declared.has_value());
  Answer answer = consult_oracle(call);
  return {std::move(call), std::move(answer)};
}

Sample Trial::other_sample(uint64_t number) const {
  return sample_of(test.make_call(Random(seed, std::to_string(number)).next()));
}

Outcome Trial::assess(const Array& output, const Sample& given) const {
  Outcome found = judge(output, given.answer, test.mode, ulp_limit, declared);
  if (found.mismatch) name_inputs(*found.mismatch, given.call);
  return found;
}

void Trial::expect_right(const Array& output, const Sample& given, const std::string& when) const {
  const Outcome found = assess(output, given);
  if (found.status == Status::failed) throw Violation(when + ": " + found.message, found.mismatch);
}

void Trial::expect_same(const Array& output, const std::string& when) const {
  if (same_bits(output, first)) return;
  Outcome found = judge(output, {first}, ISOBIT_EXACT, {});
  if (found.mismatch) name_inputs(*found.mismatch, sample.call);
  throw Violation("the bits change " + when + ": " + found.message, found.mismatch);
}

}  // namespace isobit::conformance
