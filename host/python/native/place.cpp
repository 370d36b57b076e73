#include "host/python/native/place.hpp"

#include <bit>
#include <isobit/cpp/memory.hpp>

#include "host/python/native/interpreter.hpp"

namespace isobit::python {
namespace {

// Enough for the distinct layers of a large model.
constexpr size_t most_plans = 256;

Device open_unlocked(const std::string& id, const Options& options) {
  const WithoutGil released;
  return open(id, options);
}

}  // namespace

Place::Place(const std::string& id, const Options& options) : device_(open_unlocked(id, options)) {
  native_.size = sizeof native_;
  const isobit_status status = isobit_describe_native(device_.raw(), &native_);
  if (status != ISOBIT_UNSUPPORTED) check(status);
}

std::shared_ptr<const Place::Plan> Place::find_plan(const std::string& key) {
  const auto found = plans_.find(key);
  if (found == plans_.end()) return nullptr;
  found->second.last_use = ++uses_;
  return found->second.plan;
}

void Place::keep_plan(std::string key, std::shared_ptr<const Plan> plan) {
  if (plans_.size() >= most_plans) {
    plans_.erase(std::ranges::min_element(plans_, {},
                                          [](const auto& entry) { return entry.second.last_use; }));
  }
  plans_.insert_or_assign(std::move(key), Kept{std::move(plan), ++uses_});
}

Queue Place::queue_on(uintptr_t stream) {
  const auto found = queues_.find(stream);
  if (found != queues_.end()) return found->second;
  const Queue made = wrap_queue(device_, native_.api, std::bit_cast<void*>(stream));
  return queues_.emplace(stream, made).first->second;
}

uintptr_t Place::arrivals() {
  if (!arrivals_) arrivals_.emplace(device_);
  return reinterpret_cast<uintptr_t>(native_queue(*arrivals_, native_.api));
}

void Place::await_arrivals() {
  if (!arrivals_) return;
  const WithoutGil released;
  arrivals_->finish();
}

void Place::finish() {
  const auto streams = running_.extract(std::this_thread::get_id());
  if (!streams) return;
  std::vector<Queue> queues;
  for (const uintptr_t stream : streams.mapped()) queues.push_back(queue_on(stream));
  const WithoutGil released;
  for (const Queue& queue : queues) queue.finish();
}

void Place::trim() {
  auto plans = std::exchange(plans_, {});
  auto queues = std::exchange(queues_, {});
  const WithoutGil released;
  plans.clear();
  queues.clear();
  trim_memory(device_);
}

}  // namespace isobit::python
