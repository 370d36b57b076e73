// One device's context, with its memory, its modules, and a command list.
#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "plugins/gpu/plan.hpp"
#include "plugins/level_zero/discovery.hpp"

namespace isobit::level_zero {

class Context {
 public:
  explicit Context(const Hardware& hardware);

  [[nodiscard]] void* allocate(uint64_t bytes) const;
  void release(void* memory) const noexcept { zeMemFree(context_.get(), memory); }
  void copy(void* target, const void* source, size_t bytes);

  // Lets `append` add commands, and waits for them, also if it throws. One thread does so at a
  // time.
  void run(const std::function<void(ze_command_list_handle_t)>& append);

  // A failed build throws with the compiler's log.
  ze_module_handle_t module(const gpu::Module& module, gpu::Build build);

 private:
  void wait();
  [[nodiscard]] ModuleHandle compile(const std::string& name) const;

  Hardware hardware_;
  ContextHandle context_;
  PoolHandle pool_;
  EventHandle done_;
  ListHandle list_;
  std::mutex list_mutex_;
  std::map<std::string, ModuleHandle> modules_;
  std::mutex modules_mutex_;
};

// The name under which a module's SPIR-V is embedded.
inline std::string file_of(const gpu::Module& module, gpu::Build build) {
  return module.name() + "_" + build.name();
}

}  // namespace isobit::level_zero
