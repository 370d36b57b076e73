/* Merging the tallies of a team. */
#ifndef ISOBIT_PLUGINS_GPU_TALLIES_H
#define ISOBIT_PLUGINS_GPU_TALLIES_H

#include "plugins/common/fold.h"
#include "plugins/gpu/kernels/team.h"

/* A round passes two words, so the third ones follow in rounds of their own. The last round of each
 * kind has a reach of 0, and serves as end_rounds. */
ISOBIT_INLINE Tally merge_team_tallies(LOCAL Exchange* exchange, Team team, int rule, Tally tally) {
#ifdef __CUDACC__
  if (team.size * team.spacing <= 32) {
    ISOBIT_ROLLED for (int reach = team.size * team.spacing / 2; reach >= team.spacing;
                       reach /= 2) {
      const Tally other = {__shfl_down_sync(~0u, tally.first, reach),
                           __shfl_down_sync(~0u, tally.second, reach),
                           __shfl_down_sync(~0u, tally.third, reach)};
      tally = merge_tallies(rule, tally, other);
    }
    return tally;
  }
#endif
  const int rounds = log2_of(team.size) + 1;
  ISOBIT_ROLLED for (int step = 0; step < (rule == FOLD_SUM ? 2 : 1) * rounds; ++step) {
    const bool is_third = step >= rounds;
    uint64_t first = is_third ? tally.third : tally.first;
    uint64_t second = tally.second;
    if (pass_down(exchange, team, team.size >> (step + 1 - (is_third ? rounds : 0)), &first,
                  &second)) {
      const Tally other = {is_third ? 0 : first, is_third ? 0 : second, is_third ? first : 0};
      tally = merge_tallies(rule, tally, other);
    }
  }
  return tally;
}

#endif
