#include "conformance/checks/check.hpp"

#include "conformance/checks/judge.hpp"
#include "conformance/checks/trial.hpp"

namespace isobit::conformance {
namespace {

// From the layouts alone, so that a device that lacks the op costs no inputs and no oracle.
Kernel prepare(const Device& device, const Case& test) {
  const Settings settings{test.attributes, test.mode, test.out_dtype};
  std::vector<Layout> layouts;
  std::vector<Tensor> inputs;
  for (const InputSpec& input : test.inputs) {
    layouts.push_back(placed_layout(input.dtype, input.shape, test.placement));
    inputs.push_back(Tensor().view(layouts.back()));
  }
  const Tensor output = Tensor().view(infer(test.op, layouts, settings).front());
  if (output.size() == 0) {
    // The host answers an empty output itself, which must not pass for a device that lacks the op.
    Case filled = test;
    for (InputSpec& input : filled.inputs) std::ranges::replace(input.shape, 0, 1);
    for (Attribute& attribute : filled.attributes) {
      if (attribute.name() == "shape") attribute = {"shape", 1};
    }
    prepare(device, filled);
  }
  return {device,
          test.op,
          inputs,
          {output.view(placed_layout(output.dtype(), output.shape(), test.placement))},
          settings};
}

// A sparse op is prepared with its pattern, so that waits for the inputs.
std::optional<Kernel> prepare_early(const Device& device, const Case& test) {
  if (!test.sparse) return prepare(device, test);
  check(isobit_supports(device.raw(), test.op.c_str(), test.dtype(), test.mode));
  return std::nullopt;
}

// The failing row stands for the output of a case that has none.
Outcome check_absent_pivot(Trial& trial) {
  check_pivots(trial);
  Array row(ISOBIT_I64, {});
  row.set_bits(0, trial.sample.answer.refused[0]);
  return judge(row, {row}, ISOBIT_EXACT, {});
}

bool zeros_would_do(const Trial& trial) {
  const Array zeros(trial.first[0].dtype, trial.first[0].shape);
  return !same_bits(zeros, trial.sample.answer.output) &&
         judge(zeros, trial.sample.answer, ISOBIT_FAST, {}, trial.declared).status !=
             Status::failed;
}

// Fills in `outcome` as far as it gets.
void run_trial(Monitor& monitor, const Case& test, uint64_t seed, std::optional<uint64_t> ulp_limit,
               const Oracle& oracle, Outcome& outcome) {
  const Device& device = monitor.device();
  std::optional<Kernel> kernel = prepare_early(device, test);
  std::optional<isobit_bound> declared;
  if (test.mode == ISOBIT_FAST) declared = device.declared_bound(test.op, test.dtype());
  const Sample sample(test.make_call(seed), oracle(detail_for(test.mode, declared.has_value())));
  Operands operands(device, sample, test.placement);
  if (!kernel) {
    kernel.emplace(device, test.op, operands.inputs(), operands.outputs(),
                   Settings{test.attributes, test.mode, test.out_dtype});
  }
  Trial trial{monitor, test, seed, ulp_limit, declared, sample, *kernel, operands, outcome};
  if (sample.answer.refused.empty() == (test.property == Property::absent_pivot))
    throw Error(ISOBIT_INTERNAL, "the suite's inputs do not fail or succeed as it meant them to");
  if (test.property == Property::absent_pivot) {
    outcome = check_absent_pivot(trial);
    return;
  }
  trial.first = operands.run(*kernel);
  outcome = trial.assess(trial.first, sample);
  if (outcome.status == Status::failed) return;
  check_property(trial);
  if (outcome.status == Status::declared && zeros_would_do(trial)) {
    outcome.status = Status::skipped;
    outcome.declaration.reset();
    outcome.message = "an output of zeros would meet the declared bound, so it checks nothing here";
  }
}

}  // namespace

Outcome check_case(Monitor& monitor, const Case& test, uint64_t seed,
                   std::optional<uint64_t> ulp_limit, const Oracle& oracle) {
  Outcome outcome;
  try {
    run_trial(monitor, test, seed, ulp_limit, oracle, outcome);
  } catch (const Violation& violation) {
    outcome.status = Status::failed;
    outcome.message = violation.what();
    outcome.mismatch = violation.mismatch;
  } catch (const Absent& absent) {
    outcome = {.status = Status::skipped, .message = absent.what()};
  } catch (const Error& error) {
    const bool unsupported = error.status() == ISOBIT_UNSUPPORTED;
    outcome = {.status = unsupported ? Status::unsupported : Status::failed,
               .message = error.what(),
               .spoils_device = !unsupported};
  }
  monitor.tampering = {};
  if (const std::string violation = monitor.take_violation(); !violation.empty()) {
    outcome.status = Status::failed;
    outcome.message = violation;
  }
  return outcome;
}

}  // namespace isobit::conformance
