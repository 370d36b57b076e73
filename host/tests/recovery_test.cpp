#include <thread>

#include "host/tests/runtime.hpp"

using namespace isobit;
using namespace isobit::testing;
using namespace std::chrono_literals;

TEST_CASE("a lost device fails all pending work, and all that waits for it") {
  const Simulation simulation(EACH_SIMULATION);
  const Tensor x = floats(simulation.device, {1});
  const Queue running(simulation.device);
  const Queue waiting(simulation.device);
  const Queue elsewhere(open());
  simulation.hold(running);
  std::ignore = running.run("add", {x, x});
  const Event event = running.record();
  waiting.wait(event);
  elsewhere.wait(event);
  std::future<void> future = waiting.record().future();
  simulation.unplug();
  require_error(ISOBIT_DEVICE_LOST, "device lost: it was unplugged", [&] { event.wait(); });
  require_error(ISOBIT_DEVICE_LOST, "device lost", [&] { future.get(); });
  require_error(ISOBIT_DEVICE_LOST, "device lost", [&] { elsewhere.finish(); });
  elsewhere.finish();
  for (int round = 0; round < 2; ++round)
    require_error(ISOBIT_DEVICE_LOST, "device lost", [&] { running.finish(); });
  require_error(ISOBIT_DEVICE_LOST, "device lost", [&] { return running.run("add", {x, x}); });
  require_error(ISOBIT_DEVICE_LOST, "device lost", [&] { return x.to_bytes(); });
}

