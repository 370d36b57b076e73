// wgpu-native's C API, with owners for its objects.
#pragma once

#include <webgpu.h>
#include <wgpu.h>

#include <memory>
#include <string>
#include <string_view>

#include "plugins/common/exit.hpp"
#include "plugins/gpu/handle.hpp"

namespace isobit::webgpu {

template <class Raw, void (*release)(Raw)>
void release_unless_exiting(Raw raw) {
  if (!plugin::is_exiting()) release(raw);
}

template <class Raw, void (*release)(Raw)>
using Handle = gpu::Handle<Raw, release_unless_exiting<Raw, release>>;

using BindGroupHandle = Handle<WGPUBindGroup, wgpuBindGroupRelease>;
using BindGroupLayoutHandle = Handle<WGPUBindGroupLayout, wgpuBindGroupLayoutRelease>;
using BufferHandle = Handle<WGPUBuffer, wgpuBufferRelease>;
using CommandsHandle = Handle<WGPUCommandBuffer, wgpuCommandBufferRelease>;
using DeviceHandle = Handle<WGPUDevice, wgpuDeviceRelease>;
using EncoderHandle = Handle<WGPUCommandEncoder, wgpuCommandEncoderRelease>;
using ModuleHandle = Handle<WGPUShaderModule, wgpuShaderModuleRelease>;
using PassHandle = Handle<WGPUComputePassEncoder, wgpuComputePassEncoderRelease>;
using PipelineHandle = Handle<WGPUComputePipeline, wgpuComputePipelineRelease>;
using PipelineLayoutHandle = Handle<WGPUPipelineLayout, wgpuPipelineLayoutRelease>;
using QueueHandle = Handle<WGPUQueue, wgpuQueueRelease>;

// Set by a callback. After a time-out that comes when its caller is long gone, so both own it.
class Signal {
 public:
  [[nodiscard]] bool is_set() const { return *flag_; }
  // For the callback, which passes it to `answer` once.
  [[nodiscard]] void* share() const { return new Flag(flag_); }
  static void answer(void* shared, bool value) {
    const std::unique_ptr<Flag> flag(static_cast<Flag*>(shared));
    **flag = value;
  }

 private:
  using Flag = std::shared_ptr<bool>;
  Flag flag_ = std::make_shared<bool>(false);
};

inline WGPUStringView view_of(std::string_view text) { return {text.data(), text.size()}; }

inline std::string text_of(WGPUStringView view) {
  if (view.data == nullptr) return {};
  return view.length == WGPU_STRLEN ? view.data : std::string(view.data, view.length);
}

}  // namespace isobit::webgpu
