#include "host/pool.hpp"

#include "host/device.hpp"

namespace isobit::host {
namespace {

constexpr size_t most_idle_blocks = 256;

}  // namespace

MemoryPool::MemoryPool(const Device& device, uint64_t most_idle)
    : device_(device), most_idle_(most_idle) {
  // So that giving back never has to allocate.
  idle_.reserve(most_idle_blocks);
}

Block MemoryPool::take(uint64_t bytes) {
  device_.check_usable();
  if (const std::optional<Block> block = reuse(bytes)) return *block;
  try {
    return allocate(bytes);
  } catch (const Error& error) {
    if (error.status() != ISOBIT_OUT_OF_MEMORY || statistics().idle_bytes == 0) throw;
  }
  trim(0);
  return allocate(bytes);
}

std::optional<Block> MemoryPool::reuse(uint64_t bytes) {
  const std::lock_guard lock(state_mutex());
  auto best = idle_.rend();
  // The newest is the likeliest to be in a cache.
  for (auto block = idle_.rbegin(); block != idle_.rend(); ++block) {
    if (block->bytes < bytes || block->bytes - bytes > bytes / 8) continue;
    if (best == idle_.rend() || block->bytes < best->bytes) best = block;
    if (block->bytes == bytes) break;
  }
  if (best == idle_.rend() || counts_.used_bytes + best->bytes > counts_.limit_bytes) return {};
  const Block block = *best;
  idle_.erase(std::prev(best.base()));
  counts_.idle_bytes -= block.bytes;
  counts_.used_bytes += block.bytes;
  counts_.peak_bytes = std::max(counts_.peak_bytes, counts_.used_bytes);
  ++counts_.allocations;
  ++counts_.reuses;
  return block;
}

Block MemoryPool::allocate(uint64_t bytes) {
  std::unique_lock lock(state_mutex());
  const uint64_t limit = counts_.limit_bytes;
  const uint64_t used = counts_.used_bytes;
  const bool is_capped = limit != ISOBIT_NO_LIMIT;
  if (is_capped && (bytes > limit || used > limit - bytes)) {
    fail(ISOBIT_OUT_OF_MEMORY,
         "{}: cannot allocate {} bytes: out of memory, as {} are in use and the limit is {}",
         device_.id(), bytes, used, limit);
  }
  // Under a limit it counts at once, so that two threads cannot both take the last of it.
  const uint64_t claimed = is_capped ? bytes : 0;
  counts_.used_bytes += claimed;
  lock.unlock();
  if (is_capped) trim(limit - used - bytes);
  Block block{nullptr, bytes};
  try {
    device_.call([&](const isobit_plugin& table, isobit_plugin_device* raw) {
      return table.allocate(raw, bytes, &block.raw);
    });
    if (block.raw == nullptr)
      fail(ISOBIT_INTERNAL, "{}: allocate gave a NULL handle", device_.id());
  } catch (...) {
    lock.lock();
    counts_.used_bytes -= claimed;
    throw;
  }
  lock.lock();
  counts_.used_bytes += bytes - claimed;
  counts_.peak_bytes = std::max(counts_.peak_bytes, counts_.used_bytes);
  ++counts_.allocations;
  return block;
}

void MemoryPool::give_back(Block block) noexcept {
  std::unique_lock lock(state_mutex());
  const bool keeps =
      block.bytes <= most_idle_ && counts_.used_bytes + counts_.idle_bytes <= counts_.limit_bytes;
  counts_.used_bytes -= block.bytes;
  std::optional<Block> spare = keeps ? std::nullopt : std::optional(block);
  if (keeps && idle_.size() == most_idle_blocks) {
    spare = idle_.front();
    counts_.idle_bytes -= spare->bytes;
    idle_.erase(idle_.begin());
  }
  if (keeps) {
    idle_.push_back(block);
    counts_.idle_bytes += block.bytes;
  }
  const bool has_too_much = counts_.idle_bytes > most_idle_;
  lock.unlock();
  if (spare) release(*spare);
  if (has_too_much) trim(most_idle_);
}

void MemoryPool::trim(uint64_t idle_bytes) noexcept {
  std::unique_lock lock(state_mutex());
  while (counts_.idle_bytes > idle_bytes) {
    const Block oldest = idle_.front();
    idle_.erase(idle_.begin());
    counts_.idle_bytes -= oldest.bytes;
    lock.unlock();
    release(oldest);
    lock.lock();
  }
}

void MemoryPool::release(Block block) const noexcept {
  device_.dispose([&](const isobit_plugin& table, isobit_plugin_device* raw) {
    table.release(raw, block.raw);
  });
}

void MemoryPool::set_limit(uint64_t bytes) {
  std::unique_lock lock(state_mutex());
  counts_.limit_bytes = bytes;
  const uint64_t room = bytes - std::min(bytes, counts_.used_bytes);
  lock.unlock();
  trim(room);
}

isobit_memory_statistics MemoryPool::statistics() const {
  const std::lock_guard lock(state_mutex());
  return counts_;
}

}  // namespace isobit::host
