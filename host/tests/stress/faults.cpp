// One program that uses everything, run again and again with a fault one step later each time.
#include <atomic>
#include <cstdio>
#include <set>
#include <thread>

#include "host/tests/plugins/simulation.hpp"
#include "host/tests/stress/stress.hpp"

namespace isobit::stress {
namespace {

using simulated::Control;

std::atomic<int> warnings = 0;
std::atomic<int> callbacks_due = 0;

void use_queues(const Device& device, const Device& other) {
  std::vector<float> plain(16);
  const Pinned<float> pinned(device, 16);
  std::ranges::fill(pinned.values(), 2.0F);
  const Tensor x = filled(device, 16, 1);
  const Tensor y = device.empty(ISOBIT_F32, {16});
  const Tensor abroad = other.empty(ISOBIT_F32, {16});
  const Kernel positive(device, "simulated.positive", {x}, {y});
  const Queue first(device);
  const Queue second(device);
  const Queue foreign(other);
  first.write(x, pinned.values());
  first.launch(positive, {x}, {y});
  second.wait(first.record());
  const Tensor sum = second.run("add", {y, y.narrow(0, 0, 1)});
  second.copy(x, sum);
  second.read(x, pinned.values());
  second.copy(abroad, x);
  foreign.wait(second.record());
  foreign.read(abroad, std::span(plain));
  const Event done = foreign.record();
  ++callbacks_due;
  if (isobit_on_completion(
          done.raw(), [](void*, isobit_status, const char*) { --callbacks_due; }, nullptr) !=
      ISOBIT_OK) {
    --callbacks_due;
  }
  done.wait();
  require(plain[15] == 4 && pinned.values()[0] == 4);
  for (const Queue& queue : {first, second, foreign}) queue.finish();
}

void use_graph(const Device& device) {
  const Tensor one = filled(device, 16, 1);
  const Tensor result = device.empty(ISOBIT_F32, {16});
  const Graph graph(device);
  const Tensor x = graph.input(ISOBIT_F32, {16});
  const Tensor checked = graph.intermediate(ISOBIT_F32, {16});
  Kernel(device, "simulated.positive", {x}, {checked}).launch({x}, {checked});
  graph.finish({add(add(checked, one), x)});
  graph.replay({one}, {result});
  require(holds_only(result, 3) && !graph.to_dot().empty());
  const Queue queue(device);
  graph.replay(queue, {add(one, one)}, {result});
  queue.finish();
  require(holds_only(result, 5));
}

void use_native(const Device& device) {
  uint64_t value = 5;
  const Tensor own = wrap_memory(device, "simulated", &value, ISOBIT_U64, {1});
  const Queue queue(device);
  const Queue wrapped = wrap_queue(device, "simulated", native_queue(queue, "simulated"));
  const Routine routine(device, "opencl", "bump", "bump");
  routine.launch({}, own, uint64_t{10});
  routine.launch(wrapped, {}, own, uint64_t{100});
  wrapped.finish();
  require(value == 115);
}

// Returns its first failure.
isobit_status use_everything(const std::string& name) {
  return to_status([](isobit_status status, const char*) { return status; },
                   [&] {
                     const Device device = open(name);
                     use_queues(device, open(name + ":1"));
                     use_graph(device);
                     if (name == "simulated") use_native(device);
                   });
}

void expect_nothing_left(Control& control, const std::string& after) {
  for (int round = 0; callbacks_due > 0 && round < 20'000; ++round)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  require(callbacks_due == 0, after);
  require(control.with([](Control& own) { return own.live_objects; }) == 0, after);
}

}  // namespace

void fail_each_call(const Names& names) {
  isobit_set_logger([](void*, uint32_t, const char*) { ++warnings; }, ISOBIT_LOG_WARNING, nullptr);
  const std::string& name = names.front();
  Control& control = simulated::load(name);
  std::set<std::string> failed_calls;
  for (const isobit_status failure : {ISOBIT_INTERNAL, ISOBIT_OUT_OF_MEMORY, ISOBIT_DEVICE_LOST}) {
    for (int64_t step = 0;; ++step) {
      // Every other time, the device outlasts the fault.
      std::optional<Device> kept = step % 2 == 0 ? std::optional(open(name)) : std::nullopt;
      control.with([&](Control& own) {
        own.calls_until_failure = step / 2;
        own.failure = failure;
        own.failed_call = nullptr;
      });
      warnings = 0;
      const isobit_status status = use_everything(name);
      const char* const call = control.with([](Control& own) {
        own.calls_until_failure = -1;
        return own.failed_call;
      });
      if (call == nullptr) {
        require(status == ISOBIT_OK);
        if (!kept) break;
        continue;
      }
      failed_calls.insert(call);
      // An allocation is tried again, and a queue that is being destroyed can only log.
      require(status == failure ||
                  (status == ISOBIT_OK && (failure == ISOBIT_OUT_OF_MEMORY || warnings > 0)),
              call);
      if (kept && failure == ISOBIT_DEVICE_LOST) {
        require(use_everything(name) == ISOBIT_DEVICE_LOST, call);
        kept->reset();
      }
      require(use_everything(name) == ISOBIT_OK, call);
      kept.reset();
      expect_nothing_left(control, call);
    }
  }
  for (const std::string& call : failed_calls) std::puts(call.c_str());
}

void fail_each_allocation(const Names& names) {
  const std::string& name = names.front();
  Control& control = simulated::load(name);
  require(use_everything(name) == ISOBIT_OK);
  int64_t step = 0;
  for (bool has_failed = true; has_failed; ++step) {
    fail_allocation(step);
    const isobit_status status = use_everything(name);
    has_failed = fail_allocation(-1);
    require(status == ISOBIT_OK || (has_failed && status == ISOBIT_OUT_OF_MEMORY),
            isobit_last_error());
    expect_nothing_left(control, std::to_string(step));
  }
  std::printf("%ld\n", step);
}

}  // namespace isobit::stress
