// The launch plans of the ops on accumulators.
#pragma once

#include "plugins/common/accumulation_passes.hpp"
#include "plugins/gpu/plan.hpp"

namespace isobit::gpu {

// Nothing if the op is of another kind.
std::optional<plugin::Accumulation> read_accumulation(const plugin::Request& request,
                                                      const Limits& limits);
Plan plan_accumulation(const plugin::Accumulation& problem, const Limits& limits);

}  // namespace isobit::gpu
