// Finding the devices of every platform, and what each can do.
#pragma once

#include "plugins/gpu/discovery.hpp"
#include "plugins/gpu/limits.hpp"
#include "plugins/opencl/api.hpp"

namespace isobit::opencl {

template <class T>
T device_info(cl_device_id device, cl_device_info name) {
  return query<T>(clGetDeviceInfo, device, name);
}

inline bool is_nvidia(cl_device_id device) {
  return device_info<std::string>(device, CL_DEVICE_EXTENSIONS).find("cl_nv_compiler_options") !=
         std::string::npos;
}

using Discovery = gpu::Discovery<cl_device_id>;

// Looks once, so that a device keeps its index.
const Discovery& discover();

gpu::Limits limits_of(cl_device_id device);

}  // namespace isobit::opencl
