// The Level Zero plugin: every device of every driver, running the shared launch plans as SPIR-V.
#include <isobit/extensions/native.hpp>

#include "plugins/gpu/embedded.hpp"
#include "plugins/gpu/planned_device.hpp"
#include "plugins/level_zero/queue.hpp"
#include "plugins/level_zero/routine.hpp"

namespace isobit::level_zero {
namespace {

class PlannedKernel final : public plugin::Kernel {
 public:
  PlannedKernel(Context& context, gpu::Plan plan, gpu::Build build)
      : context_(context), plan_(std::move(plan)) {
    for (const gpu::Step& step : plan_.steps) {
      const ze_kernel_desc_t name{.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC,
                                  .pKernelName = step.kernel.c_str()};
      const std::span<const std::byte> bytes = step.parameter_bytes();
      Loaded& loaded = steps_.emplace_back();
      loaded.kernel = create<KernelHandle>("find the kernel " + step.kernel, zeKernelCreate,
                                           context.module(step.module, build), &name);
      loaded.parameters = {context.allocate(bytes.size()), {&context}};
      context.copy(loaded.parameters.get(), bytes.data(), bytes.size());
      set_argument(loaded.kernel.get(), 0, loaded.parameters.get());
      set_argument(loaded.kernel.get(), 1, step.first_group);
    }
  }

  // False if a kernel's registers limit it to smaller groups.
  [[nodiscard]] bool set_group_size(int64_t size) const {
    return std::ranges::all_of(steps_, [&](const Loaded& step) {
      const ze_result_t result =
          zeKernelSetGroupSize(step.kernel.get(), static_cast<uint32_t>(size), 1, 1);
      if (result == ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION) return false;
      check(result, "set a kernel's group size");
      return true;
    });
  }

  [[nodiscard]] uint64_t workspace_bytes() const override { return plan_.workspace_bytes; }

  void launch(const isobit_arguments& arguments) const override {
    plugin::Queue* const queue = plugin::queue_of(arguments);
    run_on(queue, context_, [&](const List& list) { append(list, arguments); });
    if (queue == nullptr) read_record(arguments.workspace);
  }

  [[nodiscard]] bool leaves_record() const noexcept override { return plan_.may_fail(); }

  void read_record(isobit_binding workspace) const override {
    plan_.raise_fault({.workspace = workspace},
                      [&](isobit_binding source, std::span<std::byte> target) {
                        context_.copy(target.data(), address_of(source), target.size());
                      });
  }

 private:
  void append(const List& list, const isobit_arguments& arguments) const {
    const std::lock_guard lock(mutex_);
    for (size_t index = 0; index < steps_.size(); ++index) {
      const gpu::Bindings bindings = plan_.bind(plan_.steps[index], arguments);
      ze_kernel_handle_t kernel = steps_[index].kernel.get();
      for (uint32_t buffer = 0; buffer < bindings.size(); ++buffer) {
        set_argument(kernel, 2 + 2 * buffer, bindings[buffer].memory);
        set_argument(kernel, 3 + 2 * buffer, bindings[buffer].offset);
      }
      list.launch(kernel, {static_cast<uint32_t>(plan_.steps[index].groups), 1, 1});
    }
  }

  struct Release {
    const Context* context;
    void operator()(void* memory) const { context->release(memory); }
  };

  struct Loaded {
    std::unique_ptr<void, Release> parameters;
    KernelHandle kernel;
  };

  template <class T>
  static void set_argument(ze_kernel_handle_t kernel, uint32_t index, T value) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a buffer is passed as its address.
    check(zeKernelSetArgumentValue(kernel, index, sizeof(T), &value), "set a kernel's argument");
  }

