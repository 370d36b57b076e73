#include "plugins/level_zero/tests/driver/modules.hpp"

#include <bit>
#include <cstring>
#include <sstream>

#include "plugins/level_zero/tests/driver/memory.hpp"
#include "plugins/level_zero/tests/driver/spirv.hpp"

namespace isobit::test_driver {
namespace {

struct Log : Object {
  using Object::Object;
  std::string text;
};

bool asks_for_long_offsets(const char* flags) {
  const std::set<std::string> others{"-ze-opt-disable", "-ze-opt-large-register-file",
                                     "-ze-opt-has-buffer-offset-arg", "-g"};
  bool asks = false;
  std::istringstream words(flags != nullptr ? flags : "");
  for (std::string flag; words >> flag;) {
    const bool is_it = flag == "-ze-opt-greater-than-4GB-buffer-required";
    require(is_it || others.contains(flag), "there is no build flag " + flag);
    asks = asks || is_it;
  }
  return asks;
}

void create_module(ze_context_handle_t context, ze_device_handle_t device,
                   const ze_module_desc_t* description, ze_module_handle_t* handle,
                   ze_module_build_log_handle_t* log_handle) {
  require_device(device);
  require_type(description, ZE_STRUCTURE_TYPE_MODULE_DESC);
  require(description->format == ZE_MODULE_FORMAT_IL_SPIRV,
          "a native binary must come from the driver", ZE_RESULT_ERROR_INVALID_NATIVE_BINARY);
  auto module = std::make_unique<Module>(&Object::at<Context>(context));
  module->has_long_offsets = asks_for_long_offsets(description->pBuildFlags);
  std::string text;
  const std::span spirv(description->pInputModule, description->inputSize);
  module->program = compile_spirv(spirv, text);
  if (log_handle != nullptr) {
    auto* log = new Log(module->program ? static_cast<Object*>(module.get())
                                        : &Object::at<Context>(context));
    log->text = text;
    *log_handle = log->as<ze_module_build_log_handle_t>();
  }
  if (!module->program) throw Failure{ZE_RESULT_ERROR_MODULE_BUILD_FAILURE};
  module->local_bytes = measure_local_memory(spirv);
  *handle = module.release()->as<ze_module_handle_t>();
}

void read_log(ze_module_build_log_handle_t log, size_t* size, char* target) {
  const std::string& text = Object::at<Log>(log).text;
  if (target != nullptr) std::snprintf(target, *size, "%s", text.c_str());
  *size = text.size() + 1;
}

void create_kernel(ze_module_handle_t module, const ze_kernel_desc_t* description,
                   ze_kernel_handle_t* kernel) {
  require_type(description, ZE_STRUCTURE_TYPE_KERNEL_DESC);
  *kernel =
      (new Kernel(Object::at<Module>(module), description->pKernelName))->as<ze_kernel_handle_t>();
}

template <class T>
T group_info(const Kernel& kernel, cl_kernel_work_group_info name) {
  return opencl::query<T>(clGetKernelWorkGroupInfo, kernel.compiled.get(), pocl().device, name);
}

void set_group_size(ze_kernel_handle_t handle, uint32_t x, uint32_t y, uint32_t z) {
  auto& kernel = Object::at<Kernel>(handle);
  const auto required =
      group_info<std::array<size_t, 3>>(kernel, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
  require(x <= model().group && required == std::array<size_t, 3>{x, y, z},
          "a group must have the size that the kernel requires, within the device's limit",
          ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION);
  if (x > model().kernel_group) throw Failure{ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION};
  kernel.group_size = x;
}

void describe_kernel(ze_kernel_handle_t handle, ze_kernel_properties_t* properties) {
  require_type(properties, ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES);
  properties->numKernelArgs = static_cast<uint32_t>(Object::at<Kernel>(handle).arguments.size());
}

void set_argument(ze_kernel_handle_t handle, uint32_t index, size_t size, const void* value) {
  auto& arguments = Object::at<Kernel>(handle).arguments;
  require(index < arguments.size(), "the kernel has no such argument",
          ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX);
  require(size == sizeof(uint64_t), "an argument must have its parameter's size",
          ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE);
  uint64_t bits = 0;
  if (value != nullptr) std::memcpy(&bits, value, size);
  arguments[index].value = bits;
}

}  // namespace

Kernel::Kernel(Module& owner, const char* name)
    : Object(&owner), module(owner), compiled(clCreateKernel(owner.program.get(), name, nullptr)) {
  require(compiled != nullptr, std::string("the module has no kernel ") + name,
          ZE_RESULT_ERROR_INVALID_KERNEL_NAME);
  require(owner.local_bytes[name] <= model().local, "a kernel's local memory must fit the device's",
          ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
  const auto count = opencl::query<cl_uint>(clGetKernelInfo, compiled.get(), CL_KERNEL_NUM_ARGS);
  for (cl_uint index = 0; index < count; ++index) {
    const auto space = opencl::query<cl_kernel_arg_address_qualifier>(
        clGetKernelArgInfo, compiled.get(), index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
    arguments.push_back({space != CL_KERNEL_ARG_ADDRESS_PRIVATE, std::nullopt});
  }
}

std::function<void()> Kernel::capture(uint32_t groups, std::vector<Hold>& holds) const {
  require(group_size > 0, "a launch needs the group size set");
  holds.push_back(hold());
  std::vector<Argument> given = arguments;
  for (Argument& argument : given) {
    require(argument.value.has_value(), "a launch needs every argument set");
    if (!argument.is_pointer) continue;
    const auto* address = std::bit_cast<const void*>(*argument.value);
    const Allocation* memory = Allocation::holding(address);
    require(memory != nullptr && memory->context() == context(),
            "a kernel's pointers must be to device memory of its context");
    require(module.has_long_offsets || memory->size() < model().buffer,
            "a buffer past the usual limit needs -ze-opt-greater-than-4GB-buffer-required");
    holds.push_back(memory->hold());
    argument.value = std::bit_cast<uint64_t>(memory->bytes_at(address, 0));
  }
  return [given, groups, kernel = compiled.get(), size = group_size] {
    for (cl_uint index = 0; index < given.size(); ++index) {
      const uint64_t value = *given[index].value;
      opencl::check(given[index].is_pointer
                        ? clSetKernelArgSVMPointer(kernel, index, std::bit_cast<void*>(value))
                        : clSetKernelArg(kernel, index, sizeof value, &value),
                    "set an argument");
    }
    const size_t threads = groups * size;
    opencl::check(clEnqueueNDRangeKernel(pocl().queue, kernel, 1, nullptr, &threads, &size, 0,
                                         nullptr, nullptr),
                  "launch");
    opencl::check(clFinish(pocl().queue), "finish");
  };
}

}  // namespace isobit::test_driver

using namespace isobit::test_driver;

ze_result_t zeGetModuleProcAddrTable(ze_api_version_t, ze_module_dditable_t* table) {
  return give(table, {.pfnCreate = entry<create_module>,
                      .pfnDestroy = entry<destroy<Module, ze_module_handle_t>>});
}

ze_result_t zeGetModuleBuildLogProcAddrTable(ze_api_version_t,
                                             ze_module_build_log_dditable_t* table) {
  return give(table, {.pfnDestroy = entry<destroy<Log, ze_module_build_log_handle_t>>,
                      .pfnGetString = entry<read_log>});
}

ze_result_t zeGetKernelProcAddrTable(ze_api_version_t, ze_kernel_dditable_t* table) {
  return give(table, {.pfnCreate = entry<create_kernel>,
                      .pfnDestroy = entry<destroy<Kernel, ze_kernel_handle_t>>,
                      .pfnSetGroupSize = entry<set_group_size>,
                      .pfnSetArgumentValue = entry<set_argument>,
                      .pfnGetProperties = entry<describe_kernel>});
}
