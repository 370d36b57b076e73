// The OpenCL plugin: every device of every platform, running the shared launch plans.
#include <functional>

#include "plugins/gpu/planned_device.hpp"
#include "plugins/opencl/discovery.hpp"
#include "plugins/opencl/programs.hpp"

namespace isobit::opencl {
namespace {

cl_mem memory_of(isobit_binding binding) { return reinterpret_cast<cl_mem>(binding.memory); }

void read_buffer(cl_command_queue queue, isobit_binding source, std::span<std::byte> target) {
  check(clEnqueueReadBuffer(queue, memory_of(source), CL_TRUE, source.offset, target.size(),
                            target.data(), 0, nullptr, nullptr),
        "copy from the device");
}

class PlannedKernel final : public plugin::Kernel {
 public:
  PlannedKernel(cl_context context, cl_command_queue queue, Programs& programs, gpu::Plan plan,
                gpu::Build build)
      : queue_(queue), plan_(std::move(plan)), group_size_(static_cast<size_t>(build.group_size)) {
    for (const gpu::Step& step : plan_.steps) {
      const std::span<const std::byte> bytes = step.parameter_bytes();
      Loaded& loaded = steps_.emplace_back();
      loaded.kernel = create<KernelHandle>("find the kernel " + step.kernel, clCreateKernel,
                                           programs.get(step.module, build), step.kernel.c_str());
      loaded.parameters = create<MemoryHandle>("store a kernel's parameters", clCreateBuffer,
                                               context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                                               bytes.size(), const_cast<std::byte*>(bytes.data()));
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
    const std::lock_guard lock(mutex_);
    for (size_t index = 0; index < steps_.size(); ++index) {
      const gpu::Bindings bindings = plan_.bind(plan_.steps[index], arguments);
      cl_kernel kernel = steps_[index].kernel.get();
      for (cl_uint buffer = 0; buffer < bindings.size(); ++buffer) {
        set_argument(kernel, 2 + 2 * buffer, memory_of(bindings[buffer]));
        set_argument(kernel, 3 + 2 * buffer, bindings[buffer].offset);
      }
      const size_t threads = static_cast<size_t>(plan_.steps[index].groups) * group_size_;
      cl_event event = nullptr;
      const cl_int result = clEnqueueNDRangeKernel(queue_, kernel, 1, nullptr, &threads,
                                                   &group_size_, 0, nullptr, &event);
      if (result != CL_SUCCESS) clFinish(queue_);
      check(result, "launch a kernel");
      events_[index].reset(event);
    }
    check(clFinish(queue_), "finish the work");
    // clFinish need not report a kernel that was killed.
    for (const EventHandle& event : events_) {
      const auto status =
          query<cl_int>(clGetEventInfo, event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS);
      if (status < 0)
        throw Error(ISOBIT_DEVICE_LOST,
                    "a kernel ended abnormally (OpenCL error " + std::to_string(status) + ")");
    }
    plan_.raise_fault(arguments, std::bind_front(read_buffer, queue_));
  }

 private:
  struct Loaded {
    KernelHandle kernel;
    MemoryHandle parameters;
  };

  template <class T>
  static void set_argument(cl_kernel kernel, cl_uint index, T value) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a buffer is passed as its handle.
    check(clSetKernelArg(kernel, index, sizeof(T), &value), "set a kernel's argument");
  }

  cl_command_queue queue_;
  gpu::Plan plan_;
  size_t group_size_;
  std::vector<Loaded> steps_;
  mutable std::vector<EventHandle> events_ = std::vector<EventHandle>(plan_.steps.size());
  mutable std::mutex mutex_;  // The events and a kernel's arguments are shared between threads.
};

class Device final : public gpu::PlannedDevice {
 public:
  Device(const isobit_host& host, cl_device_id device, const gpu::Limits& limits)
      : PlannedDevice(host, limits, limits.builds()),
        device_(device),
        context_(create<ContextHandle>("create a context", clCreateContext, nullptr, 1, &device,
                                       nullptr, nullptr)),
        queue_(
            create<QueueHandle>("create a queue", clCreateCommandQueue, context_.get(), device, 0)),
        programs_(host, context_.get(), device, limits.subnormals) {}

  isobit_plugin_memory* allocate(uint64_t bytes) override {
    gpu::check_allocation(bytes, device_info<cl_ulong>(device_, CL_DEVICE_MAX_MEM_ALLOC_SIZE));
    auto memory =
        create<MemoryHandle>("allocate " + std::to_string(bytes) + " bytes", clCreateBuffer,
                             context_.get(), CL_MEM_READ_WRITE, bytes, nullptr);
    return reinterpret_cast<isobit_plugin_memory*>(memory.release());
  }

  void release(isobit_plugin_memory* memory) noexcept override {
    clReleaseMemObject(memory_of({memory, 0}));
  }

  void write(isobit_binding target, std::span<const std::byte> source) override {
    check(clEnqueueWriteBuffer(queue_.get(), memory_of(target), CL_TRUE, target.offset,
                               source.size(), source.data(), 0, nullptr, nullptr),
          "copy to the device");
  }

  void read(isobit_binding source, std::span<std::byte> target) override {
    read_buffer(queue_.get(), source, target);
  }

 private:
  std::unique_ptr<plugin::Kernel> load(gpu::Plan plan, gpu::Build build) override {
    auto kernel = std::make_unique<PlannedKernel>(context_.get(), queue_.get(), programs_,
                                                  std::move(plan), build);
    return kernel->fits(device_) ? std::move(kernel) : nullptr;
  }

  cl_device_id device_;
  ContextHandle context_;
  QueueHandle queue_;
  Programs programs_;
};

struct Backend {
  static constexpr const char* name = "opencl";
  static constexpr const char* version = ISOBIT_VERSION;

  static std::vector<plugin::DeviceInfo> describe() { return discover().describe(); }

  static std::unique_ptr<plugin::Device> open(const isobit_host& host, uint32_t index,
                                              Options options) {
    gpu::refuse_unknown_options(options);
    const auto& [device, info] = discover().devices.at(index);
    // A CPU runs a group's threads in turn, and takes four times as long to build for many.
    if (info.type == "cpu") options.try_emplace("group_limit", "1");
    gpu::Limits limits = limits_of(device);
    limits.apply(options);
    return std::make_unique<Device>(host, device, limits);
  }
};

}  // namespace
}  // namespace isobit::opencl

const isobit_plugin* isobit_plugin_entry(const isobit_host* host) {
  return isobit::plugin::table<isobit::opencl::Backend>(host);
}
