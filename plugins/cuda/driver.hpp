// The CUDA driver API.
#pragma once

#include <cuda.h>
#include <isobit/plugin.h>

#include <string>

#include "plugins/cuda/library.hpp"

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
  ISOBIT_IMPORT(cuCtxGetCurrent);
  ISOBIT_IMPORT(cuCtxPushCurrent);
  ISOBIT_IMPORT(cuCtxPopCurrent);
  ISOBIT_IMPORT(cuStreamCreate);
  ISOBIT_IMPORT(cuStreamDestroy);
  ISOBIT_IMPORT(cuStreamSynchronize);
  ISOBIT_IMPORT(cuStreamGetCtx);
  ISOBIT_IMPORT(cuStreamWaitEvent);
  ISOBIT_IMPORT(cuStreamBeginCapture);
  ISOBIT_IMPORT(cuStreamEndCapture);
  ISOBIT_IMPORT(cuEventCreate);
  ISOBIT_IMPORT(cuEventDestroy);
  ISOBIT_IMPORT(cuEventRecord);
  ISOBIT_IMPORT(cuEventQuery);
  ISOBIT_IMPORT(cuGraphInstantiateWithFlags);
  ISOBIT_IMPORT(cuGraphDestroy);
  ISOBIT_IMPORT(cuGraphLaunch);
  ISOBIT_IMPORT(cuGraphExecDestroy);
  ISOBIT_IMPORT(cuPointerGetAttribute);
  ISOBIT_IMPORT(cuMemHostAlloc);
  ISOBIT_IMPORT(cuMemFreeHost);
  ISOBIT_IMPORT(cuMemcpyDtoDAsync);
  ISOBIT_IMPORT(cuMemAlloc);
  ISOBIT_IMPORT(cuMemFree);
  ISOBIT_IMPORT(cuMemcpyHtoDAsync);
  ISOBIT_IMPORT(cuMemcpyDtoHAsync);
  ISOBIT_IMPORT(cuModuleLoadData);
  ISOBIT_IMPORT(cuModuleLoadDataEx);
  ISOBIT_IMPORT(cuModuleUnload);
  ISOBIT_IMPORT(cuModuleGetFunction);
  ISOBIT_IMPORT(cuFuncGetAttribute);
  ISOBIT_IMPORT(cuFuncSetAttribute);
  ISOBIT_IMPORT(cuFuncGetParamInfo);
  ISOBIT_IMPORT(cuLaunchKernelEx);
  ISOBIT_IMPORT(cuTensorMapEncodeTiled);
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

}  // namespace isobit::cuda