TEST_CASE("a lost device's queue stops waiting for another device") {
  const Simulation lost("simulated");
  const Simulation busy("simulated_plain");
  const Queue waiting(lost.device);
  const Queue held(busy.device);
  busy.hold(held);
  waiting.wait(held.record());
  CHECK_FALSE(waiting.finish_for(5ms));
  lost.unplug();
  CHECK_THROWS(floats(lost.device, {1}));
  CHECK(isobit_finish(waiting.raw(), 20'000'000'000) == ISOBIT_DEVICE_LOST);
  busy.go_on();
}

TEST_CASE("a reset revives each handle of the device, and makes all else stale") {
  const Simulation simulation(EACH_SIMULATION);
  const Device& device = simulation.device;
  const Device twin = open(device.id());
  const Tensor untouched = floats(open(), {1});
  const Tensor x = floats(device, {1});
  const Kernel kernel(device, "add", {x, x}, {x});
  const Graph graph(device);
  const Pinned<float> pinned(device, 1);
  const Queue queue(device);
  const Event event = queue.record();
  simulation.hold(queue);
  limit_memory(device, 1 << 20);
  simulation.unplug();
  device.reset();

  const Tensor fresh = floats(twin, {2});
  const auto stale = [](auto call) {
    require_error(ISOBIT_STALE_HANDLE, "before its device was reset", call);
  };
  stale([&] { return add(fresh, x); });
  stale([&] { kernel.launch({fresh, fresh}, {fresh}); });
  stale([&] { queue.finish(); });
  stale([&] { event.wait(); });
  stale([&] { graph.finish({}); });
  REQUIRE(isobit_release(x.raw().buffer) == ISOBIT_OK);
  REQUIRE(query_memory(device).limit_bytes == 1 << 20);
  const Queue next(open(device.id()));
  next.read(add(fresh, fresh), pinned.values());
  next.finish();
  REQUIRE(pinned.values()[0] == 4);
  REQUIRE(untouched.to_vector<float>() == Floats{1});
}

TEST_CASE("a reset that the driver does not allow says so, and changes nothing") {
  const Simulation simulation("simulated");
  const Tensor x = floats(simulation.device, {1});
  simulation.control.with([](Control& own) { own.recovers = false; });
  require_error(ISOBIT_DEVICE_LOST, "new process", [&] { simulation.device.reset(); });
  REQUIRE(x.to_vector<float>() == Floats{1});
}

TEST_CASE("the pool reuses memory, counts it, and keeps under its limit") {
  // Its options make it a device of its own.
  const std::string id = EACH_REAL_DEVICE;
  const Device device = open(id, {{"workspace_limit", "1234567"}});
  const auto bytes = [&](int64_t count) { return device.empty(ISOBIT_U8, {count}); };
  for (int round = 0; round < 10; ++round) bytes(1000 - round);
  isobit_memory_statistics counts = query_memory(device);
  REQUIRE(std::tuple(counts.used_bytes, counts.idle_bytes, counts.peak_bytes) ==
          std::tuple(0, 1000, 1000));
  REQUIRE(std::pair(counts.allocations, counts.reuses) == std::pair<uint64_t, uint64_t>(10, 9));

  limit_memory(device, 5000);
  const Tensor held = bytes(4500);
  REQUIRE(query_memory(device).idle_bytes == 0);
  require_error(ISOBIT_OUT_OF_MEMORY, "4500 are in use and the limit is 5000", [&] { bytes(501); });
  const Tensor x = floats(device, {1, 2});
  REQUIRE(add(x, x).to_vector<float>() == Floats{2, 4});
  limit_memory(device, ISOBIT_NO_LIMIT);
  require_error(ISOBIT_OUT_OF_MEMORY, "", [&] { bytes(int64_t{1} << 50); });
  require_error(ISOBIT_OUT_OF_MEMORY, "", [&] { Pinned<char>(device, size_t{1} << 50); });
  REQUIRE(add(x, x).to_vector<float>() == Floats{2, 4});
  trim_memory(device);
  counts = query_memory(device);
  REQUIRE(std::pair(counts.used_bytes, counts.idle_bytes) ==
          std::pair<uint64_t, uint64_t>(4508, 0));
}

TEST_CASE("an allocation at the limit waits for work that holds released memory") {
  const Simulation simulation(EACH_SIMULATION);
  const Queue queue(simulation.device);
  limit_memory(simulation.device, 14'000);
  const Tensor one = floats(simulation.device, Floats(1000, 1));
  Tensor sum = one;
  simulation.hold(queue);
  const std::jthread later([&] {
    std::this_thread::sleep_for(20ms);
    simulation.go_on();
  });
  for (int round = 0; round < 20; ++round) sum = queue.run("add", {sum, one});
  queue.finish();
  REQUIRE(sum.to_vector<float>() == Floats(1000, 21));
  REQUIRE(query_memory(simulation.device).peak_bytes <= 14'000);
}

TEST_CASE("an allocation at the limit waits for another device's copy of released memory") {
  const Simulation simulation("simulated_plain");
  const Queue held(simulation.device);
  const Simulation limited("simulated");
  limit_memory(limited.device, 6000);
  simulation.hold(held);
  held.copy(floats(simulation.device, Floats(1000)), floats(limited.device, Floats(1000, 1)));
  const std::jthread later([&] {
    std::this_thread::sleep_for(20ms);
    simulation.go_on();
  });
  REQUIRE(floats(limited.device, Floats(1000, 2)).to_vector<float>() == Floats(1000, 2));
}

TEST_CASE("a failure that a reset keeps from its application goes to the log") {
  const Simulation simulation(EACH_SIMULATION);
  const Queue queue(simulation.device);
  simulation.check_signs(queue, {1, -1});
  trim_memory(simulation.device);
  std::string logged;
  const isobit_logger keep = [](void* text, uint32_t, const char* message) {
    *static_cast<std::string*>(text) += message;
  };
  isobit_set_logger(keep, ISOBIT_LOG_WARNING, &logged);
  CHECK(isobit_reset(simulation.device.raw()) == ISOBIT_OK);
  isobit_set_logger(nullptr, 0, nullptr);
  REQUIRE(logged.find("index 1 is negative; its queue ended") != std::string::npos);
}

TEST_CASE("a logger gets the messages up to its level") {
  const Simulation simulation("simulated");
  std::vector<std::pair<uint32_t, std::string>> messages;
  const isobit_logger keep = [](void* list, uint32_t level, const char* message) {
    static_cast<decltype(messages)*>(list)->emplace_back(level, message);
  };
  const Tensor x = floats(simulation.device, {1, 2, 3});
  isobit_set_logger(keep, ISOBIT_LOG_DEBUG, &messages);
  add(x, x);
  add(x, x);
  isobit_set_logger(keep, ISOBIT_LOG_WARNING, &messages);
  copy(x);
  simulation.unplug();
  CHECK_THROWS(add(x, x));
  isobit_set_logger(nullptr, 0, nullptr);
  REQUIRE(messages ==
          decltype(messages){
              {ISOBIT_LOG_DEBUG, "simulated:0: prepared add, with a workspace of 8 bytes"},
              {ISOBIT_LOG_WARNING, "simulated:0: device lost: it was unplugged"}});
}
