// Finding the devices of every driver, and what each can do.
#pragma once

#include "plugins/gpu/discovery.hpp"
#include "plugins/gpu/limits.hpp"
#include "plugins/level_zero/api.hpp"

namespace isobit::level_zero {

struct Hardware {
  ze_driver_handle_t driver;
  ze_device_handle_t device;
  uint32_t compute_ordinal;       // Of the queues that run kernels.
  uint64_t largest_usual_buffer;  // A larger one needs relaxed allocation limits.
  uint64_t largest_buffer;
  gpu::Limits limits;
};

using Discovery = gpu::Discovery<Hardware>;

// Looks once, so that a device keeps its index.
const Discovery& discover();

}  // namespace isobit::level_zero
