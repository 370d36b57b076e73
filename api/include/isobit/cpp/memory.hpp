// A device's pool, and pinned memory, as <isobit/memory.h> describes them.
#pragma once

#include <isobit/memory.h>

#include <isobit/cpp/device.hpp>
#include <span>

namespace isobit {

inline isobit_memory_statistics query_memory(const Device& device) {
  isobit_memory_statistics statistics{};
  statistics.size = sizeof statistics;
  check(isobit_query_memory(device.raw(), &statistics));
  return statistics;
}

inline void limit_memory(const Device& device, uint64_t bytes) {
  check(isobit_limit_memory(device.raw(), bytes));
}

inline void trim_memory(const Device& device) { check(isobit_trim_memory(device.raw())); }

// Copies share the memory, whose contents are undefined at first.
template <class T>
class Pinned {
 public:
  Pinned(const Device& device, size_t count) {
    isobit_pinned raw;
    void* address = nullptr;
    const uint64_t bytes = count > UINT64_MAX / sizeof(T) ? UINT64_MAX : count * sizeof(T);
    check(isobit_allocate_pinned(device.raw(), bytes, &raw, &address));
    handle_ = Handle<isobit_pinned, isobit_release_pinned>(raw);
    values_ = {static_cast<T*>(address), count};
  }

  [[nodiscard]] std::span<T> values() const { return values_; }

 private:
  Handle<isobit_pinned, isobit_release_pinned> handle_;
  std::span<T> values_;
};

}  // namespace isobit
