// Host memory for a device's queues. With a plugin that has none, it is ordinary memory.
#pragma once

#include "host/device.hpp"

namespace isobit::host {

class Pinned {
 public:
  static constexpr HandleKind handle_kind = HandleKind::pinned;

  static std::shared_ptr<Pinned> allocate(std::shared_ptr<Device> device, uint64_t bytes);
  // The one that holds `address`, or NULL. Throws if the range goes past its end.
  static std::shared_ptr<Pinned> holding(const void* address, uint64_t bytes);

  Pinned(std::shared_ptr<Device> device, uint64_t bytes);
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;
  ~Pinned();

  [[nodiscard]] const Device& device() const { return *device_; }
  [[nodiscard]] void* address() const { return address_; }

 private:
  std::shared_ptr<Device> device_;
  uint64_t bytes_;
  isobit_plugin_pinned* raw_ = nullptr;
  void* address_ = nullptr;
};

}  // namespace isobit::host
