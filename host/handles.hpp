// The application's handles: a slot in the low half, and that slot's generation in the high half.
#pragma once

#include <cstdint>
#include <memory>

namespace isobit::host {

// Each class that has handles names its kind: static constexpr HandleKind handle_kind.
enum class HandleKind : uint8_t { device, buffer, kernel, file, solver };

uint64_t add_handle(HandleKind kind, std::shared_ptr<void> object);
std::shared_ptr<void> find_handle(HandleKind kind, uint64_t handle);
// The object goes when its last user does. Zero is ignored.
void remove_handle(HandleKind kind, uint64_t handle);

template <class T>
uint64_t add_handle(std::shared_ptr<T> object) {
  return add_handle(T::handle_kind, std::move(object));
}

template <class T>
std::shared_ptr<T> find_handle(uint64_t handle) {
  return std::static_pointer_cast<T>(find_handle(T::handle_kind, handle));
}

}  // namespace isobit::host
