#include "plugins/level_zero/context.hpp"

#include "plugins/gpu/embedded.hpp"

namespace isobit::level_zero {
namespace {

constexpr size_t alignment = 256;
constexpr size_t most_idle_signals = 64;

std::string text_of(ze_module_build_log_handle_t log) {
  size_t size = 0;
  check(zeModuleBuildLogGetString(log, &size, nullptr), "read the compiler's log");
  std::string text(size + 1, '\0');
  check(zeModuleBuildLogGetString(log, &size, text.data()), "read the compiler's log");
  text.resize(text.find('\0'));
  return text;
}

ContextHandle create_context(const Hardware& hardware) {
  const ze_context_desc_t context{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  return create<ContextHandle>("create a context", zeContextCreate, hardware.driver, &context);
}

}  // namespace

Context::Context(const Hardware& hardware, ze_context_handle_t given)
    : hardware_(hardware),
      owned_(given == nullptr ? create_context(hardware) : nullptr),
      context_(given == nullptr ? owned_.get() : given),
      list_(context_, hardware) {
  signals_.reserve(most_idle_signals);
}

Signal Context::take_signal() {
  const std::lock_guard lock(signals_mutex_);
  if (signals_.empty()) return {context_, hardware_.device};
  Signal signal = std::move(signals_.back());
  signals_.pop_back();
  signal.reset();
  return signal;
}

void Context::give_back(Signal signal) noexcept {
  const std::lock_guard lock(signals_mutex_);
  if (signals_.size() < most_idle_signals) signals_.push_back(std::move(signal));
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
  check(zeMemAllocDevice(context_, &wanted, bytes, alignment, hardware_.device, &memory),
        "allocate " + std::to_string(bytes) + " bytes");
  return memory;
}

void Context::copy(void* target, const void* source, size_t bytes) {
  run([&](const List& list) { list.copy(target, source, bytes); });
}

void Context::run(const std::function<void(const List&)>& append) {
  const std::lock_guard lock(list_mutex_);
  try {
    append(list_);
  } catch (...) {
    // The caller may free the memory of the commands that did get in.
    list_.finish();
    throw;
  }
  list_.finish();
}

ze_module_handle_t Context::module(const gpu::Module& module, gpu::Build build) {
  const std::string name = file_of(module, build);
  const std::lock_guard lock(modules_mutex_);
  ModuleHandle& built = modules_[name];
  if (!built) built = compile(name, gpu::embedded_file(name), "", ISOBIT_INTERNAL);
  return built.get();
}

ModuleHandle Context::compile(const std::string& name, std::string_view spirv,
                              const std::string& flags, isobit_status failure) const {
  // Otherwise offsets into a buffer have 32 bits.
  const std::string all_flags = "-ze-opt-greater-than-4GB-buffer-required " + flags;
  const ze_module_desc_t source{.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                .format = ZE_MODULE_FORMAT_IL_SPIRV,
                                .inputSize = spirv.size(),
                                .pInputModule = reinterpret_cast<const uint8_t*>(spirv.data()),
                                .pBuildFlags = all_flags.c_str()};
  ze_module_handle_t raw_module = nullptr;
  ze_module_build_log_handle_t raw_log = nullptr;
  const ze_result_t result =
      zeModuleCreate(context_, hardware_.device, &source, &raw_module, &raw_log);
  ModuleHandle module(result == ZE_RESULT_SUCCESS ? raw_module : nullptr);
  const LogHandle log(raw_log);
  if (result == ZE_RESULT_ERROR_MODULE_BUILD_FAILURE && log) {
    throw Error(failure, "cannot build the kernels " + name + ":\n" + text_of(log.get()));
  }
  check(result, "build the kernels " + name);
  return module;
}

}  // namespace isobit::level_zero
