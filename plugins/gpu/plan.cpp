#include <cmath>

#include "plugins/gpu/planners.hpp"

namespace isobit::gpu {

void Plan::add(const Limits& limits, Step step) {
  step.slots = slots;
  for (int64_t left = step.groups; left > 0; left -= step.groups) {
    step.groups = std::min(left, limits.most_groups);
    steps.push_back(step);
    step.first_group += step.groups;
  }
}

void Plan::add(const plugin::Stage& stage, Plan own) {
  const auto start = static_cast<int64_t>(workspace_bytes);
  for (Step& step : own.steps) {
    step.workspace += start;
    for (plugin::Slot& slot : step.slots) {
      const plugin::Slot base = slot.buffer == plugin::Slot::output ? stage.output
                                : slot.buffer == plugin::Slot::workspace
                                    ? plugin::Slot{plugin::Slot::workspace, start}
                                    : stage.inputs.at(slot.buffer);
      slot = {base.buffer, base.offset + slot.offset};
    }
    steps.push_back(std::move(step));
  }
  // No sequence has two stages that can fail.
  if (own.fault) {
    fault = std::move(own.fault);
    fault->offset += start;
  }
  workspace_bytes += round_up(static_cast<int64_t>(own.workspace_bytes), 256);
}

int64_t Plan::local_bytes(Build build) const {
  if (tile_bytes > 0) return tile_bytes;
  // An exchange, or what the largest kernel has in its place; and single variables.
  int64_t most = build.group_size * 16;
  const int64_t side = std::lround(std::sqrt(build.group_size));
  if (std::ranges::count(steps, "redo", &Step::kernel) > 0) {
    most = 2 * build.group_size +
           std::max(18 * 8 * build.group_size, build.f64 ? 1344 * side + 256 : 0);
  }
  if (std::ranges::any_of(steps, [](const Step& step) { return step.module.file == "tiles"; })) {
    most = std::max<int64_t>(most, 40 << 10);
  }
  if (std::ranges::count(steps, "multiply", &Step::kernel) > 0) {
    const int64_t lines = 2 * side * (build.f64 ? MULTIPLY_SPAN : FIXED_MULTIPLY_SPAN);
    most = std::max<int64_t>(most, 2 * MULTIPLY_TERMS * (lines * 8 + 16));
  }
  return most + 64;
}

Bindings Plan::bind(const Step& step, const isobit_arguments& arguments) const {
  Bindings bindings;
  std::ranges::transform(step.slots, bindings.begin(), [&](plugin::Slot slot) {
    return slot.buffer == kept ? isobit_binding{kept_memory.get(), 0} : slot.bind(arguments);
  });
  if (tables) bindings[2] = {tables.get(), 0};
  bindings.back() = workspace_bytes > 0 ? arguments.workspace : arguments.outputs[0];
  if (workspace_bytes > 0) bindings.back().offset += static_cast<uint64_t>(step.workspace);
  return bindings;
}

Plan make_plan(const plugin::Problem& problem, const Limits& limits, isobit_mode mode,
               int64_t chunk, const isobit_binding* constants) {
  if (const auto* product = std::get_if<plugin::Product>(&problem)) {
    // The bound of fast mode allows for underflow, but not for flushing.
    return plan_product(*product, limits, mode == ISOBIT_FAST && limits.subnormals, chunk,
                        constants);
  }
  if (const auto* reduction = std::get_if<plugin::Reduction>(&problem)) {
    return plan_reduction(*reduction, limits, chunk);
  }
  if (const auto* fold = std::get_if<plugin::Fold>(&problem))
    return plan_fold(*fold, limits, chunk, constants);
  if (const auto* scan = std::get_if<plugin::Scan>(&problem))
    return plan_scan(*scan, limits, chunk);
  if (const auto* sequence = std::get_if<plugin::Sequence>(&problem)) {
    return plan_sequence(*sequence, limits, chunk);
  }
  return plan_elementwise(std::get<plugin::Elementwise>(problem), limits);
}

}  // namespace isobit::gpu
