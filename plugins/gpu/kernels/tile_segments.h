/* What follows kernels/tiles.cl where it cut the terms into segments. Each open output is long, so
 * they are listed, and the whole device shares their terms. */
#ifndef ISOBIT_PLUGINS_GPU_TILE_SEGMENTS_H
#define ISOBIT_PLUGINS_GPU_TILE_SEGMENTS_H

#include "plugins/gpu/kernels/product_parameters.h"
#include "plugins/gpu/kernels/reduce.h"

#if GROUP >= 256 && !defined(ISOBIT_NO_F64)

#define MOST_SHARES 256

ISOBIT_INLINE GLOBAL OpenList* open_list(PARAMETER ReduceParameters* p, Launch launch) {
  return (GLOBAL OpenList*)(launch.workspace + p->pending);
}

ISOBIT_INLINE GLOBAL uint32_t* open_outputs(PARAMETER ReduceParameters* p, Launch launch) {
  return (GLOBAL uint32_t*)(open_list(p, launch) + 1);
}

KERNEL(settle_segments, ListParameters, 4) {
  GROUP_VARIABLE Exchange exchange;
  PARAMETER ReduceParameters* p = &THE_PARAMETERS->reduce;
  const Launch launch = THE_LAUNCH;
  const Task task = find_task(p, launch, 1, 0);
  await_earlier_kernels();
  const Estimate own = own_estimates(p, launch, task);
  if (!isobit_wide_is_finite(own.sum)) lower_to(&open_list(p, launch)->are_finite, 0);
  if (try_to_settle(&p->sums, launch, task, &exchange, own, true) && task.team.lane == 0)
    open_outputs(p, launch)[count_arrival(&open_list(p, launch)->length)] = (uint32_t)task.output;
}

/* The outputs to redo. The workspace keeps their number under 2^31. */
typedef struct Work {
  int count;
  bool is_all; /* Neighbours are quicker to read than a list that holds many. */
  int width;
  int blocks;
  int shares; /* Of each one's terms. */
} Work;

ISOBIT_INLINE Work find_work(PARAMETER ListParameters* p, Launch launch) {
  PARAMETER Sums* sums = &p->reduce.sums;
  const int open = (int)open_list(&p->reduce, launch)->length;
  Work work;
  work.width = open > 8 ? (int)p->width : 1;
  work.is_all =
      work.width > 1 && open > sums->outputs / 4 && open_list(&p->reduce, launch)->are_finite != 0;
  work.count = work.is_all ? (int)sums->outputs : open;
  work.blocks = (work.count + work.width - 1) / work.width;
  const int fitting = isobit_min((int)p->groups / isobit_max(work.blocks, 1),
                                 (int)p->reduce.exact.count / isobit_max(work.count, 1));
  const int wanted = isobit_min((int)(sums->terms / (4 * GROUP)) * work.width, MOST_SHARES);
  work.shares = isobit_max(isobit_min(fitting, wanted), 1);
  return work;
}

ISOBIT_INLINE Task listed_task(PARAMETER ReduceParameters* p, Launch launch, Work work, Team team,
                               int entry, int share) {
  const int64_t output = entry >= work.count ? p->sums.outputs
                         : work.is_all       ? entry
                                             : open_outputs(p, launch)[entry];
  return task_of(&p->sums, launch, team, output, share,
                 quotient_of(p->sums.terms + work.shares - 1, work.shares));
}

ISOBIT_INLINE GLOBAL int64_t* share_digits(PARAMETER ReduceParameters* p, Launch launch, Work work,
                                           int entry, int share) {
  return (GLOBAL int64_t*)(launch.workspace + p->exact.partials) +
         (entry * work.shares + share) * LONG_DIGITS;
}

/* All groups run at once, and those that take the same terms share the cache. */
KERNEL(redo_listed, ListParameters, 4) {
  GROUP_VARIABLE Exchange exchange;
  PARAMETER ReduceParameters* p = &THE_PARAMETERS->reduce;
  const Launch launch = THE_LAUNCH;
  await_earlier_kernels();
  const Work work = find_work(THE_PARAMETERS, launch);
  const Team team = join_team(GROUP / work.width, work.width);
  ISOBIT_ROLLED for (int item = (int)launch.group; item < work.blocks * work.shares;
                     item += (int)THE_PARAMETERS->groups) {
    const int share = item / work.blocks;
    const int entry = item % work.blocks * work.width + team.index;
    const Task task = listed_task(p, launch, work, team, entry, share);
    LongSum sum;
    redo_segment(&p->sums, launch, task, &exchange, task.is_real, &sum);
    const bool leads = task.is_real && team.lane == 0;
    if (leads && work.shares == 1) store_long_sum(&p->sums, launch, task, &sum);
    ISOBIT_ROLLED for (int digit = 0; leads && work.shares > 1 && digit < LONG_DIGITS; ++digit)
        share_digits(p, launch, work, entry, share)[digit] = sum.digits[digit];
    synchronize();
  }
}

/* 32 threads take an output, and each adds up one digit of its shares. */
KERNEL(finish_listed, ListParameters, 4) {
  GROUP_VARIABLE int64_t digits[GROUP];
  PARAMETER ReduceParameters* p = &THE_PARAMETERS->reduce;
  const Launch launch = THE_LAUNCH;
  await_earlier_kernels();
  const Work work = find_work(THE_PARAMETERS, launch);
  const Team team = join_team(32, 1);
  const int entry = (int)launch.group * teams_per_group(team) + team.index;
  const bool is_real = entry < work.count && work.shares > 1;
  const int shares = is_real && team.lane < LONG_DIGITS ? work.shares : 0;
  int64_t total = 0;
  ISOBIT_ROLLED for (int first = 0; first < shares; first += 16) {
    ISOBIT_UNROLLED for (int share = first; share < first + 16; ++share) {
      total += share < shares ? share_digits(p, launch, work, entry, share)[team.lane] : 0;
    }
  }
  digits[thread_index()] = total;
  synchronize();
  if (team.lane != 0 || !is_real) return;
  LongSum sum;
  ISOBIT_ROLLED for (int at = 0; at < LONG_DIGITS; ++at) sum.digits[at] =
      digits[thread_index() + at];
  carry_digits(&sum);
  store_long_sum(&p->sums, launch, listed_task(p, launch, work, team, entry, 0), &sum);
}

#endif

#endif
