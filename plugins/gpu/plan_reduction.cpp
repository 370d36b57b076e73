#include <isobit/arithmetic/exact_sum.h>

#include <bit>
#include <cstdlib>

#include "plugins/common/fold.h"
#include "plugins/gpu/planners.hpp"

namespace isobit::gpu {
namespace {

// As many as the kernels' registers allow at once.
constexpr int64_t groups_per_unit = 4;
constexpr int64_t least_thread_terms = 16;

Segments cut(int64_t terms, int64_t wanted) {
  // Whole packs keep every segment as aligned as the first.
  const int64_t size = round_up(divide_up(terms, wanted), 64);
  return {.count = divide_up(terms, size), .terms = size};
}

int64_t power_of_two_from(int64_t value) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(value)));
}

// In bytes, for each output.
struct Partials {
  int64_t estimate;  // Of one segment, as is the next.
  int64_t exact;
  int64_t room;  // For those of all segments.
};

Partials partials_of(const Module& module, const Sums& sums, const Limits& limits) {
  // Each output also has a word, and each of the three arrays is padded.
  const int64_t room = (limits.workspace_bytes - int64_t{3} * 256) / sums.outputs - 4;
  if (module.file == "fold") return {sizeof(Tally), sizeof(int64_t) * ISOBIT_FULL_DIGITS, room};
  return {sizeof(isobit_estimate), sizeof(int64_t) * ISOBIT_LONG_DIGITS, room};
}

void add_segments(Plan& plan, const Module& module, ReduceParameters parameters,
                  const Limits& limits) {
  const Sums& sums = parameters.sums;
  const int64_t terms = sums.terms;
  const int64_t blocks = divide_up(sums.outputs, limits.group_size / parameters.team.size);
  const Partials bytes = partials_of(module, sums, limits);
  const int64_t estimates = parameters.estimated.count;
  // Each of these segments reads all the estimates, so there are fewer.
  parameters.exact =
      cut(terms, std::min({divide_up((blocks > 16 ? 16 : 2) * limits.compute_units, blocks),
                           estimates, (bytes.room - estimates * bytes.estimate) / bytes.exact}));
  plugin::Arena workspace;
  parameters.estimated.partials =
      workspace.add<std::byte>(sums.outputs * estimates * bytes.estimate);
  parameters.exact.partials =
      workspace.add<std::byte>(sums.outputs * parameters.exact.count * bytes.exact);
  parameters.pending = workspace.add<uint32_t>(sums.outputs);
  plan.workspace_bytes = workspace.bytes();
  plan.add(limits, {module, "estimate_segments", 0, blocks * estimates, parameters});
  plan.add(limits, {module, "redo_segments", 0, blocks * parameters.exact.count, parameters, true});
  if (!limits.groups_meet) plan.add(limits, {module, "finish_segments", 0, blocks, parameters});
}

}  // namespace

int64_t most_segments(const Module& module, const Sums& sums, const Limits& limits) {
  const Partials bytes = partials_of(module, sums, limits);
  // The exact sums get half the room, and at least one segment.
  return std::max<int64_t>(std::min(bytes.room / 2, bytes.room - bytes.exact) / bytes.estimate, 1);
}

TeamShape choose_team(int64_t terms, int64_t terms_per_thread, int64_t side_by_side,
                      const Limits& limits) {
  const int64_t most = std::max<int64_t>(limits.group_size / power_of_two_from(side_by_side), 1);
  const int64_t size = std::min(power_of_two_from(divide_up(terms, terms_per_thread)), most);
  return {size, side_by_side > 1 ? limits.group_size / size : 1};
}

bool lines_are_closer(const Operand& operand) {
  if (operand.windowed != 0) return true;
  return operand.lines.sizes[0] > 1 &&
         std::abs(operand.lines.strides[0]) < std::abs(operand.terms.strides[0]);
}

void add_direct_sums(Plan& plan, const Module& module, const Sums& sums, bool across,
                     const Limits& limits, int64_t chunk) {
  const int64_t terms = std::max<int64_t>(sums.terms, 1);
  const int64_t resident = limits.compute_units * groups_per_unit;
  // With outputs to spare, longer runs for each thread save merging.
  const int64_t share = sums.outputs * terms / (resident * limits.group_size);
  const int64_t thread_terms =
      module.file == "thin_product" && !across
          ? std::clamp(power_of_two_from(share), least_thread_terms, 16 * least_thread_terms)
          : std::clamp(share / 4, least_thread_terms, 4 * least_thread_terms);
  ReduceParameters parameters{
      .team = choose_team(terms, thread_terms, across ? std::min<int64_t>(sums.outputs, 32) : 1,
                          limits),
      .sums = sums};
  const int64_t teams = limits.group_size / parameters.team.size;
  const int64_t blocks = divide_up(sums.outputs, teams);
  const int64_t wanted =
      chunk > 0 ? std::min(divide_up(terms * teams, chunk), divide_up(8 * resident, blocks))
                : std::min(resident / blocks, terms / (parameters.team.size * least_thread_terms));
  parameters.estimated =
      cut(terms, std::clamp<int64_t>(wanted, 1, most_segments(module, sums, limits)));
  if (parameters.estimated.count == 1)
    return plan.add(limits, {module, "reduce_whole", 0, blocks, parameters});
  add_segments(plan, module, parameters, limits);
}

Plan plan_reduction(const plugin::Reduction& problem, const Limits& limits, int64_t chunk) {
  const Walk single{1, {1}, {0}};
  const Sums sums{.outputs = problem.outputs,
                  .rows = problem.outputs,
                  .columns = 1,
                  .terms = problem.term_count,
                  .folding = {FOLD_SUM, problem.dtype, problem.out_dtype,
                              static_cast<int64_t>(problem.divisor)},
                  .a = {single, problem.starts, problem.terms},
                  .output = {single, problem.output, single}};
  Plan plan;
  add_direct_sums(plan, {"sum", problem.dtype}, sums, lines_are_closer(sums.a), limits, chunk);
  return plan;
}

}  // namespace isobit::gpu
