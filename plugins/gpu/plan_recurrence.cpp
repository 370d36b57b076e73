// Level scheduling for trsv, ilu0 and ic0. Its unit is the equation, so the entries of a long row
// of a factor go side by side wherever they can.
#include <numeric>

#include "plugins/common/sequence_builder.hpp"
#include "plugins/common/sparse/levels.hpp"
#include "plugins/gpu/plan_sparse.hpp"
#include "plugins/gpu/planners.hpp"

namespace isobit::gpu {
namespace {

using plugin::Recurrence;
using plugin::Slot;
using plugin::Sparse;

// Sorts `order` by key(its element), which is below `limit`, and keeps the order of equals.
template <class Key>
void sort_by_counting(std::vector<uint32_t>& order, size_t limit, Key key) {
  std::vector<uint32_t> starts(limit);
  for (const uint32_t index : order) ++starts[key(index)];
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
  std::vector<uint32_t> sorted(order.size());
  for (const uint32_t index : order) sorted[starts[key(index)]++] = index;
  order = std::move(sorted);
}

struct Schedule {
  std::vector<Equation> equations;
  std::vector<KeyRange> searched;
  std::vector<Round> rounds;
  std::vector<Turn> turns;
  std::vector<uint32_t> stage_turns;

  // Gives a stage to the rounds from `first` on, which are one level and keep so many threads busy.
  void end_level(uint32_t first, int64_t threads) {
    // A launch of one group should end within some milliseconds.
    constexpr uint32_t most_rounds = 4096;
    const auto end = static_cast<uint32_t>(rounds.size());
    const bool is_narrow = threads <= SPARSE_TILE || end - first == 1;
    if (is_narrow && !turns.empty() && stage_turns.back() == 1 &&
        end - turns.back().first_round <= most_rounds) {
      turns.back().end_round = end;
      return;
    }
    const uint32_t step = is_narrow ? end - first : 1;
    for (uint32_t round = first; round < end; round += step) {
      turns.push_back({round, round + step, static_cast<uint32_t>(stage_turns.size()),
                       stage_turns.empty() ? 0 : stage_turns.back()});
    }
    stage_turns.push_back((end - first) / step);
  }
};

Schedule schedule_levels(const Recurrence& recurrence, const Limits& limits) {
  const std::vector<uint32_t> levels = plugin::find_levels(recurrence);
  const auto team_of = [&](uint32_t index) {
    const KeyRange keys = recurrence.equations[index].keys;
    // A thread loads four terms at once, but merging a team costs as much as four more.
    const int64_t terms = keys.end - keys.begin;
    return terms <= 8 ? 1 : team_for(terms, 4, limits);
  };
  std::vector<uint32_t> order(levels.size());
  std::iota(order.begin(), order.end(), 0U);
  sort_by_counting(order, SPARSE_TILE + 1, team_of);
  sort_by_counting(order, size_t{std::ranges::max(levels)} + 1,
                   [&](uint32_t index) { return levels[index]; });

  Schedule schedule;
  schedule.equations.reserve(order.size());
  schedule.searched.reserve(recurrence.searched.size());
  const int64_t sides = recurrence.recipe().right_sides;
  uint32_t first_round = 0;
  int64_t threads = 0;
  for (uint32_t at = 0; at < order.size(); ++at) {
    const uint32_t team = team_of(order[at]);
    if (threads == 0 || schedule.rounds.back().team != team ||
        (schedule.rounds.back().count + 1) * sides > SPARSE_TILE / team) {
      schedule.rounds.push_back({at, 0, team});
    }
    ++schedule.rounds.back().count;
    threads += team * sides;
    schedule.equations.push_back(recurrence.equations[order[at]]);
    if (recurrence.is_factor()) schedule.searched.push_back(recurrence.searched[order[at]]);
    if (at + 1 < order.size() && levels[order[at + 1]] == levels[order[at]]) continue;
    schedule.end_level(first_round, threads);
    first_round = static_cast<uint32_t>(schedule.rounds.size());
    threads = 0;
  }
  return schedule;
}

// The turns of each launch, where groups meet. A display's driver kills a launch that takes
// seconds.
std::vector<uint32_t> join_stages(const Schedule& schedule) {
  constexpr int64_t most_rounds = 32768;  // One after another, at some microseconds each.
  std::vector<uint32_t> launches;
  int64_t rounds = 0;
  size_t first = 0;
  for (const uint32_t turns : schedule.stage_turns) {
    const uint32_t own = schedule.turns[first].end_round - schedule.turns[first].first_round;
    if (launches.empty() || rounds + own > most_rounds) {
      launches.push_back(0);
      rounds = 0;
    }
    launches.back() += turns;
    rounds += own;
    first += turns;
  }
  return launches;
}

// Empty for a factor, whose failed target is itself the pivot's place.
std::vector<uint32_t> list_diagonals(const Recurrence& recurrence) {
  if (recurrence.is_factor()) return {};
  std::vector<uint32_t> diagonals(recurrence.equations.size());
  for (const Equation& equation : recurrence.equations) diagonals[equation.target] = equation.pivot;
  return diagonals;
}

// A plan that starts the counters, which come first in its workspace.
Plan plan_counters(const plugin::Request& request, int64_t count, const Limits& limits) {
  plugin::SequenceBuilder sequence(request);
  sequence.fill(sequence.scratch(ISOBIT_U32, std::array{count * COUNTER_SPACING}), UINT32_MAX);
  return plan_sequence(sequence.finish(), limits, 0);
}

}  // namespace

Plan plan_recurrence(plugin::Device& device, const plugin::Request& request, const Sparse& problem,
                     const Limits& limits) {
  Recurrence recurrence = plugin::analyse(problem);
  const Schedule schedule = schedule_levels(recurrence, limits);
  const bool has_pivots = !problem.unit_diagonal;
  const std::vector<uint32_t> diagonals =
      has_pivots ? list_diagonals(recurrence) : std::vector<uint32_t>();
  Tables tables;
  const RecurrenceParameters parameters{
      recurrence.recipe(),           tables.add(schedule.turns),
      tables.add(schedule.rounds),   tables.add(schedule.equations),
      tables.add(schedule.searched), tables.add(recurrence.keys),
      tables.add(recurrence.places), tables.add(diagonals)};
  Plan plan = plan_counters(
      request, COUNTER_OF_STAGES + (limits.groups_meet ? std::ssize(schedule.stage_turns) : 0),
      limits);
  plan.kept_memory = tables.upload(device);
  if (recurrence.is_factor()) {
    add_extracts(plan, problem, limits);
    plan.slots = {
        {{Sparse::values_input}, {Sparse::values_input}, {Plan::kept}, {Slot::output_at(2)}}};
  } else {
    plan.slots = {{{Sparse::values_input}, {Sparse::vector_input}, {Plan::kept}}};
  }
  const Module module{"recurrence", ISOBIT_NO_DTYPE};
  int64_t first = 0;
  for (const uint32_t turns : limits.groups_meet ? join_stages(schedule) : schedule.stage_turns) {
    plan.add(limits, {module, "recurrence", first, turns, parameters});
    first += turns;
  }
  if (has_pivots) {
    plan.add(limits, {module, "keep_failed_pivot", 0, 1, parameters});
    plan.pivots = std::move(recurrence.pivots);
  }
  return plan;
}

}  // namespace isobit::gpu
