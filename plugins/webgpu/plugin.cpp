// The WebGPU plugin: WGSL that computes in integers, on every Vulkan adapter of wgpu-native.
#include "plugins/webgpu/discovery.hpp"
#include "plugins/webgpu/driver_guard.hpp"
#include "plugins/webgpu/kernel.hpp"
#include "plugins/webgpu/planners.hpp"

namespace isobit::webgpu {
namespace {

class Device final : public plugin::Device {
 public:
  Device(WGPUAdapter adapter, const Limits& limits)
      : context_(adapter, limits), transfers_(context_), pipelines_(context_) {}

  isobit_plugin_memory* allocate(uint64_t bytes) override {
    const auto turn = context_.take_turn();
    BufferHandle buffer = context_.create_buffer(
        bytes, WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst);
    return reinterpret_cast<isobit_plugin_memory*>(buffer.release());
  }

  void release(isobit_plugin_memory* memory) noexcept override {
    const BufferHandle owner(buffer_of(memory));
  }

  void write(isobit_binding target, std::span<const std::byte> source) override {
    const auto turn = context_.take_turn();
    transfers_.write(buffer_of(target.memory), target.offset, source);
  }

  void read(isobit_binding source, std::span<std::byte> target) override {
    const auto turn = context_.take_turn();
    transfers_.read(buffer_of(source.memory), source.offset, target);
  }

  std::unique_ptr<plugin::Kernel> prepare(const plugin::Request& request) override {
    return std::make_unique<PlannedKernel>(context_, transfers_, pipelines_,
                                           make_plan(request, context_.limits()));
  }

 private:
  Context context_;
  Transfers transfers_;
  Pipelines pipelines_;
};

struct Backend {
  static constexpr const char* name = "webgpu";
  static constexpr const char* version = ISOBIT_VERSION;

  static std::vector<plugin::DeviceInfo> describe() { return discover().describe(); }

  static std::unique_ptr<plugin::Device> open(const isobit_host& host, uint32_t index,
                                              const Options& options) {
    const auto& [adapter, info] = discover().devices.at(index);
    if (!is_driver_guarded()) {
      host.log(ISOBIT_LOG_WARNING,
               "webgpu: with this build of wgpu-native, a lost device ends the process");
    }
    return std::make_unique<Device>(adapter, Limits(adapter, info.type == "cpu", options));
  }
};

}  // namespace
}  // namespace isobit::webgpu

const isobit_plugin* isobit_plugin_entry(const isobit_host* host) {
  return isobit::plugin::table<isobit::webgpu::Backend>(host);
}
