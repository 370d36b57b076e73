// The adapters that wgpu-native finds through Vulkan.
#pragma once

#include "plugins/gpu/discovery.hpp"
#include "plugins/webgpu/api.hpp"

namespace isobit::webgpu {

// Throws, with the reason, if there is none. They live as long as the process.
const gpu::Discovery<WGPUAdapter>& discover();

}  // namespace isobit::webgpu
