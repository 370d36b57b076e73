#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <list>
#include <random>

#include "host/tests/stress/stress.hpp"

namespace isobit::stress {
namespace {

// Made before the library starts, and so destroyed after all of its exit handlers.
struct Late {
  Late() = default;
  Late(const Late&) = delete;
  Late& operator=(const Late&) = delete;
  ~Late() {
    for (const auto& action : actions)
      require(
          to_status([](isobit_status status, const char*) { return status; }, action) == ISOBIT_OK,
          isobit_last_error());
    while (!objects.empty()) objects.pop_back();
  }

  std::vector<std::function<void()>> actions;
  std::vector<std::shared_ptr<void>> objects;
} late;

template <class... Objects>
std::vector<std::shared_ptr<void>> owners_of(Objects... objects) {
  return {std::make_shared<Objects>(std::move(objects))...};
}

// One handle of each kind, with work pending.
std::vector<std::shared_ptr<void>> start_work(const std::string& id) {
  const Device device = open(id);
  const Tensor x = filled(device, 1000, 1);
  const Kernel kernel(device, "add", {x, x}, {x});
  const Pinned<float> pinned(device, 1000);
  const Graph graph(device);
  graph.finish({add(graph.input(ISOBIT_F32, {1000}), x)});
  const Queue queue(device);
  for (int round = 0; round < 10; ++round) queue.launch(kernel, {x, x}, {x});
  graph.replay(queue, {x}, {device.empty(ISOBIT_F32, {1000})});
  queue.read(x, pinned.values());
  return owners_of(device, x, kernel, pinned, graph, queue, queue.record());
}

}  // namespace

void leave_work_at_exit(const Names& names) {
  std::mt19937 random(1);
  for (const std::string& id : names) {
    for (int round = 0; round < 20; ++round) {
      std::vector<std::shared_ptr<void>> objects = start_work(id);
      std::ranges::shuffle(objects, random);
      if (round < 17) continue;
      late.objects.insert(late.objects.end(), objects.begin(), objects.end());
    }
    // A queue that is never destroyed, whose callback must run all the same.
    const Device device = open(id);
    isobit_queue raw{};
    check(isobit_create_queue(device.raw(), &raw));
    static auto* const leaked = new std::list<Queue>;
    const Queue& queue = leaked->emplace_back(device, raw);
    Tensor x = filled(device, 100'000, 0);
    const Tensor one = filled(device, 100'000, 1);
    for (int round = 0; round < 50; ++round) x = queue.run("add", {x, one});
    queue.record().then(
        [id](isobit_status status, const char*) { std::printf("%s %d\n", id.c_str(), status); });
    // A GPU's driver has shut down by then.
    if (std::string_view(device.info().type) != "cpu") continue;
    late.actions.emplace_back([=] {
      const Tensor sum = queue.run("add", {x, one});
      queue.finish();
      require(holds_only(sum, 51));
    });
  }
}

void launch_without_allocating(const Names& names) {
  const Device device = open(names.front());
  const Tensor x = filled(device, 1, 1);
  const Tensor sum = filled(device, 1, 0);
  const Kernel kernel(device, "add", {sum, x}, {sum});
  const std::array inputs{sum.raw(), x.raw()};
  const auto launch = [&] { check(isobit_launch(kernel.raw(), inputs.data(), 2, &sum.raw(), 1)); };
  launch();
  const int64_t before = allocations_made();
  const uint64_t blocks = query_memory(device).allocations;
  for (int round = 0; round < 1000; ++round) launch();
  require(allocations_made() == before && query_memory(device).allocations == blocks);
  require(holds_only(sum, 1001));
}

}  // namespace isobit::stress
