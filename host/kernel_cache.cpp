#include "host/kernel_cache.hpp"

#include "host/process.hpp"

namespace isobit::host {

std::shared_ptr<const Kernel> KernelCache::find(std::string_view key) {
  const std::lock_guard lock(state_mutex());
  const auto found = by_key_.find(key);
  if (found == by_key_.end()) return nullptr;
  kept_.splice(kept_.begin(), kept_, found->second);
  return kept_.front().kernel;
}

void KernelCache::keep(std::string_view key, std::shared_ptr<const Kernel> kernel) {
  constexpr size_t most_kept = 64;
  std::list<Kept> outside;
  outside.push_back({std::string(key), std::move(kernel)});
  const std::lock_guard lock(state_mutex());
  if (!by_key_.emplace(outside.front().key, outside.begin()).second) return;
  kept_.splice(kept_.begin(), outside);
  if (kept_.size() <= most_kept) return;
  by_key_.erase(kept_.back().key);
  outside.splice(outside.begin(), kept_, std::prev(kept_.end()));
}

void KernelCache::clear() noexcept {
  std::list<Kept> outside;
  const std::lock_guard lock(state_mutex());
  by_key_.clear();
  outside.swap(kept_);
}

}  // namespace isobit::host
