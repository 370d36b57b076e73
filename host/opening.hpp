// Opening devices, sharing those that are open, and resetting them.
#pragma once

#include "host/device.hpp"

namespace isobit::host {

// Gives the device that is already open with this id and these options, if there is one.
std::shared_ptr<Device> open_device(std::string_view id, const Options& options);
std::shared_ptr<Device> open_layered(std::string_view id, const Options& options,
                                     isobit_layer layer, void* context);
std::shared_ptr<Device> open_native(std::string_view name, void* context, void* native_device,
                                    const Options& options);

// Puts a fresh device behind each handle of this one, and makes all its other handles stale.
void reset_device(uint64_t handle);

}  // namespace isobit::host
