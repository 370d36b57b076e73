#include "host/queues/registry.hpp"

#include <cstdlib>

#include "host/queues/queue.hpp"

namespace isobit::host {
namespace {

// Never destroyed. Guarded by the state mutex.
std::vector<std::weak_ptr<Queue>>& known_queues() {
  static auto* const queues = new std::vector<std::weak_ptr<Queue>>;
  return *queues;
}

template <class Visit>
void for_each_queue(Visit visit) {
  std::unique_lock lock(state_mutex());
  const std::vector<std::weak_ptr<Queue>> queues = known_queues();
  lock.unlock();
  for (const std::weak_ptr<Queue>& entry : queues) {
    const std::shared_ptr<Queue> queue = entry.lock();
    if (queue && !queue->is_inherited()) visit(*queue);
  }
}

// Work that is pending at exit would run while its plugin's statics are destroyed.
void settle_at_exit() {
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(10);
  Failure::of([&] {
    for_each_queue([&](Queue& queue) { queue.drain(deadline); });
    await_completions(deadline);
  });
}

}  // namespace

std::shared_ptr<Queue> make_queue(std::shared_ptr<Device> device,
                                  std::optional<void*> native_handle) {
  auto queue = make_in_process<Queue>(std::move(device), native_handle);
  [[maybe_unused]] static const int registered = std::atexit(settle_at_exit);
  const std::lock_guard lock(state_mutex());
  std::erase_if(known_queues(), [](const auto& entry) { return entry.expired(); });
  known_queues().push_back(queue);
  return queue;
}

void drain_queues(const Device& device) {
  for_each_queue([&](Queue& queue) {
    const bool is_own = queue.device().get() == &device;
    if (is_own || queue.has_foreign_buffers()) queue.drain();
    if (is_own) queue.drop_workspace();
  });
}

}  // namespace isobit::host
