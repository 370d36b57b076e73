// The ops on accumulators, as passes whose items are independent.
#pragma once

#include <array>

#include "plugins/common/accumulation_parameters.h"
#include "plugins/common/problems.hpp"

namespace isobit::plugin {

struct AccumulationPass {
  AccumulationParameters parameters;
  std::array<Slot, 4> slots{{{0}, {0}, {0}, {}}};  // Of a, b, c and the output.
};

// The passes run in order. The record of a fault starts the workspace.
struct Accumulation {
  std::vector<AccumulationPass> passes;
  uint64_t workspace_bytes = 0;
  std::optional<Fault> fault;
};

// Nothing if the op is of another kind. Long sums are cut until there are about `wanted_items`.
std::optional<Accumulation> read_accumulation(const Request& request, int64_t wanted_items);

}  // namespace isobit::plugin
