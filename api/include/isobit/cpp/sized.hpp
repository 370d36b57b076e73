// Structs that start with their size.
#pragma once

#include <cstdint>
#include <cstring>

namespace isobit {

// Copies one from a writer of any age: what that lacks is zero, and what it has more is left out.
template <class T>
T read_sized(const T* source) {
  T result{};
  uint32_t size = 0;
  std::memcpy(&size, source, sizeof size);
  std::memcpy(&result, source, size < sizeof result ? size : sizeof result);
  return result;
}

}  // namespace isobit
