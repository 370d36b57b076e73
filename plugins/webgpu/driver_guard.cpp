#include "plugins/webgpu/driver_guard.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "plugins/webgpu/import_patch.hpp"

namespace isobit::webgpu {
namespace {

// The little of Vulkan that is needed, so that its headers are not.
using VulkanResult = int32_t;
using VulkanLookup = void* (*)(void* owner, const char* name);
constexpr VulkanResult vulkan_success = 0;
constexpr VulkanResult vulkan_device_lost = -4;

// The loader's functions, which serve every device of the instance.
struct {
  VulkanLookup find_in_instance;
  VulkanLookup find_in_device;
  void* instance;
} loader;

struct DriverFailure {
  const char* function;
  VulkanResult result;
};

thread_local DriverFailure driver_failure;

VulkanResult note_failure(const char* function, VulkanResult result) {
  if (result >= vulkan_success) return result;
  if (driver_failure.function == nullptr) driver_failure = {function, result};
  return vulkan_success;
}

template <const char* name, class... Arguments>
VulkanResult call_loader(Arguments... arguments) {
  static const auto function = reinterpret_cast<VulkanResult (*)(Arguments...)>(
      loader.find_in_instance(loader.instance, name));
  return function(arguments...);
}

template <const char* name, class... Arguments>
VulkanResult never_failing(Arguments... arguments) {
  return note_failure(name, call_loader<name>(arguments...));
}

// A lost device's work counts as ended, which lets wgpu free what that used. Some drivers report a
// loss by the highest value alone.
template <const char* name>
VulkanResult read_progress(void* device, uint64_t semaphore, uint64_t* value) {
  VulkanResult result = call_loader<name>(device, semaphore, value);
  if (result == vulkan_success && *value == UINT64_MAX) result = vulkan_device_lost;
  if (result < vulkan_success) *value = result == vulkan_device_lost ? UINT64_MAX : 0;
  return note_failure(name, result);
}

constexpr char submit_name[] = "vkQueueSubmit";
constexpr char counter_name[] = "vkGetSemaphoreCounterValue";
constexpr char counter_khr_name[] = "vkGetSemaphoreCounterValueKHR";
constexpr char wait_name[] = "vkWaitSemaphores";
constexpr char wait_khr_name[] = "vkWaitSemaphoresKHR";
constexpr char fence_name[] = "vkGetFenceStatus";
constexpr char wait_fences_name[] = "vkWaitForFences";

void* find_in_device(void* device, const char* name) {
  const auto address = [](auto* function) { return reinterpret_cast<void*>(function); };
  const std::pair<std::string_view, void*> wrappers[] = {
      {submit_name, address(&never_failing<submit_name, void*, uint32_t, const void*, uint64_t>)},
      {counter_name, address(&read_progress<counter_name>)},
      {counter_khr_name, address(&read_progress<counter_khr_name>)},
      {wait_name, address(&never_failing<wait_name, void*, const void*, uint64_t>)},
      {wait_khr_name, address(&never_failing<wait_khr_name, void*, const void*, uint64_t>)},
      {fence_name, address(&never_failing<fence_name, void*, uint64_t>)},
      {wait_fences_name,
       address(
           &never_failing<wait_fences_name, void*, uint32_t, const void*, uint32_t, uint64_t>)}};
  void* const function = loader.find_in_device(device, name);
  for (const auto& [wrapped, wrapper] : wrappers) {
    if (function != nullptr && wrapped == name) return wrapper;
  }
  return function;
}

struct VulkanExtension {
  char name[256];
  uint32_t version;
};

constexpr char extensions_name[] = "vkEnumerateInstanceExtensionProperties";

// wgpu enables every window system that is offered. Mesa then tries to reach a display, and
// complains on standard error where there is none.
VulkanResult list_windowless_extensions(const char* layer, uint32_t* count, VulkanExtension* list) {
  const VulkanResult result = call_loader<extensions_name>(layer, count, list);
  if (result < vulkan_success || list == nullptr) return result;
  const auto is_window_system = [](const VulkanExtension& extension) {
    const std::string_view name = extension.name;
    return name == "VK_KHR_wayland_surface" || name == "VK_KHR_xcb_surface" ||
           name == "VK_KHR_xlib_surface";
  };
  *count = static_cast<uint32_t>(std::remove_if(list, list + *count, is_window_system) - list);
  return result;
}

void* find_in_instance(void* instance, const char* name) {
  void* const function = loader.find_in_instance(instance, name);
  if (function != nullptr && std::string_view(name) == extensions_name)
    return reinterpret_cast<void*>(&list_windowless_extensions);
  if (function == nullptr || std::string_view(name) != "vkGetDeviceProcAddr") return function;
  loader.instance = instance;
  loader.find_in_device = reinterpret_cast<VulkanLookup>(function);
  return reinterpret_cast<void*>(&find_in_device);
}

thread_local bool is_creating_instance = false;

void* find_in_library(void* library, const char* name) {
  void* const function = dlsym(library, name);
  if (!is_creating_instance || function == nullptr ||
      std::string_view(name) != "vkGetInstanceProcAddr") {
    return function;
  }
  loader.find_in_instance = reinterpret_cast<VulkanLookup>(function);
  return reinterpret_cast<void*>(&find_in_instance);
}

}  // namespace

WGPUInstance create_guarded_instance(const WGPUInstanceDescriptor& descriptor) {
  const ImportPatch patch(reinterpret_cast<const void*>(&wgpuCreateInstance), "dlsym",
                          reinterpret_cast<void*>(&find_in_library));
  is_creating_instance = true;
  WGPUInstance instance = wgpuCreateInstance(&descriptor);
  is_creating_instance = false;
  return instance;
}

bool is_driver_guarded() { return loader.find_in_device != nullptr; }

std::string take_driver_failure() {
  const auto [function, result] = std::exchange(driver_failure, {});
  if (function == nullptr) return {};
  return std::string(function) + " failed with " +
         (result == vulkan_device_lost ? "VK_ERROR_DEVICE_LOST"
                                       : "the VkResult " + std::to_string(result));
}

}  // namespace isobit::webgpu
