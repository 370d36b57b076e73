#include "plugins/webgpu/tests/failing_driver.h"

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <string_view>

namespace {

using Lookup = void* (*)(void*, const char*);
constexpr int32_t out_of_device_memory = -2;
constexpr int32_t device_lost = -4;

std::atomic<DriverFault> fault = FAULT_NONE;
Lookup real_device_lookup;
int32_t (*real_submit)(void*, uint32_t, const void*, uint64_t);
int32_t (*real_counter)(void*, uint64_t, uint64_t*);
int32_t (*real_wait)(void*, const void*, uint64_t);
int32_t (*real_create_buffer)(void*, const void*, const void*, uint64_t*);

template <class Function>
Function of_lavapipe(const char* name) {
  static void* const library = dlopen("libvulkan_lvp.so", RTLD_NOW | RTLD_LOCAL);
  return library == nullptr ? nullptr : reinterpret_cast<Function>(dlsym(library, name));
}

int32_t submit(void* queue, uint32_t count, const void* submissions, uint64_t fence) {
  if (fault == FAULT_LOST_AT_SUBMIT) return device_lost;
  if (fault == FAULT_NO_MEMORY_AT_SUBMIT) return out_of_device_memory;
  return real_submit(queue, count, submissions, fence);
}

// A device that is lost does no more work, so this lets the real one come to rest first.
int32_t read_counter(void* device, uint64_t semaphore, uint64_t* value) {
  if (fault == FAULT_LOST_AT_SUBMIT || fault == FAULT_LOST_AT_POLL ||
      fault == FAULT_LOST_SILENTLY) {
    reinterpret_cast<int32_t (*)(void*)>(real_device_lookup(device, "vkDeviceWaitIdle"))(device);
    *value = UINT64_MAX;
    return fault == FAULT_LOST_SILENTLY ? 0 : device_lost;
  }
  const int32_t result = real_counter(device, semaphore, value);
  if (fault == FAULT_STUCK) *value = 0;
  return result;
}

int32_t wait_for_counter(void* device, const void* wanted, uint64_t nanoseconds) {
  while (fault == FAULT_STUCK) usleep(1000);
  if (fault == FAULT_LOST_AT_SUBMIT || fault == FAULT_LOST_AT_POLL) return device_lost;
  return fault == FAULT_LOST_SILENTLY ? 0 : real_wait(device, wanted, nanoseconds);
}

int32_t create_buffer(void* device, const void* wanted, const void* allocator, uint64_t* buffer) {
  return fault == FAULT_NO_MEMORY ? out_of_device_memory
                                  : real_create_buffer(device, wanted, allocator, buffer);
}

template <class Function>
void* replace(void* found, Function& real, Function own) {
  real = reinterpret_cast<Function>(found);
  return reinterpret_cast<void*>(own);
}

void* device_lookup(void* device, const char* name) {
  void* const found = real_device_lookup(device, name);
  const std::string_view wanted = name;
  if (found == nullptr) return nullptr;
  if (wanted == "vkQueueSubmit") return replace(found, real_submit, submit);
  if (wanted == "vkGetSemaphoreCounterValue") return replace(found, real_counter, read_counter);
  if (wanted == "vkWaitSemaphores") return replace(found, real_wait, wait_for_counter);
  if (wanted == "vkCreateBuffer") return replace(found, real_create_buffer, create_buffer);
  return found;
}

}  // namespace

extern "C" {

void set_driver_fault(DriverFault wanted) { fault = wanted; }

int32_t vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t* version) {
  const auto real = of_lavapipe<int32_t (*)(uint32_t*)>(__func__);
  return real == nullptr ? device_lost : real(version);
}

void* vk_icdGetInstanceProcAddr(void* instance, const char* name) {
  void* const found = of_lavapipe<Lookup>(__func__)(instance, name);
  if (found == nullptr || std::string_view(name) != "vkGetDeviceProcAddr") return found;
  return replace(found, real_device_lookup, device_lookup);
}

void* vk_icdGetPhysicalDeviceProcAddr(void* instance, const char* name) {
  return of_lavapipe<Lookup>(__func__)(instance, name);
}
}
