// Sharing memory and queues with the application's own code, as <isobit/native.h> describes it.
#pragma once

#include <isobit/native.h>

#include <isobit/cpp/queue.hpp>

namespace isobit {

inline isobit_native_info describe_native(const Device& device) {
  isobit_native_info info{};
  info.size = sizeof info;
  check(isobit_describe_native(device.raw(), &info));
  return info;
}

inline Device open_native(const std::string& plugin, void* context, void* native_device,
                          const Options& options = {}) {
  const std::vector<isobit_option> views = views_of(options);
  isobit_device device;
  check(isobit_open_native(plugin.c_str(), context, native_device, views.data(),
                           detail::count(views), &device));
  return Device(DeviceHandle(device));
}

// A tensor in C order on the application's memory. `owner` is held as long as that is in use.
inline Tensor wrap_memory(const Device& device, const std::string& api, void* handle, Dtype dtype,
                          const Shape& shape, std::shared_ptr<void> owner = nullptr) {
  using Owner = std::shared_ptr<void>;
  isobit_tensor tensor{{}, 0, contiguous_layout(dtype, shape)};
  auto held = std::make_unique<Owner>(std::move(owner));
  check(isobit_wrap_memory(
      device.raw(), api.c_str(), handle, packed_bytes(tensor.layout),
      [](void* context) { delete static_cast<Owner*>(context); }, held.get(), &tensor.buffer));
  std::ignore = held.release();
  return {device.handle(), tensor};
}

// Of its buffer; the tensor lies raw().offset bytes into that.
inline void* native_memory(const Tensor& tensor, const std::string& api) {
  void* handle = nullptr;
  check(isobit_native_memory(tensor.raw().buffer, api.c_str(), &handle));
  return handle;
}
void* native_memory(Tensor&& released_at_once, const std::string& api) = delete;

inline Queue wrap_queue(const Device& device, const std::string& api, void* handle) {
  isobit_queue queue;
  check(isobit_wrap_queue(device.raw(), api.c_str(), handle, &queue));
  return {device, queue};
}

inline void* native_queue(const Queue& queue, const std::string& api) {
  void* handle = nullptr;
  check(isobit_native_queue(queue.raw(), api.c_str(), &handle));
  return handle;
}

inline Tensor from_dlpack(const Device& device, DLManagedTensorVersioned* managed) {
  isobit_tensor tensor;
  check(isobit_from_dlpack(device.raw(), managed, &tensor));
  return {device.handle(), tensor};
}

inline DLManagedTensorVersioned* to_dlpack(const Tensor& tensor) {
  DLManagedTensorVersioned* managed = nullptr;
  check(isobit_to_dlpack(&tensor.raw(), &managed));
  return managed;
}

}  // namespace isobit
