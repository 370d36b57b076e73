#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "host/tests/runtime.hpp"

using namespace isobit;
using namespace isobit::testing;
using namespace std::chrono_literals;

TEST_CASE("thousands of launches and copies on a queue run in order") {
  const Device device = open(EACH_REAL_DEVICE);
  const Tensor one = floats(device, {1});
  const Tensor count = floats(device, {-1});
  const Kernel kernel(device, "add", {count, one}, {count});
  const Pinned<float> seen(device, 10);
  Floats unpinned(10);
  const Floats zero{0};
  const Queue queue(device);
  queue.write(count, std::span(zero));
  for (size_t round = 0; round < 10; ++round) {
    for (int launch = 0; launch < 600; ++launch) queue.launch(kernel, {count, one}, {count});
    queue.read(count, seen.values().subspan(round, 1));
    if (round % 3 == 0) queue.read(count, std::span(unpinned).subspan(round, 1));
  }
  queue.finish();
  for (size_t round = 0; round < 10; ++round) {
    REQUIRE(seen.values()[round] == 600 * (round + 1));
    REQUIRE(unpinned[round] == (round % 3 == 0 ? 600 * (round + 1) : 0));
  }
}

TEST_CASE("a tensor goes from device to device, and each queue waits for the one before") {
  const Simulation simulation(EACH_SIMULATION);
  const Device device = open(EACH_REAL_DEVICE);
  // More than one piece of the staging memory.
  const Floats values(1'500'000, 3);
  const Tensor first = floats(simulation.device, values);
  const Tensor second = device.empty(ISOBIT_F32, first.shape());
  const Tensor third = simulation.device.empty(ISOBIT_F32, first.shape());
  const Queue there(simulation.device);
  const Queue here(device);
  simulation.hold(there);
  there.copy(second, first);
  here.wait(there.record());
  here.copy(third, here.run("add", {second, second}));
  CHECK_FALSE(here.finish_for(20ms));
  simulation.go_on();
  here.finish();
  REQUIRE((third.to_vector<float>() == Floats(values.size(), 6)));
}

TEST_CASE("a wait that times out can be repeated, and so can a poll") {
  const Simulation simulation(EACH_SIMULATION);
  const Queue queue(simulation.device);
  CHECK(queue.finish_for(0ms));
  simulation.hold(queue);
  const Event event = queue.record();
  for (int round = 0; round < 3; ++round) {
    CHECK_FALSE(event.poll());
    CHECK(isobit_wait(event.raw(), 1'000'000) == ISOBIT_TIMEOUT);
    CHECK_FALSE(queue.finish_for(0ms));
  }
  simulation.go_on();
  while (!queue.finish_for(0ms)) std::this_thread::yield();
  REQUIRE(event.poll());
  REQUIRE(event.wait_for(0ms));
}

TEST_CASE("a buffer that is released lives until its work ends, and no longer") {
  const Simulation simulation(EACH_SIMULATION);
  const Device& device = simulation.device;
  const Queue queue(device);
  simulation.hold(queue);
  const Tensor sum = queue.run("add", {floats(device, Floats(1000, 1)), floats(device, {2})});
  const Tensor intruder = floats(device, Floats(1000, 9));
  const uint64_t during = query_memory(device).used_bytes;
  simulation.go_on();
  // Nobody waits, so the queue's own thread must notice.
  while (query_memory(device).used_bytes > during - 4000) std::this_thread::sleep_for(1ms);
  queue.finish();
  REQUIRE(sum.to_vector<float>() == Floats(1000, 3));
}

TEST_CASE("a failure reaches every later event until it is reported, and none is dropped") {
  const Simulation simulation(EACH_SIMULATION);
  const Queue queue(simulation.device);
  const Queue waiting(open());
  const Event before = queue.record();
  simulation.check_signs(queue, {1, -1, -1});
  const Event first = queue.record();
  simulation.check_signs(queue, {1, 1});
  const Event second = queue.record();
  waiting.wait(second);
  simulation.check_signs(queue, {1, 1, -1});
  simulation.check_signs(queue, {-1});
  before.wait();
  require_error(ISOBIT_NUMERICAL, "index 1", [&] { first.wait(); });
  require_error(ISOBIT_NUMERICAL, "index 1", [&] { second.wait(); });
  require_error(ISOBIT_NUMERICAL, "index 1", [&] { waiting.finish(); });
  require_error(ISOBIT_NUMERICAL, "index 2 is negative; then", [&] { queue.finish(); });
  queue.finish();
  for (int round = 0; round < 11; ++round) simulation.check_signs(queue, {-1});
  require_error(ISOBIT_NUMERICAL, "index 0 is negative; and 3 more", [&] { queue.finish(); });
  waiting.finish();
}

TEST_CASE("destroying a queue returns a failure that nobody has looked at") {
  const Simulation simulation(EACH_SIMULATION);
  const Queue queue(simulation.device);
  simulation.check_signs(queue, {-1});
  std::ignore = queue.record();
  trim_memory(simulation.device);
  REQUIRE(isobit_destroy_queue(queue.raw()) == ISOBIT_NUMERICAL);
  REQUIRE(isobit_destroy_queue(queue.raw()) == ISOBIT_STALE_HANDLE);
}

