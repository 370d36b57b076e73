#include "plugins/webgpu/discovery.hpp"

#include <dlfcn.h>

#include "plugins/webgpu/driver_guard.hpp"
#include "plugins/webgpu/limits.hpp"

namespace isobit::webgpu {
namespace {

// wgpu gives the driver's name in place of the vendor's.
std::string vendor_of(const WGPUAdapterInfo& info) {
  constexpr std::pair<uint32_t, const char*> vendors[] = {
      {0x1002, "AMD"},      {0x10DE, "NVIDIA"}, {0x13B5, "Arm"},  {0x14E4, "Broadcom"},
      {0x5143, "Qualcomm"}, {0x8086, "Intel"},  {0x10005, "Mesa"}};
  for (const auto& [id, name] : vendors) {
    if (id == info.vendorID) return name;
  }
  return text_of(info.vendor);
}

plugin::DeviceInfo describe_adapter(WGPUAdapter adapter) {
  WGPUAdapterInfo info{};
  wgpuAdapterGetInfo(adapter, &info);
  plugin::DeviceInfo described{.name = text_of(info.device),
                               .vendor = vendor_of(info),
                               .type = info.adapterType == WGPUAdapterType_CPU ? "cpu" : "gpu",
                               .driver = "Vulkan, " + text_of(info.description),
                               .flags = ISOBIT_DEVICE_STRIDED};
  wgpuAdapterInfoFreeMembers(info);
  return described;
}

std::vector<WGPUAdapter> list_adapters() {
  // wgpu would only say that it has no adapter.
  if (dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL) == nullptr) {
    throw Error(ISOBIT_UNSUPPORTED, std::string("there is no Vulkan loader: ") + dlerror());
  }
  // With no flag, wgpu would build a shader to check indirect dispatches, which we never make.
  const WGPUInstanceExtras extras{
      .chain = {.sType = static_cast<WGPUSType>(WGPUSType_InstanceExtras)},
      .backends = WGPUInstanceBackend_Vulkan,
      .flags = WGPUInstanceFlag_DiscardHalLabels};
  WGPUInstance instance = create_guarded_instance({.nextInChain = &extras.chain});
  std::vector<WGPUAdapter> adapters(wgpuInstanceEnumerateAdapters(instance, nullptr, nullptr));
  if (!adapters.empty()) wgpuInstanceEnumerateAdapters(instance, nullptr, adapters.data());
  // A discrete GPU comes before an integrated one.
  std::ranges::stable_partition(adapters, [](WGPUAdapter adapter) {
    WGPUAdapterInfo info{};
    wgpuAdapterGetInfo(adapter, &info);
    wgpuAdapterInfoFreeMembers(info);
    return info.adapterType == WGPUAdapterType_DiscreteGPU;
  });
  plugin::watch_for_exit();
  return adapters;
}

gpu::Discovery<WGPUAdapter> find_devices() {
  gpu::Discovery<WGPUAdapter> found;
  for (WGPUAdapter adapter : list_adapters()) {
    plugin::DeviceInfo info = describe_adapter(adapter);
    if (const std::string lack = Limits::lack_of(adapter); lack.empty()) {
      found.add(adapter, std::move(info));
    } else {
      found.faults.push_back(info.name + ": " + lack);
    }
  }
  if (!found.devices.empty()) return found;
  throw Error(ISOBIT_UNSUPPORTED,
              !found.faults.empty() ? found.faults.front()
                                    : "Vulkan has no adapter; install the GPU's Vulkan driver, or "
                                      "Mesa's lavapipe to run on the processor");
}

}  // namespace

const gpu::Discovery<WGPUAdapter>& discover() {
  // Never destroyed, since a device may be opened while the process exits.
  static const auto* const found = new gpu::Discovery<WGPUAdapter>(find_devices());
  return *found;
}

}  // namespace isobit::webgpu
