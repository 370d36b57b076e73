#include "plugins/webgpu/limits.hpp"

#include <bit>

#include "plugins/common/options.hpp"

namespace isobit::webgpu {
namespace {

constexpr uint32_t threads_in_group = 256;
constexpr uint32_t group_memory_bytes = 8192;

}  // namespace

Limits::Limits(WGPUAdapter adapter, bool runs_on_processor, const Options& options)
    : is_processor(runs_on_processor) {
  plugin::refuse_options_but(
      options, {"alignment", "binding_limit", "grid_limit", "timeout", "uniforms", "work_limit"});
  const auto lowered = [&](const char* key, int64_t least, uint64_t limit, int64_t most) {
    const auto allowed = static_cast<int64_t>(std::min<uint64_t>(limit, most));
    return std::min(allowed, plugin::integer_option(options, key, least, allowed));
  };
  has_uniforms = plugin::flag_option(options, "uniforms", !is_processor);
  wgpuAdapterGetLimits(adapter, &adapter_limits);
  buffer_bytes = static_cast<int64_t>(std::min(adapter_limits.maxBufferSize, uint64_t{1} << 40)) &
                 -vector_bytes;
  // The shaders count bytes in 32 bits.
  binding_bytes =
      lowered("binding_limit", 4096, adapter_limits.maxStorageBufferBindingSize, INT32_MAX);
  most_groups =
      lowered("grid_limit", 1, adapter_limits.maxComputeWorkgroupsPerDimension, INT32_MAX);
  most_work = lowered("work_limit", 1, uint64_t{1} << (is_processor ? 26 : 30), INT64_MAX);

  const int64_t wanted = plugin::integer_option(options, "alignment", 1, 1);
  if (wanted > 256 || !std::has_single_bit(static_cast<uint64_t>(wanted))) {
    throw Error(ISOBIT_INVALID_ARGUMENT, "alignment is " + std::to_string(wanted) +
                                             ", but must be a power of two up to 256");
  }
  alignment =
      std::max({wanted, vector_bytes, int64_t{adapter_limits.minStorageBufferOffsetAlignment}});
  constexpr int64_t year = int64_t{365} * 24 * 3600 * 1000;
  timeout = std::chrono::milliseconds(
      std::min(plugin::integer_option(options, "timeout", 1, 60'000), year));
}

std::string Limits::lack_of(WGPUAdapter adapter) {
  WGPULimits has{};
  wgpuAdapterGetLimits(adapter, &has);
  if (has.maxStorageBuffersPerShaderStage < binding_count) {
    return "it has fewer than " + std::to_string(binding_count) + " storage bindings";
  }
  if (std::min(has.maxComputeInvocationsPerWorkgroup, has.maxComputeWorkgroupSizeX) <
          threads_in_group ||
      has.maxComputeWorkgroupStorageSize < group_memory_bytes) {
    return "it has no groups of " + std::to_string(threads_in_group) + " threads that share " +
           std::to_string(group_memory_bytes) + " bytes";
  }
  return {};
}

WGPULimits Limits::request() const {
  WGPULimits wanted = adapter_limits;
  wanted.maxStorageBuffersPerShaderStage = binding_count;
  wanted.maxStorageBufferBindingSize = static_cast<uint64_t>(binding_bytes);
  wanted.minStorageBufferOffsetAlignment = static_cast<uint32_t>(alignment);
  wanted.maxComputeWorkgroupsPerDimension = static_cast<uint32_t>(most_groups);
  wanted.maxComputeInvocationsPerWorkgroup = threads_in_group;
  wanted.maxComputeWorkgroupStorageSize = group_memory_bytes;
  return wanted;
}

}  // namespace isobit::webgpu
