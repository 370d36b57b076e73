// The CUDA driver API, and one GPU's context.
#pragma once

#include <cuda.h>
#include <isobit/plugin.h>

#include <map>
#include <mutex>
#include <string>

#include "plugins/cuda/library.hpp"
#include "plugins/gpu/plan.hpp"

namespace isobit::cuda {

struct Driver {
  Library library{"libcuda.so.1"};
  ISOBIT_IMPORT(cuInit);
  ISOBIT_IMPORT(cuDriverGetVersion);
  ISOBIT_IMPORT(cuGetErrorName);
  ISOBIT_IMPORT(cuGetErrorString);
  ISOBIT_IMPORT(cuDeviceGetCount);
  ISOBIT_IMPORT(cuDeviceGet);
  ISOBIT_IMPORT(cuDeviceGetName);
  ISOBIT_IMPORT(cuDeviceGetAttribute);
  ISOBIT_IMPORT(cuDeviceTotalMem);
  ISOBIT_IMPORT(cuDevicePrimaryCtxRetain);
  ISOBIT_IMPORT(cuDevicePrimaryCtxRelease);
  ISOBIT_IMPORT(cuCtxPushCurrent);
  ISOBIT_IMPORT(cuCtxPopCurrent);
  ISOBIT_IMPORT(cuStreamCreate);
  ISOBIT_IMPORT(cuStreamDestroy);
  ISOBIT_IMPORT(cuStreamSynchronize);
  ISOBIT_IMPORT(cuMemAlloc);
  ISOBIT_IMPORT(cuMemFree);
  ISOBIT_IMPORT(cuMemcpyHtoDAsync);
  ISOBIT_IMPORT(cuMemcpyDtoHAsync);
  ISOBIT_IMPORT(cuModuleLoadData);
  ISOBIT_IMPORT(cuModuleUnload);
  ISOBIT_IMPORT(cuModuleGetFunction);
  ISOBIT_IMPORT(cuFuncGetAttribute);
  ISOBIT_IMPORT(cuLaunchKernelEx);
};

// Throws if there is none.
const Driver& driver();

// `action` completes "cannot ...".
void check(CUresult result, std::string_view action);

int device_attribute(CUdevice device, CUdevice_attribute attribute);

// This plugin's memory handles are device addresses.
inline CUdeviceptr address_of(isobit_binding binding) {
  return reinterpret_cast<CUdeviceptr>(binding.memory) + binding.offset;
}

inline std::byte* pointer_of(isobit_binding binding) {
  return reinterpret_cast<std::byte*>(binding.memory) + binding.offset;
}

// The primary context, which the application's own CUDA code shares, and a stream in it.
class Context {
 public:
  // The right to use the context, its stream and the vendor libraries' handles. It leaves the
  // thread's current context as it found it.
  class Use {
   public:
    explicit Use(const Context& context);
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use();

    // False after the driver has shut down at exit, taking everything with it.
    [[nodiscard]] bool is_alive() const { return pushed_; }

   private:
    std::lock_guard<std::recursive_mutex> lock_;
    bool pushed_;
  };

  explicit Context(CUdevice device);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  // These need a Use.
  [[nodiscard]] CUstream stream() const { return stream_; }
  CUfunction function(const gpu::Module& module, const std::string& kernel);
  // Is freed with its last owner, which must not outlive the context.
  std::shared_ptr<isobit_plugin_memory> allocate_kept(uint64_t bytes);
  void wait() const;
  void read(isobit_binding source, std::span<std::byte> target) const;

 private:
  CUdevice device_;
  CUcontext context_ = nullptr;
  CUstream stream_ = nullptr;
  mutable std::recursive_mutex mutex_;
  std::map<gpu::Module, CUmodule> modules_;
};

}  // namespace isobit::cuda
