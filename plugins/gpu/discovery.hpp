// The devices of an API that may have several drivers, one of which may be broken.
#pragma once

#include <isobit/plugin.hpp>
#include <string>
#include <utility>
#include <vector>

namespace isobit::gpu {

template <class Id>
struct Discovery {
  std::vector<std::pair<Id, plugin::DeviceInfo>> devices;  // GPUs first.
  std::vector<std::string> faults;  // Of the drivers and devices that were passed over.

  void add(const Id& id, plugin::DeviceInfo info) {
    const auto place = std::ranges::find_if(devices, [&](const auto& device) {
      return info.type == "gpu" && device.second.type != "gpu";
    });
    devices.emplace(place, id, std::move(info));
  }

  // Of the application's device.
  template <class Matches>
  [[nodiscard]] uint32_t index_of(Matches matches) const {
    const auto found =
        std::ranges::find_if(devices, matches, &std::pair<Id, plugin::DeviceInfo>::first);
    if (found != devices.end()) return static_cast<uint32_t>(found - devices.begin());
    throw Error(ISOBIT_INVALID_ARGUMENT,
                "the native device is none of those that the plugin lists");
  }

  [[nodiscard]] std::vector<plugin::DeviceInfo> describe() const {
    std::vector<plugin::DeviceInfo> described;
    for (const auto& device : devices) described.push_back(device.second);
    for (const std::string& fault : faults) {
      described.push_back({.name = fault, .flags = ISOBIT_DEVICE_PASSED_OVER});
    }
    return described;
  }
};

}  // namespace isobit::gpu
