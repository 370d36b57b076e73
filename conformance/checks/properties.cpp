// What must not change a result.
#include <fmt/format.h>

#include <cctype>
#include <deque>
#include <future>
#include <latch>

#include "conformance/checks/float_control.hpp"
#include "conformance/checks/trial.hpp"

namespace isobit::conformance {
namespace {

uint64_t tasks_so_far() {
  uint64_t tasks = 0;
  isobit_count_tasks(&tasks, nullptr);
  return tasks;
}

void check_threads(Trial& trial) {
  std::optional<uint64_t>& least = trial.outcome.least_tasks;
  Settings settings = trial.settings();
  for (const uint32_t threads : thread_counts) {
    for (const uint64_t chunk : chunk_sizes) {
      settings.threads = threads;
      settings.chunk = chunk;
      const uint64_t before = tasks_so_far();
      const Arrays output = trial.operands.run(trial.prepare(trial.operands, settings));
      const uint64_t tasks = tasks_so_far() - before;
      if (threads > 1) least = std::min(least.value_or(tasks), tasks);
      trial.expect_same(output, fmt::format("with {} threads and chunks of {}", threads, chunk));
    }
  }
}

void check_repeats(Trial& trial) {
  const Sample other = trial.other_sample(0);
  for (int round = 0; round < 3; ++round) {
    trial.expect_same(trial.operands.run(trial.kernel), "in a repeated launch");
    trial.operands.refill(other);
    trial.expect_right(trial.operands.run(trial.kernel), other,
                       "with new values in the same buffers");
    trial.operands.refill(trial.sample);
  }
  trial.expect_same(trial.operands.run(trial.prepare(trial.operands, trial.settings())),
                    "with a second kernel");
}

// Each caller has inputs of its own, since a race between equal values would not show.
void check_callers(Trial& trial) {
  constexpr int callers = 4;
  std::deque<Sample> samples;
  std::vector<Arrays> alone;
  for (int caller = 0; caller < callers; ++caller) {
    const Sample& sample = samples.emplace_back(trial.other_sample(caller));
    alone.push_back(trial.place(sample).run(trial.kernel));
    trial.expect_right(alone.back(), sample, "with other values");
  }
  std::latch start(callers);
  const auto call = [&](int caller) {
    start.arrive_and_wait();
    const Operands operands = trial.place(samples[caller]);
    const Kernel own = trial.prepare(operands, trial.settings());
    for (int round = 0; round < 8; ++round) {
      const Arrays output = operands.run(round % 4 == 3 ? own : trial.kernel);
      if (same_bits(output, alone[caller])) continue;
      const std::string when = fmt::format("with {} application threads at once", callers);
      trial.expect_right(output, samples[caller], when);
      throw Violation("the bits change " + when);
    }
  };
  std::vector<std::future<void>> running;
  running.reserve(callers);
  try {
    while (running.size() < callers)
      running.push_back(std::async(std::launch::async, call, running.size()));
  } catch (const std::system_error&) {
    start.count_down(callers - std::ssize(running));
    throw;
  }
  for (std::future<void>& caller : running) caller.get();
}

// A vendor library may pick its kernel by alignment, so fast mode is held only to its bound.
void check_offsets(Trial& trial) {
  for (const int64_t shift : {1, 2, 3, 4, 7, 8, 16}) {
    trial.expect_right(trial.place(trial.sample, shift).run(trial.kernel), trial.sample,
                       fmt::format("with tensors shifted by multiples of {} element(s)", shift));
  }
}

void check_constants(Trial& trial) {
  const Sample other = trial.other_sample(0);
  const size_t count = other.call.inputs.size();
  for (size_t constant = 0; constant < count; ++constant) {
    Settings settings = trial.settings();
    settings.constant_inputs = uint64_t{1} << constant;
    const std::string when = fmt::format("with input {} constant", constant);
    Operands operands = trial.place(trial.sample);
    const Kernel kernel = trial.prepare(operands, settings);
    trial.expect_right(operands.run(kernel), trial.sample, when);
    Call call = other.call;
    call.inputs[constant] = trial.sample.call.inputs[constant];
    const Sample mixed = trial.sample_of(std::move(call));
    operands.refill(mixed);
    trial.expect_right(operands.run(kernel), mixed, when + " and the others changed");
  }
}

void check_environment(Trial& trial) {
  struct Environment {
    const char* name;
    int rounding;
    bool flushes;
  };
  for (const auto [name, rounding, flushes] : {Environment{"rounds up", FE_UPWARD, false},
                                               {"rounds down", FE_DOWNWARD, false},
                                               {"rounds toward zero", FE_TOWARDZERO, false},
                                               {"flushes subnormals", FE_TONEAREST, true}}) {
    Arrays output;
    {
      const ChangedFloatControl changed(rounding, flushes);
      const auto before = float_control();
      output = trial.operands.run(trial.prepare(trial.operands, trial.settings()));
      if (float_control() != before)
        throw Violation(fmt::format("a caller that {} no longer does", name));
    }
    trial.expect_same(output, fmt::format("for a caller that {}", name));
  }
}

Array rows_of(const Array& array, int64_t first, int64_t count) {
  const int64_t row_bytes = std::ssize(array.bytes) / array.shape[0];
  const auto start = array.bytes.begin() + first * row_bytes;
  Shape shape = array.shape;
  shape[0] = count;
  return {array.dtype, shape, {start, start + count * row_bytes}};
}

void check_batch(Trial& trial) {
  const int64_t rows = trial.first[0].shape[0];
  for (const int64_t count : {1, 2, 3, 4, 5, 8, 16}) {
    Call call = trial.sample.call;
    for (Array& input : std::span(call.inputs).first(trial.test.batched_inputs))
      input = rows_of(input, rows - count, count);
    const Sample part(std::move(call), {rows_of(trial.first[0], rows - count, count)});
    const Operands operands = trial.place(part);
    trial.expect_right(operands.run(trial.prepare(operands, trial.settings())), part,
                       fmt::format("with the last {} of a batch of {}", count, rows));
  }
}

void check_in_place(Trial& trial) {
  for (size_t input = 0; input < trial.sample.call.inputs.size(); ++input) {
    Sample overwritten = trial.sample;
    overwritten.poison[0] = overwritten.call.inputs[input];
    const Operands operands = trial.place(overwritten);
    std::vector<Tensor> inputs = operands.inputs();
    inputs[input] = operands.outputs()[0];
    trial.kernel.launch(inputs, operands.outputs());
    trial.expect_right(operands.read_outputs(), trial.sample,
                       fmt::format("with input {} as the output", input));
  }
}

void check_chain(Trial& trial) {
  Call call = trial.sample.call;
  call.inputs[0] = trial.first[0];
  const Sample next = trial.sample_of(std::move(call));
  const Operands operands = trial.place(next);
  std::vector<Tensor> inputs = trial.operands.inputs();
  trial.kernel.launch(inputs, trial.operands.outputs());
  inputs[0] = trial.operands.outputs()[0];
  trial.kernel.launch(inputs, operands.outputs());
  trial.expect_right(operands.read_outputs(), next,
                     "with one launch's output as the next one's input");
}

// The inputs overflow, and hold infinities that make NaN. A driver's own sums may be inexact, but
// they do neither.
void check_integer_arithmetic(Trial& trial) {
  Settings settings = trial.settings();
  settings.threads = 1;
  const Kernel kernel = trial.prepare(trial.operands, settings);
  // A first launch may run a compiler.
  trial.expect_same(trial.operands.run(kernel), "with 1 thread");
  trial.monitor.raised_flags = 0;
  trial.expect_same(trial.operands.run(kernel), "in a repeated launch");
  if ((trial.monitor.raised_flags & (FE_INVALID | FE_OVERFLOW)) != 0)
    throw Violation(
        "the kernel raised floating-point status flags, so it does not work on integers");
}

// Nothing if the launch succeeds. The operands hold the trial's own sample again afterwards.
std::optional<Error> failure_of(Trial& trial, const Sample& wrong) {
  trial.operands.refill(wrong);
  std::optional<Error> failure;
  try {
    trial.kernel.launch(trial.operands.inputs(), trial.operands.outputs());
  } catch (const Error& error) {
    failure = error;
  }
  // Even a launch that fails must keep to its outputs.
  trial.operands.expect_unchanged_inputs();
  std::ignore = trial.operands.read_outputs();
  trial.operands.refill(trial.sample);
  return failure;
}

bool names_index(const std::string& message, int64_t index) {
  const size_t named = message.find("index ");
  return named != std::string::npos &&
         std::isdigit(static_cast<uint8_t>(message[named + 6])) != 0 &&
         std::strtoll(&message[named + 6], nullptr, 10) == index;
}

// Fails at the first few wrong elements in turn, and at the last few.
void check_refusals(Trial& trial) {
  constexpr size_t few = 6;
  const Call raw = trial.test.make_raw_call(trial.seed);
  const std::vector<int64_t> refused = consult_oracle(raw).refused;
  for (size_t mended = 0; mended < refused.size(); ++mended) {
    if (mended >= few && mended + few < refused.size()) continue;
    Sample wrong(raw, trial.sample.answer);
    mend(wrong.call, std::span(refused).first(mended));
    const std::string element = fmt::format("index {}, {},", refused[mended],
                                            element_text(raw.inputs.back(), refused[mended]));
    const std::optional<Error> failure = failure_of(trial, wrong);
    if (!failure) throw Violation("the element at " + element + " was not refused");
    const std::string message = failure->what();
    if (!names_index(message, refused[mended])) {
      throw Violation(
          fmt::format("the first wrong element is at {} but the error is: {}", element, message));
    }
    if (mended == 0) check_late_failure(trial, wrong, *failure);
  }
  trial.expect_same(trial.operands.run(trial.kernel), "after a launch that failed");
}

}  // namespace

void check_pivots(Trial& trial) {
  const Array& good = trial.sample.call.inputs[2];
  Sample wrong = trial.sample_of(trial.test.make_raw_call(trial.seed));
  if (wrong.answer.refused.empty()) throw Error(ISOBIT_INTERNAL, "no pivot of this case fails");
  bool is_first = true;
  while (!wrong.answer.refused.empty()) {
    const int64_t row = wrong.answer.refused[0];
    const std::string fact = fmt::format("the lowest failing pivot is at index {}, but", row);
    const std::optional<Error> failure = failure_of(trial, wrong);
    if (!failure) throw Violation(fact + " the launch succeeded");
    if (failure->status() != ISOBIT_NUMERICAL) {
      throw Violation(fmt::format("{} the status is {}, not {}: {}", fact, failure->status(),
                                  int{ISOBIT_NUMERICAL}, failure->what()));
    }
    if (!names_index(failure->what(), row))
      throw Violation(fact + " the error is: " + failure->what());
    if (std::exchange(is_first, false) && !trial.first.empty())
      check_late_failure(trial, wrong, *failure);
    Array& values = wrong.call.inputs[2];
    const auto mended = static_cast<int64_t>(wrong.call.inputs[0].bits(row + 1)) * values.width;
    // No values mend an absent pivot.
    if (std::equal(good.bytes.begin(), good.bytes.begin() + mended, values.bytes.begin())) return;
    std::copy_n(good.bytes.begin(), mended, values.bytes.begin());
    wrong = trial.sample_of(std::move(wrong.call));
  }
  trial.expect_same(trial.operands.run(trial.kernel), "after a launch that failed");
}

void check_property(Trial& trial) {
  static constexpr std::pair<Property, void (*)(Trial&)> checks[] = {
      {Property::threads, check_threads},
      {Property::repeats, check_repeats},
      {Property::callers, check_callers},
      {Property::offsets, check_offsets},
      {Property::constants, check_constants},
      {Property::environment, check_environment},
      {Property::batch, check_batch},
      {Property::in_place, check_in_place},
      {Property::chain, check_chain},
      {Property::integer_arithmetic, check_integer_arithmetic},
      {Property::refusals, check_refusals},
      {Property::pivots, check_pivots},
      {Property::older_structs, check_older_structs},
      {Property::newer_structs, check_newer_structs},
      {Property::unknown_attribute, check_unknown_attribute},
      {Property::unknown_op, check_unknown_op},
      {Property::unknown_option, check_unknown_option},
      {Property::absent_extension, check_absent_extension},
      {Property::out_of_memory, check_out_of_memory},
      {Property::transfers, check_transfers},
      {Property::lifetimes, check_lifetimes},
      {Property::queues, check_queues},
      {Property::graphs, check_graphs},
      {Property::native, check_native},
      {Property::native_context, check_native_context},
      {Property::routines, check_routines},
      {Property::reset, check_reset}};
  if (trial.test.property == Property::none) return;
  for (const auto& [property, holds] : checks) {
    if (property == trial.test.property) return holds(trial);
  }
  throw Error(ISOBIT_INTERNAL, "the suite has no check for " + trial.test.label);
}

}  // namespace isobit::conformance
