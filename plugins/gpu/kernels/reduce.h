/* Reductions and thin products straight from the inputs: an estimate, and an exact redo where that
 * leaves the output undecided. What those are comes first, as in kernels/single_sums.h.
 *
 * A team takes one output. If there are too few outputs to fill the device, their terms are cut
 * into segments, and three kernels follow each other, or two where groups meet. All but the first
 * have little to do unless an output is undecided. */
#ifndef ISOBIT_PLUGINS_GPU_REDUCE_H
#define ISOBIT_PLUGINS_GPU_REDUCE_H

#include "plugins/gpu/kernels/task.h"

/* Lane 0 stores the output if `estimate` decides it and `stores` says so. Returns, in every lane,
 * whether the output is still open. */
ISOBIT_INLINE bool try_to_settle(PARAMETER Sums* sums, Launch launch, Task task,
                                 LOCAL Exchange* exchange, Estimate estimate, bool stores) {
  estimate = merge_team(sums, exchange, task.team, estimate);
  const bool open = task.team.lane == 0 && task.is_real &&
                    !store_if_decided(sums, launch, task, estimate, stores);
  return follow_leader(exchange, task.team, open);
}

KERNEL(reduce_whole, ReduceParameters, 4) {
  GROUP_VARIABLE Exchange exchange;
  PARAMETER ReduceParameters* p = THE_PARAMETERS;
  PARAMETER Sums* sums = &p->sums;
  const Launch launch = THE_LAUNCH;
  const Task task = find_task(p, launch, 1, sums->terms);
  const bool open =
      try_to_settle(sums, launch, task, &exchange, estimate_terms(sums, launch, task), true);
  redo_whole(sums, launch, task, &exchange, open);
}

ISOBIT_INLINE GLOBAL Estimate* estimates_of(PARAMETER ReduceParameters* p, Launch launch,
                                            Task task) {
  return (GLOBAL Estimate*)(launch.workspace + p->estimated.partials) +
         task.output * p->estimated.count;
}

/* This thread's share of the output's estimates, merged. */
ISOBIT_INLINE Estimate own_estimates(PARAMETER ReduceParameters* p, Launch launch, Task task) {
  Estimate estimate = no_terms();
  ISOBIT_ROLLED for (int64_t at = task.team.lane; task.is_real && at < p->estimated.count;
                     at += task.team.size) {
    estimate = merge_two(&p->sums, estimate, estimates_of(p, launch, task)[at]);
  }
  return estimate;
}

ISOBIT_INLINE volatile GLOBAL int64_t* digits_of(PARAMETER ReduceParameters* p, Launch launch,
                                                 Task task, int64_t segment) {
  return (GLOBAL int64_t*)(launch.workspace + p->exact.partials) +
         (task.output * p->exact.count + segment) * LONG_DIGITS;
}

/* Whether the output is open; or where groups meet, how many have redone their segment of it. */
ISOBIT_INLINE GLOBAL uint32_t* pending_of(PARAMETER ReduceParameters* p, Launch launch, Task task) {
  return (GLOBAL uint32_t*)(launch.workspace + p->pending) + task.output;
}

/* Adds up the segments' long sums, and rounds. */
ISOBIT_INLINE void finish_open(PARAMETER ReduceParameters* p, Launch launch, Task task,
                               LOCAL Exchange* exchange, bool open, LongSum* sum) {
  const bool needed = any_in_group(exchange, open);
  if (needed) clear_digits(sum);
  ISOBIT_ROLLED for (int64_t segment = task.team.lane; open && segment < p->exact.count;
                     segment += task.team.size) {
    ISOBIT_ROLLED for (int digit = 0; digit < LONG_DIGITS; ++digit) {
      sum->digits[digit] += digits_of(p, launch, task, segment)[digit];
    }
  }
  if (needed) carry_digits(sum);
  merge_digits(exchange, task.team, needed, sum->digits, LONG_DIGITS);
  if (open && task.team.lane == 0) store_long_sum(&p->sums, launch, task, sum);
}

KERNEL(estimate_segments, ReduceParameters, 4) {
  GROUP_VARIABLE Exchange exchange;
  PARAMETER ReduceParameters* p = THE_PARAMETERS;
  const Launch launch = THE_LAUNCH;
  const Task task = find_task(p, launch, p->estimated.count, p->estimated.terms);
  let_next_kernel_start();
  const Estimate estimate =
      merge_team(&p->sums, &exchange, task.team, estimate_terms(&p->sums, launch, task));
  if (task.team.lane != 0 || !task.is_real) return;
  estimates_of(p, launch, task)[task.segment] = estimate;
  if (task.segment == 0) *pending_of(p, launch, task) = 0;
}

/* Every segment's group merges the estimates in the same order, and so all decide alike. That
 * saves a kernel between deciding and redoing. */
KERNEL(redo_segments, ReduceParameters, 4) {
  GROUP_VARIABLE Exchange exchange;
  PARAMETER ReduceParameters* p = THE_PARAMETERS;
  const Launch launch = THE_LAUNCH;
  const Task task = find_task(p, launch, p->exact.count, p->exact.terms);
  await_earlier_kernels();
  const bool open = try_to_settle(&p->sums, launch, task, &exchange, own_estimates(p, launch, task),
                                  task.segment == 0);
  LongSum sum;
  redo_segment(&p->sums, launch, task, &exchange, open, &sum);
  if (open && task.team.lane == 0) {
    ISOBIT_ROLLED for (int digit = 0; digit < LONG_DIGITS; ++digit) {
      digits_of(p, launch, task, task.segment)[digit] = sum.digits[digit];
    }
  }
#ifdef GROUPS_MEET
  bool is_last = false;
  if (open && task.team.lane == 0) {
    fence_device();
    is_last = count_arrival(pending_of(p, launch, task)) + 1 == p->exact.count;
    fence_device();
  }
  finish_open(p, launch, task, &exchange, follow_leader(&exchange, task.team, is_last), &sum);
#else
  if (open && task.team.lane == 0 && task.segment == 0) *pending_of(p, launch, task) = 1;
#endif
}

#ifndef GROUPS_MEET
KERNEL(finish_segments, ReduceParameters, 4) {
  GROUP_VARIABLE Exchange exchange;
  PARAMETER ReduceParameters* p = THE_PARAMETERS;
  const Launch launch = THE_LAUNCH;
  const Task task = find_task(p, launch, 1, 0);
  LongSum sum;
  finish_open(p, launch, task, &exchange, task.is_real && *pending_of(p, launch, task) != 0, &sum);
}
#endif

#endif
