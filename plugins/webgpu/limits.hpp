// What a device allows, or less where an option says so.
#pragma once

#include <chrono>
#include <isobit/plugin.hpp>

#include "plugins/webgpu/api.hpp"

namespace isobit::webgpu {

// The parameters, four tensors, the workspace and a table. WebGPU promises eight for storage.
constexpr uint32_t binding_count = 7;
// A buffer's size, and a binding's end, are multiples of the widest load.
constexpr int64_t vector_bytes = 16;

constexpr int64_t divide_up(int64_t value, int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr int64_t round_up(int64_t value, int64_t step) { return divide_up(value, step) * step; }

struct Limits {
  Limits(WGPUAdapter adapter, bool runs_on_processor, const Options& options);

  // Why the shaders cannot run there; empty if they can.
  static std::string lack_of(WGPUAdapter adapter);

  // For the device, so that wgpu refuses whatever goes past these.
  [[nodiscard]] WGPULimits request() const;
  // The bytes that one binding surely reaches, wherever in a buffer they start.
  [[nodiscard]] int64_t reach() const { return binding_bytes - alignment - vector_bytes; }

  WGPULimits adapter_limits{};
  bool is_processor;
  // Whether the parameters are uniforms. lavapipe builds a shader again for each value of those.
  bool has_uniforms;
  int64_t buffer_bytes;
  int64_t binding_bytes;
  int64_t alignment;
  int64_t most_groups;
  // In elements or terms, for one submission; a display's driver kills one that takes seconds.
  int64_t most_work;
  std::chrono::milliseconds timeout;
};

}  // namespace isobit::webgpu
