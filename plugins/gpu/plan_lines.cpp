// cumsum, and the ops that are made of others.
#include "plugins/common/scan.hpp"
#include "plugins/gpu/planners.hpp"

namespace isobit::gpu {

Plan plan_scan(const plugin::Scan& problem, const Limits& limits, int64_t chunk) {
  const int64_t elements = problem.parameters.lines * problem.parameters.length;
  // A thread takes a segment. More than some thousands of terms repay what each one costs.
  const int64_t threads = std::min(limits.compute_units * 2 * limits.group_size, elements / 256);
  const ScanParameters scan = plugin::cut_scan(problem, chunk > 0 ? elements / chunk : threads);
  Plan plan{.workspace_bytes = plugin::scan_workspace_bytes(scan)};
  const auto add = [&](const char* kernel, int64_t items) {
    plan.add(limits,
             {{"scan", ISOBIT_NO_DTYPE}, kernel, 0, divide_up(items, limits.group_size), scan});
  };
  if (scan.segments > 1) {
    add("sum_segments", scan.lines * (scan.segments - 1));
    add("add_within", plugin::block_items(scan));
    add("add_across", scan.lines * scan.words);
  }
  add("write_segments", scan.lines * scan.segments);
  return plan;
}

Plan plan_sequence(const plugin::Sequence& problem, const Limits& limits, int64_t chunk) {
  Plan plan;
  if (problem.rows && limits.f64 && problem.rows->length <= ROW_SPAN * limits.group_size) {
    const Rows& rows = *problem.rows;
    const TeamShape team = choose_team(rows.length, ROW_SPAN, 1, limits);
    if (rows.is_softmax == 0) plan.slots = {{{0}, {1}, {2}}};
    plan.add(limits, {{"rows", ISOBIT_NO_DTYPE},
                      rows.is_softmax != 0 ? "softmax" : "layer_norm",
                      0,
                      divide_up(rows.count, limits.group_size / team.size),
                      RowsParameters{team, rows}});
    return plan;
  }
  plan.workspace_bytes = problem.scratch_bytes;
  for (const plugin::Stage& stage : problem.stages) {
    plan.add(stage, make_plan(stage.problem, limits, ISOBIT_EXACT, chunk));
  }
  return plan;
}

}  // namespace isobit::gpu
