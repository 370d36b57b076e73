// Keeps a failure of the Vulkan driver from ending the process.
//
// wgpu-native panics if submitting or polling fails, and that is where a lost device shows first.
// It has no setting for this. So our instance gets its Vulkan functions through wrappers, which
// note such a failure and tell wgpu that all went well.
#pragma once

#include <string>

#include "plugins/webgpu/api.hpp"

namespace isobit::webgpu {

// Call it once.
WGPUInstance create_guarded_instance(const WGPUInstanceDescriptor& descriptor);

// False if this build of wgpu-native finds Vulkan in a way that the wrappers cannot enter.
bool is_driver_guarded();

// What failed in this thread's calls since it last asked; empty if nothing did.
std::string take_driver_failure();

}  // namespace isobit::webgpu
