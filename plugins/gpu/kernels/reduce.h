/* Sums straight from the inputs: an estimate with a running error bound, and an exact redo where
 * that leaves the rounding undecided (docs/numerics.md). PRODUCT says whether a term is an element
 * of a, or the product of one of a and one of b.
 *
 * A team takes one output. If there are too few outputs to fill the device, their terms are cut
 * into segments, and three kernels follow each other, or two where groups meet. All but the first
 * have little to do unless an output is undecided. */
#ifndef ISOBIT_PLUGINS_GPU_REDUCE_H
#define ISOBIT_PLUGINS_GPU_REDUCE_H

#include <isobit/arithmetic/fixed.h>

#include "plugins/gpu/kernels/operands.h"
#include "plugins/gpu/kernels/team.h"

/* Loads that a thread keeps in flight. */
#define IN_FLIGHT 4
#define PER_PACK (TYPE == ISOBIT_F32 ? 4 : 8)
#define MOST_AT_ONCE (IN_FLIGHT * PER_PACK)

typedef struct Task {
  Team team;
  int64_t output;
  int64_t segment;
  bool is_real; /* The last group may have teams to spare. */
  Place place;
  Line a;
  Line b;
  int64_t begin; /* Of the segment's terms. */
  int64_t end;
} Task;

ISOBIT_INLINE Task find_task(PARAMETER ReduceParameters* p, Launch launch, int64_t segments,
                             int64_t segment_terms) {
  PARAMETER Sums* sums = &p->sums;
  const int64_t block = quotient_of(launch.group, segments);
  Task task;
  task.team = join_team(p->team.size, p->team.spacing);
  task.output = block * teams_per_group(task.team) + task.team.index;
  task.segment = launch.group - block * segments;
  task.is_real = task.output < sums->outputs;
  const Place row_alone = {0, task.output, 0};
  task.place = PRODUCT ? place_of(task.output, sums->rows, sums->columns) : row_alone;
  task.a = find_line(sums, &sums->a, launch.a, task.place.batch, task.place.row);
  task.b =
      PRODUCT ? find_line(sums, &sums->b, launch.b, task.place.batch, task.place.column) : task.a;
  task.begin = task.segment * segment_terms;
  task.end = task.begin + segment_terms < sums->terms ? task.begin + segment_terms : sums->terms;
  if (!task.is_real) task.end = task.begin;
  return task;
}

ISOBIT_INLINE isobit_wide term_of(uint32_t a, uint32_t b) {
  return PRODUCT ? isobit_wide_mul(isobit_widen(TYPE, a), isobit_widen(TYPE, b))
                 : isobit_widen(TYPE, a);
}

ISOBIT_INLINE isobit_wide term_at(PARAMETER Sums* sums, Task task, int64_t at) {
  return term_of(load_term(sums, &sums->a, task.a, at),
                 PRODUCT ? load_term(sums, &sums->b, task.b, at) : 0);
}

/* `count` is a constant, at most MOST_AT_ONCE. */
ISOBIT_INLINE isobit_estimate add_terms(isobit_estimate estimate, const uint32_t* a,
                                        const uint32_t* b, int count) {
#ifdef ISOBIT_NO_F64
  uint32_t terms[MOST_AT_ONCE];
  uint32_t factors[MOST_AT_ONCE];
  ISOBIT_UNROLLED for (int at = 0; at < count; ++at) {
    terms[at] = isobit_single_bits(TYPE, a[at]);
    factors[at] = PRODUCT ? isobit_single_bits(TYPE, b[at]) : isobit_bits_of_f32(1);
  }
  return isobit_estimate_add_block(estimate, terms, factors, count);
#else
  ISOBIT_UNROLLED for (int at = 0; at < count; ++at) {
    estimate = isobit_estimate_add(estimate, term_of(a[at], b[at]));
  }
  return estimate;
#endif
}

ISOBIT_INLINE bool adds_bias(PARAMETER Sums* sums, Task task) {
  return PRODUCT && has_bias(sums) && task.is_real && task.segment == 0 && task.team.lane == 0;
}

