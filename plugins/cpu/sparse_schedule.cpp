#include "plugins/cpu/sparse_schedule.hpp"

#include <algorithm>
#include <numeric>

namespace isobit::cpu {
namespace {

struct Chain {
  KeyRange equations;
  uint32_t level;
  int64_t terms;  // An equation counts as one more.
};

// The levels start afresh after so many chains. Short chains would otherwise scatter each level
// over the whole matrix, which costs more than the threads gain. A window must hold enough
// for several tasks, or no level of it could be shared.
size_t window_for(int64_t task_terms) {
  return 16 * static_cast<size_t>(std::clamp<int64_t>(task_terms, 1024, UINT32_MAX));
}

std::vector<Chain> find_chains(const plugin::Recurrence& recurrence, int64_t most_terms) {
  const size_t window = window_for(most_terms);
  std::vector<Chain> chains;
  std::vector<uint32_t> chain_of(recurrence.rows.size());
  uint32_t previous = UINT32_MAX;
  uint32_t equation = 0;
  uint32_t first_level = 0;
  uint32_t end_level = 0;
  for (const auto& [row, end_equation, needs] : recurrence.rows) {
    const auto needed = std::span(recurrence.keys).subspan(needs.begin, needs.end - needs.begin);
    const bool follows =
        !needed.empty() && (needed.back() == previous || needed.front() == previous);
    if (!follows || chains.back().terms >= most_terms) {
      if (chains.size() % window == 0) first_level = end_level;
      chains.push_back({{equation, equation}, first_level, 0});
    }
    Chain& chain = chains.back();
    const auto own = static_cast<uint32_t>(chains.size() - 1);
    for (const uint32_t other : needed) {
      if (chain_of[other] != own)
        chain.level = std::max(chain.level, chains[chain_of[other]].level + 1);
    }
    for (; equation < end_equation; ++equation) {
      const KeyRange keys = recurrence.equations[equation].keys;
      chain.terms += keys.end - keys.begin + 1;
    }
    chain.equations.end = end_equation;
    end_level = std::max(end_level, chain.level + 1);
    chain_of[row] = own;
    previous = row;
  }
  return chains;
}

void add_run(Schedule& schedule, KeyRange run) {
  if (schedule.runs.size() > schedule.first_runs.back() && schedule.runs.back().end == run.begin) {
    schedule.runs.back().end = run.end;
  } else {
    schedule.runs.push_back(run);
  }
}

void add_stage(Schedule& schedule, std::span<const Chain> chains, int64_t task_terms) {
  int64_t terms = 0;
  for (const Chain& chain : chains) {
    add_run(schedule, chain.equations);
    terms += chain.terms;
    if (terms < task_terms && &chain != &chains.back()) continue;
    schedule.first_runs.push_back(schedule.runs.size());
    terms = 0;
  }
  schedule.first_tasks.push_back(schedule.first_runs.size() - 1);
}

}  // namespace

Schedule schedule_levels(const plugin::Recurrence& recurrence, int64_t task_terms) {
  std::vector<Chain> chains = find_chains(recurrence, task_terms);
  std::vector<int64_t> level_terms;
  for (const Chain& chain : chains) {
    if (chain.level == level_terms.size()) level_terms.push_back(0);
    level_terms[chain.level] += chain.terms;
  }
  std::vector<uint32_t> stage_of;
  std::vector<bool> is_shared;
  for (const int64_t terms : level_terms) {
    const bool is_wide = terms >= 3 * task_terms;
    if (is_wide || is_shared.empty() || is_shared.back()) is_shared.push_back(is_wide);
    stage_of.push_back(static_cast<uint32_t>(is_shared.size() - 1));
  }
  // Within a stage they keep their order, in which each comes after all that it needs.
  std::vector<size_t> ends(is_shared.size());
  for (const Chain& chain : chains) ++ends[stage_of[chain.level]];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), size_t{0});
  std::vector<Chain> sorted(chains.size());
  for (const Chain& chain : chains) sorted[ends[stage_of[chain.level]]++] = chain;

  Schedule schedule;
  for (size_t stage = 0, begin = 0; stage < ends.size(); begin = ends[stage++]) {
    add_stage(schedule, std::span(sorted).subspan(begin, ends[stage] - begin),
              is_shared[stage] ? task_terms : INT64_MAX);
  }
  return schedule;
}

Schedule schedule_in_order(const plugin::Recurrence& recurrence) {
  return {{{0, static_cast<uint32_t>(recurrence.equations.size())}}, {0, 1}, {0, 1}};
}

}  // namespace isobit::cpu
