// The parts that make_plan is built from.
#pragma once

#include "plugins/gpu/plan.hpp"

namespace isobit::gpu {

using plugin::divide_up;
using plugin::round_up;

Plan plan_elementwise(const plugin::Elementwise& problem, const Limits& limits);
Plan plan_reduction(const plugin::Reduction& problem, const Limits& limits, int64_t chunk);
Plan plan_product(const plugin::Product& problem, const Limits& limits, bool fast, int64_t chunk,
                  const isobit_binding* constants);
Plan plan_fold(const plugin::Fold& problem, const Limits& limits, int64_t chunk,
               const isobit_binding* constants);
Plan plan_scan(const plugin::Scan& problem, const Limits& limits, int64_t chunk);
Plan plan_sequence(const plugin::Sequence& problem, const Limits& limits, int64_t chunk);

// The steps of kernels/reduce.h. `across` puts neighbouring threads on neighbouring outputs.
void add_direct_sums(Plan& plan, const Module& module, const Sums& sums, bool across,
                     const Limits& limits, int64_t chunk);

// Into how many segments the workspace allows each output's terms to be cut; at least 1.
int64_t most_segments(const Module& module, const Sums& sums, const Limits& limits);

// A team that leaves each thread about `terms_per_thread`, with at least `side_by_side` teams whose
// threads alternate.
TeamShape choose_team(int64_t terms, int64_t terms_per_thread, int64_t side_by_side,
                      const Limits& limits);

// Whether neighbouring lines lie closer together in memory than a line's neighbouring terms.
bool lines_are_closer(const Operand& operand);

}  // namespace isobit::gpu