/* Adds whole packs of dense terms, with those before the first pack. Returns where it stopped. */
ISOBIT_INLINE int64_t estimate_packs(Task task, isobit_estimate* estimate) {
  const int bytes = bytes_of(TYPE);
  const int64_t size = task.team.size;
  const int64_t aligned =
      task.begin + bytes_to_alignment(task.a.start + task.begin * bytes) / bytes;
  if (task.end <= aligned) return task.begin;
  ISOBIT_ROLLED for (int64_t at = task.begin + task.team.lane; at < aligned; at += size) {
    *estimate =
        isobit_estimate_add(*estimate, term_of((uint32_t)load_element(bytes, task.a.start, at), 0));
  }
  GLOBAL const uint8_t* start = task.a.start + aligned * bytes;
  const int64_t count = (task.end - aligned) / PER_PACK;
  ISOBIT_ROLLED for (int64_t at = task.team.lane; at < count; at += IN_FLIGHT * size) {
    Pack packs[IN_FLIGHT];
    ISOBIT_UNROLLED for (int step = 0; step < IN_FLIGHT; ++step) {
      packs[step] =
          at + step * size < count ? load_pack(16, start, at + step * size) : empty_pack();
    }
    uint32_t terms[MOST_AT_ONCE];
    ISOBIT_UNROLLED for (int term = 0; term < MOST_AT_ONCE; ++term) {
      terms[term] = (uint32_t)element_of(bytes, &packs[term / PER_PACK], term % PER_PACK);
    }
    *estimate = add_terms(*estimate, terms, terms, MOST_AT_ONCE);
  }
  return aligned + count * PER_PACK;
}

ISOBIT_INLINE isobit_estimate estimate_terms(PARAMETER Sums* sums, Launch launch, Task task) {
  isobit_estimate estimate = isobit_estimate_of(
      adds_bias(sums, task) ? load_bias(sums, launch, task.place) : isobit_wide_zero());
  const int64_t size = task.team.size;
  const bool even = is_even(&sums->a) && (!PRODUCT || is_even(&sums->b));
  const bool packs = !PRODUCT && even && sums->a.terms.strides[0] == 1;
  int64_t at = (packs ? estimate_packs(task, &estimate) : task.begin) + task.team.lane;
  ISOBIT_ROLLED for (; even && at + (2 * IN_FLIGHT - 1) * size < task.end;
                     at += size * 2 * IN_FLIGHT) {
    uint32_t a[2 * IN_FLIGHT];
    uint32_t b[2 * IN_FLIGHT];
    ISOBIT_UNROLLED for (int step = 0; step < 2 * IN_FLIGHT; ++step) {
      a[step] = load_even(&sums->a, task.a, at + step * size);
      b[step] = PRODUCT ? load_even(&sums->b, task.b, at + step * size) : 0;
    }
    estimate = add_terms(estimate, a, b, 2 * IN_FLIGHT);
  }
  ISOBIT_ROLLED for (; at < task.end; at += size) estimate =
      isobit_estimate_add(estimate, term_at(sums, task, at));
  return estimate;
}

/* Lane 0 stores the output if `estimate` decides it and `stores` says so. Returns, in every lane,
 * whether the output is still open. */
ISOBIT_INLINE bool try_to_settle(PARAMETER Sums* sums, Launch launch, Task task,
                                 LOCAL Exchange* exchange, isobit_estimate estimate, bool stores) {
  estimate = merge_estimates(exchange, task.team, estimate);
  bool open = false;
  if (task.team.lane == 0 && task.is_real) {
    uint32_t bits = 0;
    open = !isobit_decide((isobit_dtype)sums->out_dtype, estimate, (uint64_t)sums->divisor, &bits);
    if (!open && stores) store_output(sums, launch, task.place, bits);
  }
  return follow_leader(exchange, task.team, open);
}

ISOBIT_INLINE isobit_exact_sum sum_exactly(PARAMETER Sums* sums, Launch launch, Task task,
                                           LOCAL Exchange* exchange, bool open,
                                           isobit_long_sum* overflow) {
  isobit_exact_sum sum = isobit_exact_zero();
  if (open && adds_bias(sums, task)) sum.high = load_bias(sums, launch, task.place);
  ISOBIT_ROLLED for (int64_t at = task.begin + task.team.lane; open && at < task.end;
                     at += task.team.size) {
    isobit_exact_add(&sum, overflow, term_at(sums, task, at));
  }
  /* Teams of one have nothing to merge. */
  if (!any_in_group(exchange, open)) task.team.size = 1;
  merge_exact_sums(exchange, task.team, &sum, overflow);
  return sum;
}

