// Eight threads share devices, queues, kernels and graphs.
#include <atomic>
#include <cstdio>
#include <random>
#include <thread>

#include "host/tests/stress/stress.hpp"

namespace isobit::stress {
namespace {

constexpr int thread_count = 8;
constexpr int phases = 5;
constexpr int64_t size = 64;

struct Shared {
  explicit Shared(const std::string& id)
      : device(open(id)),
        one(filled(device, size, 1)),
        kernel(device, "add", {one, one}, {device.empty(ISOBIT_F32, {size})}),
        graph(device),
        queues{Queue(device), Queue(device)} {
    const Tensor x = graph.input(ISOBIT_F32, {size});
    graph.finish({add(add(x, one), x)});
  }

  Device device;
  Tensor one;
  Kernel kernel;
  Graph graph;
  std::array<Queue, 2> queues;
};

// Each makes at least five calls, from x to a result, and returns what that must hold.
using Task = float (*)(const Shared& here, const Shared& there, const Tensor& x, Tensor& result,
                       float value);

constexpr Task tasks[] = {
    [](const Shared& here, const Shared&, const Tensor& x, Tensor& result, float value) {
      here.kernel.launch({x, here.one}, {result});
      return value + 1;
    },
    [](const Shared&, const Shared&, const Tensor& x, Tensor& result, float value) {
      result = add(x, x.narrow(0, static_cast<int64_t>(value) % size, 1));
      return 2 * value;
    },
    [](const Shared& here, const Shared&, const Tensor& x, Tensor& result, float value) {
      here.queues[0].launch(here.kernel, {here.queues[0].run("add", {x, x}), here.one}, {result});
      here.queues[0].finish();
      return 2 * value + 1;
    },
    [](const Shared& here, const Shared&, const Tensor& x, Tensor& result, float value) {
      const Tensor twice = here.queues[0].run("add", {x, x});
      here.queues[1].wait(here.queues[0].record());
      here.graph.replay(here.queues[1], {twice}, {result});
      here.queues[1].record().future().get();
      return 4 * value + 1;
    },
    [](const Shared& here, const Shared&, const Tensor& x, Tensor& result, float value) {
      here.graph.replay({x}, {result});
      return 2 * value + 1;
    },
    [](const Shared& here, const Shared& there, const Tensor& x, Tensor& result, float value) {
      const Tensor abroad = there.device.empty(ISOBIT_F32, {size});
      here.queues[1].copy(abroad, x);
      there.queues[0].wait(here.queues[1].record());
      there.queues[0].copy(result, there.queues[0].run("add", {abroad, there.one}));
      while (!there.queues[0].finish_for(std::chrono::microseconds(200))) {
      }
      return value + 1;
    },
    [](const Shared& here, const Shared&, const Tensor& x, Tensor& result, float value) {
      const Pinned<float> pinned(here.device, size);
      const Queue queue = static_cast<int>(value) % 8 == 0 ? Queue(here.device) : here.queues[1];
      queue.read(x, pinned.values());
      queue.write(result, pinned.values());
      const Event done = queue.record();
      while (!done.poll()) std::this_thread::sleep_for(std::chrono::microseconds(20));
      if (static_cast<int>(value) % 64 == 1) trim_memory(here.device);
      return value;
    }};

void work(const std::vector<Shared>& devices, uint32_t seed, int count) {
  std::mt19937 random(seed);
  for (int round = 0; round < count; ++round) {
    const Shared& here = devices[random() % devices.size()];
    const Shared& there = devices[random() % devices.size()];
    const auto value = static_cast<float>(random() % 1000);
    const size_t task = random() % std::size(tasks);
    Tensor result = here.device.empty(ISOBIT_F32, {size});
    const float expected =
        tasks[task](here, there, filled(here.device, size, value), result, value);
    require(holds_only(result, expected), here.device.id() + ", task " + std::to_string(task));
  }
}

}  // namespace

void mix_threads(const Names& names) {
  const std::vector<Shared> devices(names.begin(), names.end());
  constexpr int tasks_each = 100'000 / 5 / thread_count / phases;
  int64_t settled = 0;
  for (int phase = 0; phase < phases; ++phase) {
    {
      std::vector<std::jthread> threads;
      for (int thread = 0; thread < thread_count; ++thread)
        threads.emplace_back(work, std::cref(devices), phase * thread_count + thread, tasks_each);
    }
    for (const Shared& shared : devices) {
      trim_memory(shared.device);
      require(query_memory(shared.device).used_bytes < 2048, shared.device.id());
    }
    if (phase == 0) settled = allocations_alive();
    std::printf("%ld\n", allocations_alive());
  }
  // The graphs' idle queues and the callbacks' threads vary; a leak would be thousands.
  require(allocations_alive() < settled + 500);
}

}  // namespace isobit::stress
