// Tests that need a process of their own. They use no framework, so that the sanitized builds can
// afford to instrument them too.
#pragma once

#include <isobit/isobit.hpp>

namespace isobit::stress {

// Ends the process with status 1 unless it holds.
void require(bool holds, std::string_view detail = "", int line = __builtin_LINE());

// Of the whole process, through operator new.
int64_t allocations_made();
int64_t allocations_alive();
// Makes one allocation fail, after so many more; or, with -1, none. Returns whether the last did.
bool fail_allocation(int64_t after);

inline Tensor filled(const Device& device, int64_t count, float value) {
  return device.upload(std::span<const float>(std::vector<float>(count, value)), {count});
}

inline bool holds_only(const Tensor& tensor, float value) {
  return tensor.to_vector<float>() == std::vector<float>(tensor.size(), value);
}

// Each takes the devices or plugins that the command line names.
using Names = std::vector<std::string>;
void fail_each_call(const Names& names);
void fail_each_allocation(const Names& names);
void mix_threads(const Names& names);
void launch_without_allocating(const Names& names);
void leave_work_at_exit(const Names& names);

}  // namespace isobit::stress
