// What every CPU kernel is made with: the vector kernels, and the host's threads.
#pragma once

#include <algorithm>
#include <cstddef>
#include <isobit/plugin.hpp>
#include <memory>

#include "plugins/common/problems.hpp"
#include "plugins/cpu/simd/kernels.hpp"

namespace isobit::cpu {

using plugin::divide_up;
using plugin::round_up;

struct Context {
  const isobit_host* host;
  Kernels kernels;
  uint32_t threads;
  int64_t chunk;  // 0 if the application set none.

  // How many of `total` elements a task should take. Unless told, that is few enough to even out
  // the threads' speeds, and enough to repay waking a thread.
  [[nodiscard]] int64_t task_elements(int64_t total) const {
    if (chunk > 0) return chunk;
    const int64_t tasks = threads == 1 ? 1 : int64_t{8} * threads;
    return std::max<int64_t>(round_up(divide_up(total, tasks), 1024), 32768);
  }

  // Runs task(index, scratch), which must not throw, for each index below `count`.
  template <class Task>
  void parallel_for(int64_t count, uint64_t scratch_bytes, Task task) const {
    const isobit_status status = host->parallel_for(
        threads, static_cast<uint64_t>(count), scratch_bytes,
        [](void* closure, uint64_t index, void* scratch) {
          (*static_cast<Task*>(closure))(static_cast<int64_t>(index),
                                         static_cast<std::byte*>(scratch));
        },
        &task);
    if (status != ISOBIT_OK) {
      throw Error(status,
                  "cannot allocate " + std::to_string(scratch_bytes) + " bytes of scratch memory");
    }
  }
};

// This plugin's memory handles are plain addresses.
inline std::byte* address_of(isobit_binding binding) {
  return reinterpret_cast<std::byte*>(binding.memory) + binding.offset;
}

template <class T>
T* array_at(std::byte* memory, int64_t offset) {
  return reinterpret_cast<T*>(memory + offset);
}

using KernelPointer = std::unique_ptr<plugin::Kernel>;

KernelPointer prepare_exact(const Context& context, const plugin::Elementwise& problem);
KernelPointer prepare_exact(const Context& context, const plugin::Reduction& problem);
KernelPointer prepare_exact(const Context& context, const plugin::Product& problem);
KernelPointer prepare_exact(const Context& context, const plugin::Fold& problem);
KernelPointer prepare_exact(const Context& context, const plugin::Scan& problem);
KernelPointer prepare_exact(const Context& context, const plugin::Sequence& problem);
KernelPointer prepare_exact(const Context& context, const plugin::Problem& problem);
KernelPointer prepare_rows(const Context& context, const Rows& rows);

}  // namespace isobit::cpu
