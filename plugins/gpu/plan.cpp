#include "plugins/gpu/planners.hpp"

namespace isobit::gpu {

void Plan::add(const Limits& limits, Step step) {
  for (int64_t left = step.groups; left > 0; left -= step.groups) {
    step.groups = std::min(left, limits.most_groups);
    steps.push_back(step);
    step.first_group += step.groups;
  }
}

Bindings Plan::bind(const isobit_arguments& arguments) const {
  return {arguments.inputs[inputs[0]], arguments.inputs[inputs[1]], arguments.inputs[inputs[2]],
          arguments.outputs[0], workspace_bytes > 0 ? arguments.workspace : arguments.outputs[0]};
}

Plan make_plan(const plugin::Problem& problem, const Limits& limits, isobit_mode mode,
               int64_t chunk) {
  if (const auto* product = std::get_if<plugin::Product>(&problem)) {
    // The bound of fast mode allows for underflow, but not for flushing.
    return plan_product(*product, limits, mode == ISOBIT_FAST && limits.subnormals, chunk);
  }
  if (const auto* reduction = std::get_if<plugin::Reduction>(&problem)) {
    return plan_reduction(*reduction, limits, chunk);
  }
  return plan_elementwise(std::get<plugin::Elementwise>(problem), limits);
}

}  // namespace isobit::gpu
