// The shaders, each built on first use. All have the same bindings.
#pragma once

#include <map>

#include "plugins/webgpu/context.hpp"
#include "plugins/webgpu/plan.hpp"

namespace isobit::webgpu {

// The caller holds the context's turn.
class Pipelines {
 public:
  explicit Pipelines(Context& context);

  // It lives as long as this object.
  WGPUComputePipeline get(const Shader& shader);
  [[nodiscard]] WGPUBindGroupLayout bindings() const { return bindings_.get(); }
  // For the bindings that a step does not use.
  [[nodiscard]] WGPUBuffer spare_buffer() const { return spare_buffer_.get(); }

 private:
  Context& context_;
  BindGroupLayoutHandle bindings_;
  PipelineLayoutHandle layout_;
  BufferHandle spare_buffer_;
  std::map<Shader, PipelineHandle> built_;
};

}  // namespace isobit::webgpu
