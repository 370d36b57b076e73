#include "plugins/cuda/driver.hpp"

namespace isobit::cuda {
namespace {

isobit_status status_of(CUresult result) {
  switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY: return ISOBIT_OUT_OF_MEMORY;
    case CUDA_ERROR_NO_DEVICE:
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION: return ISOBIT_UNSUPPORTED;
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_CONTEXT_IS_DESTROYED:
    case CUDA_ERROR_DEINITIALIZED:
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_LAUNCH_FAILED:
    case CUDA_ERROR_LAUNCH_TIMEOUT: return ISOBIT_DEVICE_LOST;
    default: return ISOBIT_INTERNAL;
  }
}

}  // namespace

const Driver& driver() {
  static const Driver* const instance = [] {
    try {
      return new Driver;
    } catch (const Error& error) {
      throw Error(error.status(), std::string("no usable NVIDIA driver: ") + error.what());
    }
  }();
  return *instance;
}

void check(CUresult result, std::string_view action) {
  if (result == CUDA_SUCCESS) return;
  const char* name = nullptr;
  const char* meaning = nullptr;
  driver().cuGetErrorName(result, &name);
  driver().cuGetErrorString(result, &meaning);
  const isobit_status status = status_of(result);
  throw Error(status,
              "cannot " + std::string(action) + ": " + (meaning != nullptr ? meaning : "error") +
                  " (" + (name != nullptr ? name : std::to_string(result)) + ")" +
                  (status == ISOBIT_DEVICE_LOST ? "; CUDA needs a new process after that" : ""));
}

int device_attribute(CUdevice device, CUdevice_attribute attribute) {
  int value = 0;
  check(driver().cuDeviceGetAttribute(&value, attribute, device), "query the GPU");
  return value;
}

}  // namespace isobit::cuda
