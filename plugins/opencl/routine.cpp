#include "plugins/opencl/routine.hpp"

#include <array>
#include <mutex>

#include "plugins/common/exit.hpp"

namespace isobit::opencl {
namespace {

ProgramHandle compile(const Context& context, const isobit_source& source) {
  if (plugin::is_exiting()) {
    throw Error(ISOBIT_UNSUPPORTED, "the process is exiting, so the driver's compiler may be gone");
  }
  const auto* text = static_cast<const char*>(source.code);
  auto program = create<ProgramHandle>("load the code", clCreateProgramWithSource, context.raw(), 1,
                                       &text, nullptr);
  const std::string flags = std::string("-cl-kernel-arg-info ") + source.flags;
  cl_device_id device = context.device();
  const cl_int result = clBuildProgram(program.get(), 1, &device, flags.c_str(), nullptr, nullptr);
  plugin::watch_for_exit();
  if (result == CL_BUILD_PROGRAM_FAILURE || result == CL_INVALID_BUILD_OPTIONS) {
    throw Error(ISOBIT_INVALID_ARGUMENT,
                "it does not compile:\n" + query<std::string>(clGetProgramBuildInfo, program.get(),
                                                              device, CL_PROGRAM_BUILD_LOG));
  }
  check(result, "build the code");
  return program;
}

class Routine final : public plugin::Routine {
 public:
  Routine(const Context& context, const isobit_source& source)
      : context_(context), program_(compile(context, source)) {
    cl_int result = CL_SUCCESS;
    kernel_.reset(clCreateKernel(program_.get(), source.entry, &result));
    if (result == CL_INVALID_KERNEL_NAME) {
      throw Error(ISOBIT_INVALID_ARGUMENT, "the code has no such kernel");
    }
    check(result, "find the kernel");
    const auto count = query<cl_uint>(clGetKernelInfo, kernel_.get(), CL_KERNEL_NUM_ARGS);
    for (cl_uint index = 0; index < count; ++index) {
      const auto space = query<cl_kernel_arg_address_qualifier>(
          clGetKernelArgInfo, kernel_.get(), index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
      if (space == CL_KERNEL_ARG_ADDRESS_LOCAL) {
        refuse_parameter(index, "is __local; declare that memory inside the kernel");
      }
      takes_buffer_.push_back(space != CL_KERNEL_ARG_ADDRESS_PRIVATE);
    }
  }

  void launch(plugin::Queue* queue, const isobit_grid& grid,
              plugin::Parameters parameters) override {
    require_count(parameters, takes_buffer_.size());
    if (grid.shared_bytes != 0)
      throw Error(ISOBIT_INVALID_ARGUMENT, "shared_bytes is CUDA's alone");
    std::array<size_t, 3> threads{};
    std::array<size_t, 3> group{};
    for (size_t axis = 0; axis < 3; ++axis) {
      group[axis] = grid.threads[axis];
      threads[axis] = group[axis] * grid.groups[axis];
    }
    context_.run(queue, [&](Commands& commands) {
      const std::lock_guard lock(mutex_);
      for (cl_uint index = 0; index < parameters.size(); ++index) set(index, parameters[index]);
      const cl_int result = commands.launch(kernel_.get(), 3, threads.data(), group.data());
      if (result == CL_INVALID_WORK_GROUP_SIZE || result == CL_INVALID_WORK_ITEM_SIZE ||
          result == CL_INVALID_GLOBAL_WORK_SIZE) {
        throw Error(ISOBIT_INVALID_ARGUMENT, "the kernel cannot have the grid's groups or threads");
      }
      check(result, "launch the kernel");
    });
  }

 private:
  void set(cl_uint index, const isobit_plugin_parameter& parameter) {
    const auto& [place, value, bytes] = parameter;
    if (takes_buffer_[index] != (value == nullptr)) {
      refuse_parameter(index, takes_buffer_[index] ? "must be a buffer" : "must be a value");
    }
    if (place.offset != 0) refuse_parameter(index, "has an offset; pass that as a value instead");
    cl_mem memory = memory_of(place);
    const cl_int result = value == nullptr
                              ? clSetKernelArg(kernel_.get(), index, sizeof(cl_mem), &memory)
                              : clSetKernelArg(kernel_.get(), index, bytes, value);
    if (result == CL_INVALID_ARG_SIZE) {
      refuse_parameter(index, "has " + std::to_string(bytes) + " bytes, unlike the kernel's");
    }
    check(result, "set a parameter");
  }

  const Context& context_;
  ProgramHandle program_;
  KernelHandle kernel_;
  std::vector<bool> takes_buffer_;
  std::mutex mutex_;  // A kernel's arguments are shared between threads.
};

}  // namespace

std::unique_ptr<plugin::Routine> build_routine(const Context& context,
                                               const isobit_source& source) {
  return std::make_unique<Routine>(context, source);
}

}  // namespace isobit::opencl
