// The OpenCL plugin: every device of every platform, running the shared launch plans.
#include <functional>
#include <isobit/extensions/native.hpp>

#include "plugins/gpu/planned_device.hpp"
#include "plugins/opencl/discovery.hpp"
#include "plugins/opencl/programs.hpp"
#include "plugins/opencl/queue.hpp"
#include "plugins/opencl/routine.hpp"

namespace isobit::opencl {
namespace {

class PlannedKernel final : public plugin::Kernel {
 public:
  PlannedKernel(const Context& context, Programs& programs, gpu::Plan plan, gpu::Build build)
      : context_(context),
        plan_(std::move(plan)),
        group_size_(static_cast<size_t>(build.group_size)) {
    for (const gpu::Step& step : plan_.steps) {
      const std::span<const std::byte> bytes = step.parameter_bytes();
      Loaded& loaded = steps_.emplace_back();
      loaded.kernel = create<KernelHandle>("find the kernel " + step.kernel, clCreateKernel,
                                           programs.get(step.module, build), step.kernel.c_str());
      loaded.parameters =
          create<MemoryHandle>("store a kernel's parameters", clCreateBuffer, context.raw(),
                               CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, bytes.size(),
                               const_cast<std::byte*>(bytes.data()));
      set_argument(loaded.kernel.get(), 0, loaded.parameters.get());
      set_argument(loaded.kernel.get(), 1, step.first_group);
    }
  }

  // A kernel's registers can limit it to smaller groups than the device's largest.
  [[nodiscard]] bool fits(cl_device_id device) const {
    return std::ranges::all_of(steps_, [&](const Loaded& step) {
      cl_kernel kernel = step.kernel.get();
      return query<size_t>(clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_WORK_GROUP_SIZE) >=
                 group_size_ &&
             query<cl_ulong>(clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_LOCAL_MEM_SIZE) <=
                 device_info<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE);
    });
  }

  [[nodiscard]] uint64_t workspace_bytes() const override { return plan_.workspace_bytes; }

  void launch(const isobit_arguments& arguments) const override {
    plugin::Queue* const queue = plugin::queue_of(arguments);
    context_.run(queue, [&](Commands& commands) { enqueue(commands, arguments); });
    if (queue == nullptr) read_record(arguments.workspace);
  }

  [[nodiscard]] bool leaves_record() const noexcept override { return plan_.may_fail(); }

  void read_record(isobit_binding workspace) const override {
    plan_.raise_fault({.workspace = workspace}, std::bind_front(&Context::read, &context_));
  }

 private:
  void enqueue(Commands& commands, const isobit_arguments& arguments) const {
    const std::lock_guard lock(mutex_);
    for (size_t index = 0; index < steps_.size(); ++index) {
      const gpu::Bindings bindings = plan_.bind(plan_.steps[index], arguments);
      cl_kernel kernel = steps_[index].kernel.get();
      for (cl_uint buffer = 0; buffer < bindings.size(); ++buffer) {
        set_argument(kernel, 2 + 2 * buffer, memory_of(bindings[buffer]));
        set_argument(kernel, 3 + 2 * buffer, bindings[buffer].offset);
      }
      const size_t threads = static_cast<size_t>(plan_.steps[index].groups) * group_size_;
      check(commands.launch(kernel, 1, &threads, &group_size_), "launch a kernel");
    }
  }

  struct Loaded {
    KernelHandle kernel;
    MemoryHandle parameters;
  };

  template <class T>
  static void set_argument(cl_kernel kernel, cl_uint index, T value) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a buffer is passed as its handle.
    check(clSetKernelArg(kernel, index, sizeof(T), &value), "set a kernel's argument");
  }

  const Context& context_;
  gpu::Plan plan_;
  size_t group_size_;
  std::vector<Loaded> steps_;
  mutable std::mutex mutex_;  // A kernel's arguments are shared between threads.
};

