// Runs a plan.
#pragma once

#include "plugins/webgpu/pipelines.hpp"
#include "plugins/webgpu/transfers.hpp"

namespace isobit::webgpu {

inline WGPUBuffer buffer_of(isobit_plugin_memory* memory) {
  return reinterpret_cast<WGPUBuffer>(memory);
}

class PlannedKernel final : public plugin::Kernel {
 public:
  PlannedKernel(Context& context, Transfers& transfers, Pipelines& pipelines, Plan plan);

  [[nodiscard]] uint64_t workspace_bytes() const override {
    return static_cast<uint64_t>(plan_.workspace_bytes);
  }
  void launch(const isobit_arguments& arguments) const override;

 private:
  struct Built {
    WGPUComputePipeline general;
    WGPUComputePipeline aligned;
  };

  void update_starts(const isobit_arguments& arguments) const;
  void record_step(WGPUComputePassEncoder pass, size_t index,
                   const isobit_arguments& arguments) const;
  [[nodiscard]] uint32_t read_word(Slot slot, const isobit_arguments& arguments) const;
  void raise_recorded(const isobit_arguments& arguments) const;

  Context& context_;
  Transfers& transfers_;
  Pipelines& pipelines_;
  Plan plan_;
  std::vector<Built> built_;
  BufferHandle table_;
  BufferHandle parameters_;
  // What `parameters_` holds, if `is_uploaded_`. The context's turn guards both.
  mutable std::vector<Parameters> uploaded_;
  mutable bool is_uploaded_ = false;
};

}  // namespace isobit::webgpu
