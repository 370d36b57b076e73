#include "plugins/opencl/api.hpp"

namespace isobit::opencl {
namespace {

struct Meaning {
  cl_int code;
  isobit_status status;
  const char* text;
};

constexpr Meaning meanings[] = {
    {CL_DEVICE_NOT_AVAILABLE, ISOBIT_DEVICE_LOST, "the device is not available"},
    {CL_COMPILER_NOT_AVAILABLE, ISOBIT_UNSUPPORTED, "the driver has no compiler"},
    {CL_MEM_OBJECT_ALLOCATION_FAILURE, ISOBIT_OUT_OF_MEMORY, "out of memory on the device"},
    {CL_OUT_OF_RESOURCES, ISOBIT_OUT_OF_MEMORY, "the device is out of resources"},
    {CL_OUT_OF_HOST_MEMORY, ISOBIT_OUT_OF_MEMORY, "out of memory on the host"},
    {CL_INVALID_BUFFER_SIZE, ISOBIT_OUT_OF_MEMORY, "more than the device allows in one buffer"},
    {CL_INVALID_CONTEXT, ISOBIT_INVALID_ARGUMENT, "that is no context"},
    {CL_INVALID_DEVICE, ISOBIT_INVALID_ARGUMENT, "the device is not in the context"},
    {CL_INVALID_MEM_OBJECT, ISOBIT_INVALID_ARGUMENT, "that is no cl_mem"},
    {CL_INVALID_COMMAND_QUEUE, ISOBIT_DEVICE_LOST, "the device's queue has failed"},
};

}  // namespace

void check(cl_int result, std::string_view action) {
  if (result == CL_SUCCESS) return;
  Meaning found{result, ISOBIT_INTERNAL, "the driver refused"};
  for (const Meaning& meaning : meanings) {
    if (meaning.code == result) found = meaning;
  }
  throw Error(found.status, "cannot " + std::string(action) + ": " + found.text +
                                " (OpenCL error " + std::to_string(result) + ")");
}

void check_ending(cl_int result) {
  if (result == CL_MEM_OBJECT_ALLOCATION_FAILURE || result == CL_OUT_OF_HOST_MEMORY) {
    check(result, "finish the work");
  }
  if (result >= 0) return;
  throw Error(ISOBIT_DEVICE_LOST,
              "a kernel ended abnormally (OpenCL error " + std::to_string(result) + ")");
}

}  // namespace isobit::opencl
