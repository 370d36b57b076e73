// A device whose memory is the process's own.
#pragma once

#include <isobit/plugin.hpp>

namespace isobit::cpu {

class MemoryDevice : public plugin::Device {
 public:
  // Aligned to at least 256 bytes. Throws if the machine cannot back it.
  isobit_plugin_memory* allocate(uint64_t bytes) final;
  void release(isobit_plugin_memory* memory) noexcept final;
  void write(isobit_binding target, std::span<const std::byte> source) final;
  void read(isobit_binding source, std::span<std::byte> target) final;
};

}  // namespace isobit::cpu
