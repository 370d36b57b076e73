#include "plugins/level_zero/context.hpp"

#include "plugins/gpu/embedded.hpp"

namespace isobit::level_zero {
namespace {

constexpr size_t alignment = 256;

std::string text_of(ze_module_build_log_handle_t log) {
  size_t size = 0;
  check(zeModuleBuildLogGetString(log, &size, nullptr), "read the compiler's log");
  std::string text(size + 1, '\0');
  check(zeModuleBuildLogGetString(log, &size, text.data()), "read the compiler's log");
  text.resize(text.find('\0'));
  return text;
}

}  // namespace

Context::Context(const Hardware& hardware) : hardware_(hardware) {
  const ze_context_desc_t context{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  context_ = create<ContextHandle>("create a context", zeContextCreate, hardware.driver, &context);
  const ze_event_pool_desc_t pool{.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                  .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
                                  .count = 1};
  pool_ = create<PoolHandle>("create an event", zeEventPoolCreate, context_.get(), &pool, 1,
                             &hardware_.device);
  const ze_event_desc_t event{.stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
                              .signal = ZE_EVENT_SCOPE_FLAG_HOST,
                              .wait = ZE_EVENT_SCOPE_FLAG_HOST};
  done_ = create<EventHandle>("create an event", zeEventCreate, pool_.get(), &event);
  const ze_command_queue_desc_t queue{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                      .ordinal = hardware.compute_ordinal,
                                      .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
  list_ = create<ListHandle>("create a command list", zeCommandListCreateImmediate, context_.get(),
                             hardware.device, &queue);
}

void* Context::allocate(uint64_t bytes) const {
  gpu::check_allocation(bytes, hardware_.largest_buffer);
  const ze_relaxed_allocation_limits_exp_desc_t relaxed{
      .stype = ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC,
      .flags = ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE};
  const ze_device_mem_alloc_desc_t wanted{
      .stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC,
      .pNext = bytes > hardware_.largest_usual_buffer ? &relaxed : nullptr};
  void* memory = nullptr;
  check(zeMemAllocDevice(context_.get(), &wanted, bytes, alignment, hardware_.device, &memory),
        "allocate " + std::to_string(bytes) + " bytes");
  return memory;
}

void Context::copy(void* target, const void* source, size_t bytes) {
  run([&](ze_command_list_handle_t list) {
    check(zeCommandListAppendMemoryCopy(list, target, source, bytes, nullptr, 0, nullptr),
          "copy to or from the device");
  });
}

void Context::run(const std::function<void(ze_command_list_handle_t)>& append) {
  const std::lock_guard lock(list_mutex_);
  try {
    append(list_.get());
  } catch (...) {
    // The caller may free the memory of the commands that did get in.
    wait();
    throw;
  }
  wait();
}

void Context::wait() {
  check(zeCommandListAppendBarrier(list_.get(), done_.get(), 0, nullptr), "finish the work");
  check(zeEventHostSynchronize(done_.get(), UINT64_MAX), "finish the work");
  check(zeEventHostReset(done_.get()), "reset an event");
}

ze_module_handle_t Context::module(const gpu::Module& module, gpu::Build build) {
  const std::string name = file_of(module, build);
  const std::lock_guard lock(modules_mutex_);
  ModuleHandle& built = modules_[name];
  if (!built) built = compile(name);
  return built.get();
}

ModuleHandle Context::compile(const std::string& name) const {
  const std::string_view spirv = gpu::embedded_file(name);
  const ze_module_desc_t source{.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                .format = ZE_MODULE_FORMAT_IL_SPIRV,
                                .inputSize = spirv.size(),
                                .pInputModule = reinterpret_cast<const uint8_t*>(spirv.data()),
                                // Otherwise offsets into a buffer have 32 bits.
                                .pBuildFlags = "-ze-opt-greater-than-4GB-buffer-required"};
  ze_module_handle_t raw_module = nullptr;
  ze_module_build_log_handle_t raw_log = nullptr;
  const ze_result_t result =
      zeModuleCreate(context_.get(), hardware_.device, &source, &raw_module, &raw_log);
  ModuleHandle module(result == ZE_RESULT_SUCCESS ? raw_module : nullptr);
  const LogHandle log(raw_log);
  if (result == ZE_RESULT_ERROR_MODULE_BUILD_FAILURE && log) {
    throw Error(ISOBIT_INTERNAL, "cannot build the kernels " + name + ":\n" + text_of(log.get()));
  }
  check(result, "build the kernels " + name);
  return module;
}

}  // namespace isobit::level_zero
