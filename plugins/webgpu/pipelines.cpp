#include "plugins/webgpu/pipelines.hpp"

#include <sstream>

#include "plugins/gpu/embedded.hpp"

namespace isobit::webgpu {
namespace {

// WGSL has no includes, but takes declarations in any order.
std::string source_of(const Shader& shader, const Limits& limits) {
  std::string source = std::string("@group(0) @binding(0) var<") +
                       (limits.has_uniforms ? "uniform" : "storage") + "> step: Parameters;\n" +
                       shader.definitions + "\n";
  std::istringstream names("step " + std::string(shader.files));
  for (std::string name; names >> name;) source += gpu::embedded_file(name);
  return source;
}

}  // namespace

Pipelines::Pipelines(Context& context)
    : context_(context),
      spare_buffer_(context.create_buffer(vector_bytes, WGPUBufferUsage_Storage)) {
  std::array<WGPUBindGroupLayoutEntry, binding_count> entries{};
  for (uint32_t binding = 0; binding < entries.size(); ++binding) {
    entries[binding] = {.binding = binding,
                        .visibility = WGPUShaderStage_Compute,
                        .buffer = {.type = WGPUBufferBindingType_Storage}};
  }
  entries[0].buffer.type = context.limits().has_uniforms ? WGPUBufferBindingType_Uniform
                                                         : WGPUBufferBindingType_ReadOnlyStorage;
  const WGPUBindGroupLayoutDescriptor group{.entryCount = entries.size(),
                                            .entries = entries.data()};
  bindings_.reset(wgpuDeviceCreateBindGroupLayout(context.device(), &group));
  WGPUBindGroupLayout raw = bindings();
  const WGPUPipelineLayoutDescriptor layout{.bindGroupLayoutCount = 1, .bindGroupLayouts = &raw};
  layout_.reset(wgpuDeviceCreatePipelineLayout(context.device(), &layout));
  context.check("lay out the bindings");
}

WGPUComputePipeline Pipelines::get(const Shader& shader) {
  if (const auto found = built_.find(shader); found != built_.end()) return found->second.get();
  if (plugin::is_exiting()) {
    throw Error(ISOBIT_UNSUPPORTED, "no shader can be built once the process has begun to exit");
  }
  const std::string action =
      "build the shader " + std::string(shader.files.substr(shader.files.rfind(' ') + 1));
  const std::string source = source_of(shader, context_.limits());
  const WGPUShaderSourceWGSL text{.chain = {.sType = WGPUSType_ShaderSourceWGSL},
                                  .code = view_of(source)};
  const WGPUShaderModuleDescriptor described{.nextInChain = &text.chain};
  const ModuleHandle module(wgpuDeviceCreateShaderModule(context_.device(), &described));
  context_.check(action);
  const WGPUComputePipelineDescriptor descriptor{
      .layout = layout_.get(), .compute = {.module = module.get(), .entryPoint = view_of("main")}};
  PipelineHandle pipeline(wgpuDeviceCreateComputePipeline(context_.device(), &descriptor));
  context_.check(action);
  return built_.emplace(shader, std::move(pipeline)).first->second.get();
}

}  // namespace isobit::webgpu