class Device final : public gpu::PlannedDevice,
                     public plugin::Queues,
                     public plugin::Native,
                     public plugin::Routines {
 public:
  // In a context of its own, if none is given.
  Device(const isobit_host& host, uint32_t index, cl_context given, const gpu::Limits& limits)
      : PlannedDevice(host, limits, limits.builds()),
        device_(discover().devices.at(index).first),
        context_(device_, given),
        programs_(host, context_.raw(), device_, limits),
        native_{.size = sizeof native_,
                .api = "opencl",
                .context = context_.raw(),
                .device = device_,
                .dlpack_type = 4,
                .dlpack_id = static_cast<int32_t>(index)} {}

  isobit_plugin_memory* allocate(uint64_t bytes) override {
    gpu::check_allocation(bytes, device_info<cl_ulong>(device_, CL_DEVICE_MAX_MEM_ALLOC_SIZE));
    auto memory =
        create<MemoryHandle>("allocate " + std::to_string(bytes) + " bytes", clCreateBuffer,
                             context_.raw(), CL_MEM_READ_WRITE, bytes, nullptr);
    return reinterpret_cast<isobit_plugin_memory*>(memory.release());
  }

  void release(isobit_plugin_memory* memory) noexcept override {
    clReleaseMemObject(memory_of({memory, 0}));
  }

  void write(isobit_binding target, std::span<const std::byte> source) override {
    context_.write(target, source);
  }

  void read(isobit_binding source, std::span<std::byte> target) override {
    context_.read(source, target);
  }

  std::unique_ptr<plugin::Queue> create_queue() override {
    return std::make_unique<Queue>(context_, context_.create_queue());
  }

  std::unique_ptr<plugin::Pinned> allocate_pinned(uint64_t bytes) override {
    gpu::check_allocation(bytes, device_info<cl_ulong>(device_, CL_DEVICE_MAX_MEM_ALLOC_SIZE));
    return opencl::allocate_pinned(context_, bytes);
  }

  [[nodiscard]] const isobit_native_info& native_info() const noexcept override { return native_; }

  isobit_binding wrap_memory(void* handle, uint64_t bytes) override {
    auto* const memory = static_cast<cl_mem>(handle);
    require_own(query<cl_context>(clGetMemObjectInfo, memory, CL_MEM_CONTEXT), "the cl_mem");
    const auto size = query<size_t>(clGetMemObjectInfo, memory, CL_MEM_SIZE);
    if (query<cl_mem_object_type>(clGetMemObjectInfo, memory, CL_MEM_TYPE) !=
        CL_MEM_OBJECT_BUFFER) {
      throw Error(ISOBIT_INVALID_ARGUMENT, "the cl_mem is not a buffer");
    }
    if (bytes > size) {
      throw Error(ISOBIT_INVALID_ARGUMENT, "the cl_mem has " + std::to_string(size) +
                                               " bytes, not " + std::to_string(bytes));
    }
    check(clRetainMemObject(memory), "keep the cl_mem");
    return {static_cast<isobit_plugin_memory*>(handle), 0};
  }

  void unwrap_memory(isobit_plugin_memory* memory) noexcept override { release(memory); }

  std::unique_ptr<plugin::Queue> wrap_queue(void* handle) override {
    auto* const queue = static_cast<cl_command_queue>(handle);
    if (queue == nullptr) throw Error(ISOBIT_INVALID_ARGUMENT, "the queue is NULL");
    require_own(query<cl_context>(clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT), "the queue");
    if (query<cl_device_id>(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE) != device_) {
      throw Error(ISOBIT_INVALID_ARGUMENT, "the queue is another device's");
    }
    if ((query<cl_command_queue_properties>(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES) &
         CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
      throw Error(ISOBIT_INVALID_ARGUMENT, "the queue runs out of order; give one that does not");
    }
    check(clRetainCommandQueue(queue), "keep the queue");
    return std::make_unique<Queue>(context_, QueueHandle(queue));
  }

  std::unique_ptr<plugin::Routine> build_routine(const isobit_source& source) override {
    if (std::string_view(source.language) != "opencl") refuse_language(source, "opencl");
    return opencl::build_routine(context_, source);
  }

 private:
  std::unique_ptr<plugin::Kernel> load(gpu::Plan plan, gpu::Build build) override {
    auto kernel = std::make_unique<PlannedKernel>(context_, programs_, std::move(plan), build);
    return kernel->fits(device_) ? std::move(kernel) : nullptr;
  }

  void require_own(cl_context context, const std::string& what) const {
    if (context == context_.raw()) return;
    throw Error(ISOBIT_INVALID_ARGUMENT,
                what + " is of another context; open the device in that with isobit_open_native");
  }

  cl_device_id device_;
  Context context_;
  Programs programs_;
  isobit_native_info native_;
};

struct Backend {
  static constexpr const char* name = "opencl";
  static constexpr const char* version = ISOBIT_VERSION;

  static std::vector<plugin::DeviceInfo> describe() { return discover().describe(); }

  static std::unique_ptr<plugin::Device> open(const isobit_host& host, uint32_t index,
                                              Options options, cl_context context = nullptr) {
    gpu::refuse_unknown_options(options);
    const auto& [device, info] = discover().devices.at(index);
    // A CPU runs a group's threads in turn, and takes four times as long to build for many.
    if (info.type == "cpu") options.try_emplace("group_limit", "1");
    gpu::Limits limits = limits_of(device);
    limits.apply(options);
    return std::make_unique<Device>(host, index, context, limits);
  }

  static std::unique_ptr<plugin::Device> open_native(const isobit_host& host, void* context,
                                                     void* device, Options options,
                                                     uint32_t& index) {
    index = discover().index_of([&](cl_device_id known) { return known == device; });
    return open(host, index, std::move(options), static_cast<cl_context>(context));
  }
};

}  // namespace
}  // namespace isobit::opencl

const isobit_plugin* isobit_plugin_entry(const isobit_host* host) {
  using namespace isobit::plugin;
  return table<isobit::opencl::Backend, Queues, Native, Routines>(host);
}
