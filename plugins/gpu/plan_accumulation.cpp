#include "plugins/gpu/plan_accumulation.hpp"

namespace isobit::gpu {

std::optional<plugin::Accumulation> read_accumulation(const plugin::Request& request,
                                                      const Limits& limits) {
  // As many threads as the device holds at once.
  return plugin::read_accumulation(request, limits.compute_units * 512);
}

Plan plan_accumulation(const plugin::Accumulation& problem, const Limits& limits) {
  Plan plan{.workspace_bytes = problem.workspace_bytes, .fault = problem.fault};
  for (const auto& [pass, slots] : problem.passes) {
    plan.slots = slots;
    plan.add(limits, {{"accumulate", ISOBIT_NO_DTYPE},
                      "accumulate",
                      0,
                      plugin::divide_up(pass.items, limits.group_size),
                      pass});
  }
  return plan;
}

}  // namespace isobit::gpu
