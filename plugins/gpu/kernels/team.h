/* Threads of a group that work on one sum together. Every function that takes an Exchange holds
 * barriers, so all threads of the group must call it, with the same team shape. */
#ifndef ISOBIT_PLUGINS_GPU_TEAM_H
#define ISOBIT_PLUGINS_GPU_TEAM_H

#include <isobit/arithmetic/exact_sum.h>

#include "plugins/gpu/kernels/device.h"

typedef struct Exchange {
  uint64_t first[GROUP];
  uint64_t second[GROUP];
  int flag;
} Exchange;

typedef struct Team {
  int size;
  int spacing;
  int lane;  /* This thread's place in its team. Results arrive in lane 0. */
  int index; /* The team's place in the group. */
} Team;

ISOBIT_INLINE int log2_of(int64_t power) { return 31 - isobit_leading_zeros32((uint32_t)power); }

ISOBIT_INLINE Team join_team(int64_t size, int64_t spacing) {
  const int row = thread_index() >> log2_of(spacing);
  Team team;
  team.size = (int)size;
  team.spacing = (int)spacing;
  team.lane = row & (team.size - 1);
  team.index = (row >> log2_of(size)) * team.spacing + (thread_index() & (team.spacing - 1));
  return team;
}

ISOBIT_INLINE int teams_per_group(Team team) { return GROUP >> log2_of(team.size); }

ISOBIT_INLINE bool any_in_group(LOCAL Exchange* exchange, bool condition) {
  if (thread_index() == 0) exchange->flag = 0;
  synchronize();
  if (condition) take_ticket(&exchange->flag);
  synchronize();
  const bool any = exchange->flag != 0;
  synchronize();
  return any;
}

/* Gives every thread its team's lane 0's `word`. */
ISOBIT_INLINE uint64_t leaders_word(LOCAL Exchange* exchange, Team team, uint64_t word) {
#if defined(__CUDACC__)
  if (team.size * team.spacing <= 32) {
    return __shfl_sync(~0u, word, thread_index() - team.lane * team.spacing);
  }
#endif
  if (team.lane == 0) exchange->first[team.index] = word;
  synchronize();
  word = exchange->first[team.index];
  synchronize();
  return word;
}

ISOBIT_INLINE bool follow_leader(LOCAL Exchange* exchange, Team team, bool condition) {
  return leaders_word(exchange, team, condition ? 1 : 0) != 0;
}

/* One round of a reduction, for `reach` = size / 2, size / 4, ..., 1. Lanes below `reach` get the
 * values of the lane that far on, and true. A round writes only what no later one does, so one
 * barrier serves; end_rounds must follow the last. */
ISOBIT_INLINE bool pass_down(LOCAL Exchange* exchange, Team team, int reach, uint64_t* first,
                             uint64_t* second) {
#if defined(__CUDACC__)
  if (reach > 0 && reach * team.spacing < 32) {
    *first = __shfl_down_sync(~0u, *first, reach * team.spacing);
    *second = __shfl_down_sync(~0u, *second, reach * team.spacing);
    return team.lane < reach;
  }
#endif
  if (team.lane >= reach && team.lane < 2 * reach) {
    exchange->first[thread_index()] = *first;
    exchange->second[thread_index()] = *second;
  }
  synchronize();
  if (team.lane >= reach) return false;
  *first = exchange->first[thread_index() + reach * team.spacing];
  *second = exchange->second[thread_index() + reach * team.spacing];
  return true;
}

ISOBIT_INLINE void end_rounds(Team team) {
#if defined(__CUDACC__)
  if (team.size * team.spacing <= 32) return;
#endif
  synchronize();
}

/* `tightly` is as in isobit_estimate_add_tightly. */
ISOBIT_INLINE isobit_estimate merge_estimates(LOCAL Exchange* exchange, Team team,
                                              isobit_estimate estimate, bool tightly) {
  ISOBIT_ROLLED for (int reach = team.size / 2; reach > 0; reach /= 2) {
    uint64_t sum = isobit_bits_of_wide(estimate.sum);
    uint64_t error = isobit_bits_of_wide(estimate.error);
    if (pass_down(exchange, team, reach, &sum, &error)) {
      estimate.error = isobit_wide_add(estimate.error, isobit_wide_of_bits(error));
      estimate = tightly ? isobit_estimate_add_tightly(estimate, isobit_wide_of_bits(sum))
                         : isobit_estimate_add(estimate, isobit_wide_of_bits(sum));
    }
  }
  end_rounds(team);
  return estimate;
}

/* Does nothing unless `needed`, which is the same in the whole group. The digits have been carried,
 * and their count is even. */
ISOBIT_INLINE void merge_digits(LOCAL Exchange* exchange, Team team, bool needed, int64_t* digits,
                                int count) {
  const int rounds = log2_of(team.size) + 1;
  ISOBIT_ROLLED for (int step = 0; step < (needed ? count / 2 * rounds : 0); ++step) {
    const int digit = step / rounds * 2;
    uint64_t even = (uint64_t)digits[digit];
    uint64_t odd = (uint64_t)digits[digit + 1];
    /* The last round of each pair of digits has a reach of 0, and serves as end_rounds. */
    if (pass_down(exchange, team, team.size >> (step % rounds + 1), &even, &odd)) {
      digits[digit] += (int64_t)even;
      digits[digit + 1] += (int64_t)odd;
    }
  }
}

ISOBIT_INLINE void merge_exact_sums(LOCAL Exchange* exchange, Team team, isobit_exact_sum* sum,
                                    isobit_long_sum* overflow) {
  ISOBIT_ROLLED for (int reach = team.size / 2; reach > 0; reach /= 2) {
    uint64_t high = isobit_bits_of_wide(sum->high);
    uint64_t low = isobit_bits_of_wide(sum->low);
    if (pass_down(exchange, team, reach, &high, &low)) {
      isobit_exact_add(sum, overflow, isobit_wide_of_bits(high));
      isobit_exact_add(sum, overflow, isobit_wide_of_bits(low));
    }
  }
  const bool spilled = any_in_group(exchange, sum->spilled && team.lane != 0);
  if (spilled) {
    isobit_exact_spill(sum, overflow, isobit_wide_zero());
    isobit_long_carry(overflow);
  }
  merge_digits(exchange, team, spilled, overflow->digits, ISOBIT_LONG_DIGITS);
}

#endif
