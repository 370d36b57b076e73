// A device's blocks of memory: those in use are counted, and some that were released are kept.
#pragma once

#include <isobit/memory.h>
#include <isobit/plugin.h>

#include <optional>
#include <vector>

namespace isobit::host {

class Device;

struct Block {
  isobit_plugin_memory* raw = nullptr;
  uint64_t bytes = 0;
};

class MemoryPool {
 public:
  // Keeps at most `most_idle` bytes that nothing uses.
  MemoryPool(const Device& device, uint64_t most_idle);

  // Frees idle blocks before it fails for want of memory.
  Block take(uint64_t bytes);
  void give_back(Block block) noexcept;
  // Frees idle blocks, the oldest first, until at most so many bytes are idle.
  void trim(uint64_t idle_bytes) noexcept;
  void set_limit(uint64_t bytes);
  [[nodiscard]] isobit_memory_statistics statistics() const;

 private:
  std::optional<Block> reuse(uint64_t bytes);
  Block allocate(uint64_t bytes);
  void release(Block block) const noexcept;

  const Device& device_;
  uint64_t most_idle_;
  // Both are guarded by the state mutex.
  std::vector<Block> idle_;  // The oldest first.
  isobit_memory_statistics counts_{.size = sizeof counts_, .limit_bytes = ISOBIT_NO_LIMIT};
};

}  // namespace isobit::host
