// A device whose memory is the process's own.
#pragma once

#include <cstdlib>
#include <isobit/extensions/native.hpp>

namespace isobit::cpu {

struct FreeMemory {
  void operator()(isobit_plugin_memory* memory) const { std::free(memory); }
};
using OwnedMemory = std::unique_ptr<isobit_plugin_memory, FreeMemory>;

// Aligned to at least 256 bytes. Throws if the machine cannot back it.
OwnedMemory allocate_memory(uint64_t bytes);

class MemoryDevice : public plugin::Device, public plugin::Native {
 public:
  isobit_plugin_memory* allocate(uint64_t bytes) final { return allocate_memory(bytes).release(); }
  void release(isobit_plugin_memory* memory) noexcept final { FreeMemory()(memory); }
  void write(isobit_binding target, std::span<const std::byte> source) final;
  void read(isobit_binding source, std::span<std::byte> target) final;

  [[nodiscard]] const isobit_native_info& native_info() const noexcept final {
    static constexpr isobit_native_info info{
        .size = sizeof info, .flags = ISOBIT_NATIVE_ADDRESSES, .api = "host", .dlpack_type = 1};
    return info;
  }
  isobit_binding wrap_memory(void* handle, uint64_t) final {
    return {static_cast<isobit_plugin_memory*>(handle), 0};
  }
};

}  // namespace isobit::cpu
