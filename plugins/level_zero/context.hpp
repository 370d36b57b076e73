// One device's context, with its memory, its modules, and a command list.
#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "plugins/gpu/plan.hpp"
#include "plugins/level_zero/list.hpp"

namespace isobit::level_zero {

// This plugin's memory handles are device addresses.
inline std::byte* address_of(isobit_binding binding) {
  return reinterpret_cast<std::byte*>(binding.memory) + binding.offset;
}

class Context {
 public:
  // Makes one of its own, if none is given.
  Context(const Hardware& hardware, ze_context_handle_t given);

  [[nodiscard]] ze_context_handle_t raw() const { return context_; }
  [[nodiscard]] const Hardware& hardware() const { return hardware_; }

  [[nodiscard]] void* allocate(uint64_t bytes) const;
  void release(void* memory) const noexcept { zeMemFree(context_, memory); }
  void copy(void* target, const void* source, size_t bytes);

  // Lets `append` add commands, and waits for them, also if it throws. One thread does so at a
  // time.
  void run(const std::function<void(const List&)>& append);

  // A failed build throws with the compiler's log.
  ze_module_handle_t module(const gpu::Module& module, gpu::Build build);
  // The same for any SPIR-V, with this status.
  [[nodiscard]] ModuleHandle compile(const std::string& name, std::string_view spirv,
                                     const std::string& flags, isobit_status failure) const;

  // Events are slow to make, so those that have been signalled are used again.
  Signal take_signal();
  void give_back(Signal signal) noexcept;

 private:
  Hardware hardware_;
  ContextHandle owned_;
  ze_context_handle_t context_;
  std::mutex signals_mutex_;
  std::vector<Signal> signals_;
  List list_;
  std::mutex list_mutex_;
  std::map<std::string, ModuleHandle> modules_;
  std::mutex modules_mutex_;
};

// The name under which a module's SPIR-V is embedded.
inline std::string file_of(const gpu::Module& module, gpu::Build build) {
  return module.name() + "_" + build.name();
}

}  // namespace isobit::level_zero
