#include "plugins/cuda/driver.hpp"

#include "plugins/gpu/embedded.hpp"

namespace isobit::cuda {
namespace {

isobit_status status_of(CUresult result) {
  switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY: return ISOBIT_OUT_OF_MEMORY;
    case CUDA_ERROR_NO_DEVICE:
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION: return ISOBIT_UNSUPPORTED;
    case CUDA_ERROR_DEINITIALIZED:
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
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
  throw Error(status_of(result), "cannot " + std::string(action) + ": " +
                                     (meaning != nullptr ? meaning : "error") + " (" +
                                     (name != nullptr ? name : std::to_string(result)) + ")");
}

int device_attribute(CUdevice device, CUdevice_attribute attribute) {
  int value = 0;
  check(driver().cuDeviceGetAttribute(&value, attribute, device), "query the GPU");
  return value;
}

Context::Use::Use(const Context& context)
    : lock_(context.mutex_), pushed_(driver().cuCtxPushCurrent(context.context_) == CUDA_SUCCESS) {}

Context::Use::~Use() {
  CUcontext popped = nullptr;
  if (pushed_) driver().cuCtxPopCurrent(&popped);
}

Context::Context(CUdevice device) : device_(device) {
  check(driver().cuDevicePrimaryCtxRetain(&context_, device), "create a context");
  const Use use(*this);
  const CUresult result = driver().cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING);
  if (result != CUDA_SUCCESS) driver().cuDevicePrimaryCtxRelease(device_);
  check(result, "create a stream");
}

Context::~Context() {
  {
    const Use use(*this);
    if (!use.is_alive()) return;
    for (const auto& [name, module] : modules_) driver().cuModuleUnload(module);
    driver().cuStreamDestroy(stream_);
  }
  driver().cuDevicePrimaryCtxRelease(device_);
}

CUfunction Context::function(const gpu::Module& module, const std::string& kernel) {
  if (!modules_.contains(module)) {
    CUmodule loaded = nullptr;
    check(driver().cuModuleLoadData(&loaded, gpu::embedded_file(module.name()).data()),
          "load the kernels " + module.name());
    modules_[module] = loaded;
  }
  CUfunction found = nullptr;
  check(driver().cuModuleGetFunction(&found, modules_[module], kernel.c_str()),
        "find the kernel " + kernel);
  return found;
}

std::shared_ptr<isobit_plugin_memory> Context::allocate_kept(uint64_t bytes) {
  CUdeviceptr address = 0;
  check(driver().cuMemAlloc(&address, bytes),
        "allocate " + std::to_string(bytes) + " bytes for a constant input");
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return {reinterpret_cast<isobit_plugin_memory*>(address), [this, address](isobit_plugin_memory*) {
            const Use use(*this);
            if (use.is_alive()) driver().cuMemFree(address);
          }};
}

void Context::wait() const { check(driver().cuStreamSynchronize(stream_), "finish the work"); }

void Context::read(isobit_binding source, std::span<std::byte> target) const {
  check(driver().cuMemcpyDtoHAsync(target.data(), address_of(source), target.size(), stream_),
        "copy from the GPU");
  wait();
}

}  // namespace isobit::cuda
