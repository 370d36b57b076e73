#include "plugins/webgpu/kernel.hpp"

#include <utility>

namespace isobit::webgpu {
namespace {

constexpr size_t most_steps_per_submission = 256;

// A binding starts where the alignment allows, and the shader is told how far in its operand is.
struct BoundWindow {
  WGPUBuffer buffer;
  uint64_t offset;
  uint64_t bytes;
  uint32_t start;
};

BoundWindow bind_window(const Window& window, const isobit_arguments& arguments,
                        int64_t alignment) {
  const isobit_binding binding = window.operand.slot.bind(arguments);
  const auto first = static_cast<int64_t>(binding.offset);
  const int64_t begin = (first + window.begin) & -alignment;
  return {buffer_of(binding.memory), static_cast<uint64_t>(begin),
          static_cast<uint64_t>(round_up(first + window.end, vector_bytes) - begin),
          static_cast<uint32_t>((first - begin) / window.operand.element_bytes)};
}

bool is_aligned(const Parameters& parameters) {
  for (size_t lane = 0; lane <= output_lane; ++lane) {
    if (parameters.axes[0].strides[lane] != 0 && parameters.starts[lane] % 4 != 0) return false;
  }
  return true;
}

}  // namespace

PlannedKernel::PlannedKernel(Context& context, Transfers& transfers, Pipelines& pipelines,
                             Plan plan)
    : context_(context), transfers_(transfers), pipelines_(pipelines), plan_(std::move(plan)) {
  const auto turn = context.take_turn();
  for (const Step& step : plan_.steps) {
    built_.push_back({pipelines.get(step.shader),
                      step.aligned_shader ? pipelines.get(*step.aligned_shader) : nullptr});
    uploaded_.push_back(step.parameters);
  }
  parameters_ = context.create_buffer(
      std::span(uploaded_).size_bytes(),
      WGPUBufferUsage_Uniform | WGPUBufferUsage_Storage | WGPUBufferUsage_CopyDst);
  if (plan_.table.empty()) return;
  const std::vector<uint32_t> table = std::move(plan_.table);
  table_ = context.create_buffer(std::span(table).size_bytes(),
                                 WGPUBufferUsage_Storage | WGPUBufferUsage_CopyDst);
  transfers.write(table_.get(), 0, std::as_bytes(std::span(table)));
}

void PlannedKernel::launch(const isobit_arguments& arguments) const {
  const auto turn = context_.take_turn();
  update_starts(arguments);
  const auto work_of = [&](size_t index) {
    return plan_.steps[index].groups * plan_.steps[index].work_per_group;
  };
  for (size_t next = 0; next < plan_.steps.size();) {
    EncoderHandle encoder = context_.start_commands();
    const size_t end = std::min(next + most_steps_per_submission, plan_.steps.size());
    {
      const PassHandle pass(wgpuCommandEncoderBeginComputePass(encoder.get(), nullptr));
      int64_t work = 0;
      do {
        work += work_of(next);
        record_step(pass.get(), next++, arguments);
      } while (next < end && work + work_of(next) <= plan_.limits.most_work);
      wgpuComputePassEncoderEnd(pass.get());
    }
    context_.submit(std::move(encoder));
    context_.wait();
  }
  raise_recorded(arguments);
}

// Tensors mostly lie as those of the launch before did, and then nothing is uploaded.
void PlannedKernel::update_starts(const isobit_arguments& arguments) const {
  for (size_t index = 0; index < plan_.steps.size(); ++index) {
    const Step& step = plan_.steps[index];
    for (size_t binding = 0; binding < step.windows.size(); ++binding) {
      if (step.windows[binding].operand.element_bytes == 0) continue;
      const uint32_t start =
          bind_window(step.windows[binding], arguments, plan_.limits.alignment).start;
      if (std::exchange(uploaded_[index].starts[binding], start) != start) is_uploaded_ = false;
    }
  }
  if (!is_uploaded_) transfers_.write(parameters_.get(), 0, std::as_bytes(std::span(uploaded_)));
  is_uploaded_ = true;
}

void PlannedKernel::record_step(WGPUComputePassEncoder pass, size_t index,
                                const isobit_arguments& arguments) const {
  const Step& step = plan_.steps[index];
  std::array<WGPUBindGroupEntry, binding_count> entries{};
  entries[0] = {.buffer = parameters_.get(),
                .offset = index * sizeof(Parameters),
                .size = sizeof(Parameters)};
  for (uint32_t binding = 0; binding + 1 < binding_count; ++binding) {
    WGPUBindGroupEntry& entry = entries[binding + 1];
    entry = {.binding = binding + 1, .buffer = pipelines_.spare_buffer(), .size = WGPU_WHOLE_SIZE};
    if (binding == step.windows.size()) {
      if (table_) entry.buffer = table_.get();
    } else if (step.windows[binding].operand.element_bytes != 0) {
      const BoundWindow bound =
          bind_window(step.windows[binding], arguments, plan_.limits.alignment);
      entry.buffer = bound.buffer;
      entry.offset = bound.offset;
      entry.size = bound.bytes;
    }
  }
  const WGPUBindGroupDescriptor descriptor{
      .layout = pipelines_.bindings(), .entryCount = entries.size(), .entries = entries.data()};
  const BindGroupHandle group(wgpuDeviceCreateBindGroup(context_.device(), &descriptor));
  const auto [general, aligned] = built_[index];
  wgpuComputePassEncoderSetPipeline(
      pass, aligned != nullptr && is_aligned(uploaded_[index]) ? aligned : general);
  wgpuComputePassEncoderSetBindGroup(pass, 0, group.get(), 0, nullptr);
  wgpuComputePassEncoderDispatchWorkgroups(pass, static_cast<uint32_t>(step.groups), 1, 1);
}

uint32_t PlannedKernel::read_word(Slot slot, const isobit_arguments& arguments) const {
  const isobit_binding binding = slot.bind(arguments);
  uint32_t word = 0;
  transfers_.read(buffer_of(binding.memory), binding.offset,
                  std::as_writable_bytes(std::span(&word, 1)));
  return word;
}

void PlannedKernel::raise_recorded(const isobit_arguments& arguments) const {
  if (const auto* fault = std::get_if<plugin::Fault>(&plan_.record))
    fault->raise(std::array{read_word({Slot::workspace, fault->offset}, arguments)});
  const auto* record = std::get_if<Plan::PivotRecord>(&plan_.record);
  if (record == nullptr) return;
  const uint32_t target = ~read_word({Slot::workspace}, arguments);
  if (target == plugin::Pivots::no_failure) return;
  const plugin::Pivots& pivots = record->pivots;
  const size_t row = pivots.row_of(target);
  const Slot pivot{record->values.buffer, 4 * int64_t{pivots.places[row]}};
  throw pivots.error(target, pivots.absent[row] ? 0 : read_word(pivot, arguments));
}

}  // namespace isobit::webgpu