  Context& context_;
  gpu::Plan plan_;
  std::vector<Loaded> steps_;
  mutable std::mutex mutex_;  // A kernel's arguments are shared between threads.
};

// SPIR-V is compiled ahead of time, for a few builds only.
std::vector<gpu::Build> embedded_builds(const gpu::Limits& limits) {
  std::vector<gpu::Build> builds = limits.builds();
  std::erase_if(builds, [](gpu::Build build) {
    return std::ranges::count(gpu::embedded_files(), file_of({"move", ISOBIT_U32}, build),
                              &gpu::EmbeddedFile::name) == 0;
  });
  if (builds.empty()) throw Error(ISOBIT_UNSUPPORTED, "the kernels need groups of 16 threads");
  return builds;
}

class Device final : public gpu::PlannedDevice,
                     public plugin::Queues,
                     public plugin::Native,
                     public plugin::Routines {
 public:
  // In a context of its own, if none is given.
  Device(const isobit_host& host, uint32_t index, const Hardware& hardware,
         ze_context_handle_t given)
      : PlannedDevice(host, hardware.limits, embedded_builds(hardware.limits)),
        context_(hardware, given),
        native_{.size = sizeof native_,
                .flags = ISOBIT_NATIVE_ADDRESSES,
                .api = "level_zero",
                .context = context_.raw(),
                .device = hardware.device,
                .dlpack_type = 14,
                .dlpack_id = static_cast<int32_t>(index)} {}

  isobit_plugin_memory* allocate(uint64_t bytes) override {
    return static_cast<isobit_plugin_memory*>(context_.allocate(bytes));
  }

  void release(isobit_plugin_memory* memory) noexcept override { context_.release(memory); }

  void write(isobit_binding target, std::span<const std::byte> source) override {
    context_.copy(address_of(target), source.data(), source.size());
  }

  void read(isobit_binding source, std::span<std::byte> target) override {
    context_.copy(target.data(), address_of(source), target.size());
  }

  std::unique_ptr<plugin::Queue> create_queue() override {
    return std::make_unique<Queue>(context_);
  }

  std::unique_ptr<plugin::Pinned> allocate_pinned(uint64_t bytes) override {
    return level_zero::allocate_pinned(context_, bytes);
  }

  [[nodiscard]] const isobit_native_info& native_info() const noexcept override { return native_; }

  isobit_binding wrap_memory(void* handle, uint64_t bytes) override {
    void* base = nullptr;
    size_t size = 0;
    if (zeMemGetAddressRange(context_.raw(), handle, &base, &size) != ZE_RESULT_SUCCESS) {
      throw Error(ISOBIT_INVALID_ARGUMENT,
                  "the pointer is not of this context; open the device in its own with "
                  "isobit_open_native");
    }
    const auto offset =
        static_cast<uint64_t>(static_cast<std::byte*>(handle) - static_cast<std::byte*>(base));
    if (bytes > size - offset) {
      throw Error(ISOBIT_INVALID_ARGUMENT, "the pointer has " + std::to_string(size - offset) +
                                               " bytes, not " + std::to_string(bytes));
    }
    return {static_cast<isobit_plugin_memory*>(base), offset};
  }

  std::unique_ptr<plugin::Routine> build_routine(const isobit_source& source) override {
    if (std::string_view(source.language) != "spirv") refuse_language(source, "spirv");
    return level_zero::build_routine(context_, source);
  }

 private:
  std::unique_ptr<plugin::Kernel> load(gpu::Plan plan, gpu::Build build) override {
    auto kernel = std::make_unique<PlannedKernel>(context_, std::move(plan), build);
    return kernel->set_group_size(build.group_size) ? std::move(kernel) : nullptr;
  }

  Context context_;
  isobit_native_info native_;
};

struct Backend {
  static constexpr const char* name = "level_zero";
  static constexpr const char* version = ISOBIT_VERSION;

  static std::vector<plugin::DeviceInfo> describe() { return discover().describe(); }

  static std::unique_ptr<plugin::Device> open(const isobit_host& host, uint32_t index,
                                              const Options& options,
                                              ze_context_handle_t context = nullptr) {
    gpu::refuse_unknown_options(options);
    Hardware hardware = discover().devices.at(index).first;
    hardware.limits.apply(options);
    return std::make_unique<Device>(host, index, hardware, context);
  }

  static std::unique_ptr<plugin::Device> open_native(const isobit_host& host, void* context,
                                                     void* device, const Options& options,
                                                     uint32_t& index) {
    index = discover().index_of([&](const Hardware& known) { return known.device == device; });
    return open(host, index, options, static_cast<ze_context_handle_t>(context));
  }
};

}  // namespace
}  // namespace isobit::level_zero

const isobit_plugin* isobit_plugin_entry(const isobit_host* host) {
  using namespace isobit::plugin;
  return table<isobit::level_zero::Backend, Queues, Native, Routines>(host);
}
