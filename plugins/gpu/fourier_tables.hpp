// The tables of a Fourier transform in one buffer of a device.
#pragma once

#include "plugins/common/fourier/tables.hpp"

namespace isobit::gpu {

// Places count complex elements. The twiddles come first.
struct DeviceTables {
  DeviceTables(plugin::Device& device, plugin::FourierCache& cache,
               const plugin::FourierShape& shape);

  std::shared_ptr<isobit_plugin_memory> memory;  // It must not outlive the device.
  int64_t roots = 0;
  int64_t folds = 0;
  int64_t chirp = 0;
  int64_t filter = 0;
};

}  // namespace isobit::gpu
