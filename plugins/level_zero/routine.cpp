#include "plugins/level_zero/routine.hpp"

#include "plugins/level_zero/queue.hpp"

namespace isobit::level_zero {
namespace {

// A driver's compiler may crash on what is not SPIR-V at all.
std::string_view checked_code(const isobit_source& source) {
  const std::string_view code(static_cast<const char*>(source.code), source.code_bytes);
  if (code.size() >= 20 && code.size() % 4 == 0 && code.starts_with("\x03\x02\x23\x07"))
    return code;
  throw Error(ISOBIT_INVALID_ARGUMENT, "it is not a SPIR-V binary, or code_bytes is not its size");
}

class Routine final : public plugin::Routine {
 public:
  Routine(Context& context, const isobit_source& source)
      : context_(context),
        module_(context.compile(source.entry, checked_code(source), source.flags,
                                ISOBIT_INVALID_ARGUMENT)) {
    const ze_kernel_desc_t name{.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC,
                                .pKernelName = source.entry};
    ze_kernel_handle_t kernel = nullptr;
    const ze_result_t result = zeKernelCreate(module_.get(), &name, &kernel);
    if (result == ZE_RESULT_ERROR_INVALID_KERNEL_NAME) {
      throw Error(ISOBIT_INVALID_ARGUMENT, "the code has no such kernel");
    }
    check(result, "find the kernel");
    kernel_.reset(kernel);
    count_ =
        query(zeKernelGetProperties, kernel, ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES).numKernelArgs;
  }

  void launch(plugin::Queue* queue, const isobit_grid& grid,
              plugin::Parameters parameters) override {
    require_count(parameters, count_);
    if (grid.shared_bytes != 0)
      throw Error(ISOBIT_INVALID_ARGUMENT, "shared_bytes is CUDA's alone");
    run_on(queue, context_, [&](const List& list) {
      const std::lock_guard lock(mutex_);
      const ze_result_t result =
          zeKernelSetGroupSize(kernel_.get(), grid.threads[0], grid.threads[1], grid.threads[2]);
      if (result == ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION) {
        throw Error(ISOBIT_INVALID_ARGUMENT, "the kernel cannot have the grid's threads");
      }
      check(result, "set the kernel's group size");
      for (uint32_t index = 0; index < count_; ++index) set(index, parameters[index]);
      list.launch(kernel_.get(), {grid.groups[0], grid.groups[1], grid.groups[2]});
    });
  }

 private:
  void set(uint32_t index, const isobit_plugin_parameter& parameter) {
    const auto& [place, value, bytes] = parameter;
    const void* const address = value == nullptr ? address_of(place) : nullptr;
    const size_t size = value == nullptr ? sizeof address : bytes;
    const ze_result_t result =
        zeKernelSetArgumentValue(kernel_.get(), index, size, value == nullptr ? &address : value);
    if (result == ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE) {
      refuse_parameter(index, "has " + std::to_string(size) + " bytes, unlike the kernel's");
    }
    check(result, "set a parameter");
  }

  Context& context_;
  ModuleHandle module_;
  KernelHandle kernel_;
  uint32_t count_ = 0;
  std::mutex mutex_;  // A kernel's arguments are shared between threads.
};

}  // namespace

std::unique_ptr<plugin::Routine> build_routine(Context& context, const isobit_source& source) {
  return std::make_unique<Routine>(context, source);
}

}  // namespace isobit::level_zero
