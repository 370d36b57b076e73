#include "host/queues/pinned.hpp"

#include <cstdlib>
#include <map>

#include "plugins/common/host_memory.hpp"

namespace isobit::host {
namespace {

// Never destroyed. Guarded by the state mutex.
std::map<const void*, std::weak_ptr<Pinned>>& by_address() {
  static auto* const blocks = new std::map<const void*, std::weak_ptr<Pinned>>;
  return *blocks;
}

}  // namespace

std::shared_ptr<Pinned> Pinned::allocate(std::shared_ptr<Device> device, uint64_t bytes) {
  auto pinned = std::make_shared<Pinned>(std::move(device), std::max<uint64_t>(bytes, 1));
  const std::lock_guard lock(state_mutex());
  by_address()[pinned->address_] = pinned;
  return pinned;
}

std::shared_ptr<Pinned> Pinned::holding(const void* address, uint64_t bytes) {
  std::shared_ptr<Pinned> pinned;
  {
    const std::lock_guard lock(state_mutex());
    const auto after = by_address().upper_bound(address);
    if (after != by_address().begin()) pinned = std::prev(after)->second.lock();
  }
  if (!pinned) return nullptr;
  const uint64_t offset =
      reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(pinned->address_);
  if (offset >= pinned->bytes_) return nullptr;
  if (bytes > pinned->bytes_ - offset) {
    invalid("{} bytes at offset {} go past the end of {} bytes of pinned memory", bytes, offset,
            pinned->bytes_);
  }
  return pinned;
}

Pinned::Pinned(std::shared_ptr<Device> device, uint64_t bytes)
    : device_(std::move(device)), bytes_(bytes) {
  plugin::require_host_memory(bytes);
  if (device_->has_queues()) {
    device_->call([&](const isobit_plugin&, isobit_plugin_device* raw) {
      return device_->extensions().queues.allocate_pinned(raw, bytes, &raw_, &address_);
    });
    return;
  }
  device_->check_usable();
  if (posix_memalign(&address_, 64, bytes) != 0) throw std::bad_alloc();
}

Pinned::~Pinned() {
  {
    const std::lock_guard lock(state_mutex());
    by_address().erase(address_);
  }
  if (!device_->has_queues()) {
    std::free(address_);
    return;
  }
  device_->dispose([&](const isobit_plugin&, isobit_plugin_device*) {
    device_->extensions().queues.release_pinned(raw_);
  });
}

}  // namespace isobit::host
