// spmv, trsv, ilu0 and ic0. A product is one level of equations that have no pivots.
#include <bit>

#include "plugins/common/sparse/levels.hpp"
#include "plugins/webgpu/planners.hpp"
#include "plugins/webgpu/schedule.hpp"

namespace isobit::webgpu {
namespace {

using plugin::Recurrence;
using plugin::Sparse;

// `Own` in equations.wgsl.
struct EquationParameters {
  uint32_t first_round;
  uint32_t rounds_per_group;
  uint32_t rounds;
  uint32_t jobs;
  uint32_t keys;
  uint32_t places;
  uint32_t direct_keys;
  uint32_t sides;
  uint32_t sides_per_group;
  uint32_t shift;
  uint32_t threshold;
  uint32_t is_cholesky;
};

// Returns where the list starts.
template <class T>
uint32_t append_to_table(std::vector<uint32_t>& table, const std::vector<T>& list) {
  const size_t start = table.size();
  table.resize(start + list.size() * sizeof(T) / 4);
  if (!list.empty()) std::memcpy(&table[start], list.data(), list.size() * sizeof(T));
  return static_cast<uint32_t>(start);
}

Recurrence equations_of_product(const plugin::Pattern& pattern) {
  Recurrence product{.keys = {pattern.columns.begin(), pattern.columns.end()},
                     .pivots = {{.right_sides = 1}}};
  for (uint32_t row = 0; row < pattern.rows(); ++row) {
    const KeyRange keys{static_cast<uint32_t>(pattern.offsets[row]),
                        static_cast<uint32_t>(pattern.offsets[row + 1])};
    product.equations.push_back({row, PIVOT_NONE, keys});
  }
  return product;
}

std::vector<Job> list_jobs(const Recurrence& recurrence) {
  std::vector<Job> jobs;
  jobs.reserve(recurrence.equations.size());
  for (const auto& [target, pivot, keys] : recurrence.equations) {
    jobs.push_back({target, pivot, keys,
                    recurrence.is_factor() ? recurrence.searched[jobs.size()] : KeyRange{}});
  }
  return jobs;
}

// With its shader and its tensors.
Step start_equations(const plugin::Request& request, const Sparse& problem) {
  const bool is_factor = !problem.extracts.empty();
  const std::string recipe = is_factor ? "FACTOR" : problem.recipe ? "SOLVE" : "PRODUCT";
  Step step{.shader = {"wide single formats accumulator rounding equations",
                       "const RECIPE = " + recipe + ";"}};
  if (is_factor) {
    step.bind_words(output_lane, {Slot::output_at(2)}, problem.extracts[0].entries);
    return step;
  }
  step.bind_words(0, {Sparse::values_input}, problem.pattern.entries());
  step.bind_words(1, {Sparse::vector_input}, element_count(request.inputs()[Sparse::vector_input]));
  step.bind_words(output_lane, {Slot::output}, element_count(request.output()));
  return step;
}

}  // namespace

void plan_equations(Plan& plan, const plugin::Request& request, const Sparse& problem) {
  Recurrence recurrence =
      problem.recipe ? plugin::analyse(problem) : equations_of_product(problem.pattern);
  const Recipe recipe = recurrence.recipe();
  const auto sides = static_cast<uint64_t>(recipe.right_sides);
  const auto sides_per_group =
      static_cast<uint32_t>(std::min<uint64_t>(std::bit_ceil(sides), equation_group));
  const Schedule schedule(
      list_jobs(recurrence),
      problem.recipe ? plugin::find_levels(recurrence) : std::vector<uint32_t>(), sides_per_group);
  EquationParameters own{.rounds = append_to_table(plan.table, schedule.rounds),
                         .jobs = append_to_table(plan.table, schedule.jobs),
                         .keys = append_to_table(plan.table, recurrence.keys),
                         .places = append_to_table(plan.table, recurrence.places),
                         .direct_keys = static_cast<uint32_t>(recipe.direct_keys),
                         .sides = static_cast<uint32_t>(sides),
                         .sides_per_group = sides_per_group,
                         .shift = static_cast<uint32_t>(recipe.shift),
                         .threshold = static_cast<uint32_t>(recipe.threshold),
                         .is_cholesky = recipe.kind == RECURRENCE_CHOLESKY ? 1U : 0U};

  Step step = start_equations(request, problem);
  const bool has_pivots = problem.recipe && !problem.unit_diagonal;
  if (has_pivots || schedule.totals > 0) {
    // The record of a failed pivot, and then the totals.
    const int64_t words = 1 + schedule.totals * recipe.right_sides * sum_words;
    plan.clear(0, words);
    step.bind_words(workspace_binding, {Slot::workspace}, words);
  }
  for (const Dispatch& dispatch : schedule.dispatches) {
    own.first_round = dispatch.first_round;
    own.rounds_per_group = dispatch.rounds_per_group;
    step.set_own(own);
    step.groups = dispatch.groups * divide_up(recipe.right_sides, sides_per_group);
    step.work_per_group = dispatch.trips * 4;
    plan.add(step);
  }
  if (!has_pivots) return;
  const Slot values{recurrence.is_factor() ? Slot::output_at(2) : Sparse::values_input};
  plan.record = Plan::PivotRecord{std::move(recurrence.pivots), values};
}

}  // namespace isobit::webgpu