TEST_CASE("a callback runs once, also on failure, and may use and wait for its own queue") {
  const Simulation simulation(EACH_SIMULATION);
  const Queue queue(simulation.device);
  const Tensor x = floats(simulation.device, {4});
  simulation.hold(queue);
  simulation.check_signs(queue, {-1});
  std::atomic<int> calls = 0;
  std::promise<std::pair<isobit_status, float>> told;
  queue.record().then([&](isobit_status status, const char*) {
    ++calls;
    const Tensor sum = queue.run("add", {x, x});
    queue.record().future().get();
    told.set_value({status, sum.to_vector<float>()[0]});
  });
  CHECK(calls == 0);
  simulation.go_on();
  REQUIRE(told.get_future().get() == std::pair<isobit_status, float>{ISOBIT_NUMERICAL, 8});
  simulation.check_signs(queue, {0, -1});
  require_error(ISOBIT_NUMERICAL, "index 1", [&] { queue.record().future().get(); });
  REQUIRE(calls == 1);
}

TEST_CASE("a queue refuses at once what is wrong with a call") {
  const Device device = open(EACH_REAL_DEVICE);
  const Simulation simulation("simulated");
  const Queue queue(device);
  const Tensor x = floats(device, {1, 2, 3});
  const Tensor foreign = floats(simulation.device, {1, 2, 3});
  const Pinned<float> pinned(device, 2);
  const auto refused = [](const char* part, auto call) {
    require_error(ISOBIT_INVALID_ARGUMENT, part, call);
  };
  refused("another device", [&] { return queue.run("add", {x, foreign}); });
  refused("another device", [&] { queue.read(foreign.narrow(0, 0, 2), pinned.values()); });
  refused("another device", [&] { queue.copy(foreign, floats(simulation.device, {1, 2, 3})); });
  refused("the kernel is on another device", [&] {
    queue.launch(Kernel(simulation.device, "add", {x, x}, {x}), {foreign, foreign}, {foreign});
  });
  refused("overlaps", [&] { queue.copy(x.narrow(0, 0, 2), x.narrow(0, 1, 2)); });
  refused("of pinned memory", [&] { queue.read(x, std::span(pinned.values().data(), 3)); });
  refused("past the end",
          [&] { check(isobit_enqueue_write(queue.raw(), x.raw().buffer, 9, "abc", 4)); });
  refused("NULL", [&] { check(isobit_enqueue_read(queue.raw(), x.raw().buffer, 0, nullptr, 4)); });
  queue.finish();
}

TEST_CASE("a sparse op on a queue has the pattern that the queue wrote before it") {
  const Device device = open(EACH_REAL_DEVICE);
  const Tensor offsets = upload<int32_t>(device, ISOBIT_I32, {0, 1, 2}, {3});
  const Tensor columns = upload<int32_t>(device, ISOBIT_I32, {0, 1}, {2});
  const std::vector operands{offsets, columns, floats(device, {1, 10}), floats(device, {2, 3})};
  const Pinned<int32_t> swapped(device, 2);
  std::ranges::copy(std::array{1, 0}, swapped.values().begin());
  const Queue queue(device);
  const Tensor first = queue.run("spmv", operands);
  queue.write(columns, swapped.values());
  const Tensor second = queue.run("spmv", operands);
  queue.finish();
  REQUIRE(first.to_vector<float>() == Floats{2, 30});
  REQUIRE(second.to_vector<float>() == Floats{3, 20});
}

TEST_CASE("a pattern that is read while a write to it is pending is checked again afterwards") {
  const Simulation simulation("simulated_plain");
  const Device cpu = open();
  const Tensor offsets = upload<int32_t>(cpu, ISOBIT_I32, {0, 1, 2}, {3});
  const Tensor columns = upload<int32_t>(cpu, ISOBIT_I32, {0, 1}, {2});
  const std::vector operands{offsets, columns, floats(cpu, {1, 10}), floats(cpu, {2, 3})};
  const Pinned<int32_t> beyond(cpu, 2);
  std::ranges::copy(std::array{0, 1 << 30}, beyond.values().begin());
  const Queue held(simulation.device);
  const Queue queue(cpu);
  simulation.hold(held);
  queue.wait(held.record());
  queue.write(columns, beyond.values());
  CHECK(run("spmv", operands).to_vector<float>() == Floats{2, 30});
  simulation.go_on();
  queue.finish();
  require_error(ISOBIT_INVALID_ARGUMENT, "column", [&] { return run("spmv", operands); });
}

TEST_CASE("a forked child refuses its parent's queues, and computes on its own", "[fork]") {
  const Device cpu = open();
  const Tensor x = floats(cpu, {2});
  std::optional<Queue> parents(cpu);
  const Graph graph(cpu);
  graph.finish({add(graph.input(ISOBIT_F32, {1}), x)});
  const Event event = parents->record();
  event.future().get();
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    const bool refuses = isobit_finish(parents->raw(), ISOBIT_FOREVER) == ISOBIT_STALE_HANDLE &&
                         isobit_wait(event.raw(), ISOBIT_FOREVER) == ISOBIT_STALE_HANDLE;
    parents.reset();
    const Queue own(cpu);
    const Tensor result = floats(cpu, {0});
    graph.replay(own, {own.run("add", {x, x})}, {result});
    own.record().future().get();
    _exit(refuses && result.to_vector<float>()[0] == 6 ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  REQUIRE(status == 0);
}
