#include "plugins/webgpu/plan.hpp"

#include <bit>

namespace isobit::webgpu {
namespace {

// Returns the rank, which is at least 1.
uint32_t write_axes(const Box& box, std::array<Parameters::Axis, WALK_AXES>& axes) {
  axes[0] = {.size = 1};
  for (size_t axis = 0; axis < box.axes.size(); ++axis) {
    axes.at(axis).size = static_cast<uint32_t>(box.axes[axis].size);
    std::ranges::transform(box.axes[axis].strides, axes[axis].strides.begin(),
                           [](int64_t stride) { return static_cast<uint32_t>(stride); });
  }
  return static_cast<uint32_t>(std::max<size_t>(box.axes.size(), 1));
}

}  // namespace

bool has_format(Dtype dtype) { return !is_complex(dtype) && describe(dtype).bits >= 8; }

Format Format::of(Dtype dtype) {
  const isobit_dtype_info& info = describe(dtype);
  const int fraction_bits = std::countr_zero(info.one);
  return {.bytes = info.bits / 8,
          .kind = info.type_class,
          .fraction_bits = static_cast<uint32_t>(fraction_bits),
          .bias = static_cast<int32_t>(info.one >> fraction_bits),
          .highest = info.highest,
          .infinity = info.infinity,
          .nan = info.nan};
}

void Step::walk(const Operands& operands, const Box& outputs, const Box& terms) {
  parameters.rank = write_axes(outputs, parameters.axes);
  parameters.count = static_cast<uint32_t>(outputs.count());
  parameters.term_rank = write_axes(terms, parameters.term_axes);
  parameters.terms = static_cast<uint32_t>(terms.count());
  for (size_t lane = 0; lane < operands.size(); ++lane) {
    const int64_t origin = outputs.origin[lane] + terms.origin[lane];
    const int64_t bytes = operands[lane].element_bytes;
    Window& window = windows[lane];
    window = {operands[lane], (outputs.lowest(lane) + terms.lowest(lane) - origin) * bytes,
              (outputs.highest(lane) + terms.highest(lane) + 1 - origin) * bytes};
    window.operand.slot.offset += origin * bytes;
    parameters.starts[lane] = bytes == 0 ? static_cast<uint32_t>(origin) : 0;
  }
}

void Step::bind_words(size_t binding, Slot slot, int64_t words) {
  if (words > 0) windows[binding] = {{slot, 4}, 0, 4 * words};
}

void Plan::add(Step step) {
  for (const Window& window : step.windows) {
    check_reach(window.end - window.begin);
    const Slot slot = window.operand.slot;
    if (slot.buffer == Slot::workspace)
      workspace_bytes = std::max(workspace_bytes, slot.offset + window.end);
  }
  const int64_t most = std::clamp<int64_t>(
      limits.most_work / std::max<int64_t>(step.work_per_group, 1), 1, limits.most_groups);
  for (int64_t left = step.groups; left > 0; left -= step.groups) {
    step.groups = std::min(left, most);
    steps.push_back(step);
    check_piece_count(steps.size());
    step.parameters.first_group += static_cast<uint32_t>(step.groups);
  }
}

void Plan::clear(int64_t first_word, int64_t words) {
  Step step{.shader = {"clear"}, .groups = divide_up(words, 64), .work_per_group = 64};
  step.bind_words(workspace_binding, {Slot::workspace, 4 * first_word}, words);
  step.set_own(static_cast<uint32_t>(words));
  add(std::move(step));
}

void Plan::check_reach(int64_t bytes) const {
  if (bytes <= limits.reach()) return;
  throw Error(ISOBIT_UNSUPPORTED, "it needs " + std::to_string(bytes) +
                                      " bytes in one binding, but the device's bindings reach " +
                                      std::to_string(limits.reach()));
}

Lanes Plan::spans_for(const Operands& operands, int64_t parts) const {
  Lanes spans{};
  std::ranges::transform(operands, spans.begin(), [&](const Operand& operand) {
    const int64_t bytes = operand.element_bytes;
    return bytes == 0 ? INT64_MAX : (limits.reach() / bytes - 1) / parts;
  });
  return spans;
}

int64_t Plan::most_sums() const {
  return std::min<int64_t>(limits.reach(), 32 << 20) / (4 * sum_words);
}

}  // namespace isobit::webgpu