KERNEL(reduce_whole, ReduceParameters, 4) {
  GROUP_VARIABLE Exchange exchange;
  PARAMETER ReduceParameters* p = THE_PARAMETERS;
  PARAMETER Sums* sums = &p->sums;
  const Launch launch = THE_LAUNCH;
  const Task task = find_task(p, launch, 1, sums->terms);
  const bool open =
      try_to_settle(sums, launch, task, &exchange, estimate_terms(sums, launch, task), true);
  isobit_long_sum overflow;
  const isobit_exact_sum sum = sum_exactly(sums, launch, task, &exchange, open, &overflow);
  if (open && task.team.lane == 0) {
    store_output(
        sums, launch, task.place,
        isobit_exact_round((isobit_dtype)sums->out_dtype, sum, &overflow, (uint64_t)sums->divisor));
  }
}

ISOBIT_INLINE GLOBAL isobit_estimate* estimates_of(PARAMETER ReduceParameters* p, Launch launch,
                                                   Task task) {
  return (GLOBAL isobit_estimate*)(launch.workspace + p->estimated.partials) +
         task.output * p->estimated.count;
}

ISOBIT_INLINE volatile GLOBAL int64_t* digits_of(PARAMETER ReduceParameters* p, Launch launch,
                                                 Task task, int64_t segment) {
  return (GLOBAL int64_t*)(launch.workspace + p->exact.partials) +
         (task.output * p->exact.count + segment) * ISOBIT_LONG_DIGITS;
}

/* Whether the output is open; or where groups meet, how many have redone their segment of it. */
ISOBIT_INLINE GLOBAL uint32_t* pending_of(PARAMETER ReduceParameters* p, Launch launch, Task task) {
  return (GLOBAL uint32_t*)(launch.workspace + p->pending) + task.output;
}

/* Adds up the segments' long sums, and rounds. */
ISOBIT_INLINE void finish_open(PARAMETER ReduceParameters* p, Launch launch, Task task,
                               LOCAL Exchange* exchange, bool open, isobit_long_sum* sum) {
  const bool needed = any_in_group(exchange, open);
  if (needed) isobit_long_clear(sum);
  ISOBIT_ROLLED for (int64_t segment = task.team.lane; open && segment < p->exact.count;
                     segment += task.team.size) {
    ISOBIT_ROLLED for (int digit = 0; digit < ISOBIT_LONG_DIGITS; ++digit) {
      sum->digits[digit] += digits_of(p, launch, task, segment)[digit];
    }
  }
  if (needed) isobit_long_carry(sum);
  merge_long_sums(exchange, task.team, needed, sum);
  if (open && task.team.lane == 0) {
    store_output(&p->sums, launch, task.place,
                 (uint32_t)isobit_long_round((isobit_dtype)p->sums.out_dtype, sum,
                                             (uint64_t)p->sums.divisor));
  }
}

KERNEL(estimate_segments, ReduceParameters, 4) {
  GROUP_VARIABLE Exchange exchange;
  PARAMETER ReduceParameters* p = THE_PARAMETERS;
  const Launch launch = THE_LAUNCH;
  const Task task = find_task(p, launch, p->estimated.count, p->estimated.terms);
  let_next_kernel_start();
  const isobit_estimate estimate =
      merge_estimates(&exchange, task.team, estimate_terms(&p->sums, launch, task));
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
  isobit_estimate estimate = isobit_estimate_of(isobit_wide_zero());
  ISOBIT_ROLLED for (int64_t at = task.team.lane; task.is_real && at < p->estimated.count;
                     at += task.team.size) {
    estimate = isobit_estimate_merge(estimate, estimates_of(p, launch, task)[at]);
  }
  const bool open = try_to_settle(&p->sums, launch, task, &exchange, estimate, task.segment == 0);
  isobit_long_sum overflow;
  isobit_exact_sum sum = sum_exactly(&p->sums, launch, task, &exchange, open, &overflow);
  if (open && task.team.lane == 0) {
    isobit_exact_flush(&sum, &overflow);
    ISOBIT_ROLLED for (int digit = 0; digit < ISOBIT_LONG_DIGITS; ++digit) {
      digits_of(p, launch, task, task.segment)[digit] = overflow.digits[digit];
    }
  }
#ifdef GROUPS_MEET
  bool is_last = false;
  if (open && task.team.lane == 0) {
    fence_device();
    is_last = count_arrival(pending_of(p, launch, task)) + 1 == p->exact.count;
    fence_device();
  }
  finish_open(p, launch, task, &exchange, follow_leader(&exchange, task.team, is_last), &overflow);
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
  isobit_long_sum sum;
  finish_open(p, launch, task, &exchange, task.is_real && *pending_of(p, launch, task) != 0, &sum);
}
#endif

#endif
