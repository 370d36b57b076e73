// The application's handles: a slot in the low half, and that slot's generation in the high half.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "host/process.hpp"

namespace isobit::host {

// Each class that has handles names its kind: static constexpr HandleKind handle_kind. One that a
// reset makes stale names its device too: const Device* handle_owner() const.
enum class HandleKind : uint8_t {
  device,
  buffer,
  kernel,
  file,
  solver,
  queue,
  event,
  pinned,
  graph,
  routine
};

uint64_t add_handle(HandleKind kind, std::shared_ptr<void> object, const void* owner);
// Returns the object, which goes when its last user does; NULL after a reset. Zero is ignored.
std::shared_ptr<void> remove_handle(HandleKind kind, uint64_t handle);
// The owner's device handles get `successor`; its others can then only be removed. Returns what
// they held.
std::vector<std::shared_ptr<void>> outdate_handles(const void* owner,
                                                   const std::shared_ptr<void>& successor);

template <class T>
uint64_t add_handle(std::shared_ptr<T> object) {
  const void* owner = nullptr;
  if constexpr (requires { object->handle_owner(); }) owner = object->handle_owner();
  return add_handle(T::handle_kind, std::move(object), owner);
}

// Holds the state mutex, so that a call with several handles pays for that once.
class HandleReader {
 public:
  template <class T>
  [[nodiscard]] std::shared_ptr<T> find(uint64_t handle) const {
    return std::static_pointer_cast<T>(find(T::handle_kind, handle));
  }

 private:
  static const std::shared_ptr<void>& find(HandleKind kind, uint64_t handle);

  std::lock_guard<std::mutex> lock_{state_mutex()};
};

template <class T>
std::shared_ptr<T> find_handle(uint64_t handle) {
  return HandleReader().find<T>(handle);
}

}  // namespace isobit::host
