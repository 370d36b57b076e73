/* What kernels/reduce.h needs for sums of f32, f16 or bf16: an estimate with a running error bound,
 * and an exact sum in a pair and a long sum (docs/sums.md). */
#ifndef ISOBIT_PLUGINS_GPU_SINGLE_SUMS_H
#define ISOBIT_PLUGINS_GPU_SINGLE_SUMS_H

#include <isobit/arithmetic/fixed.h>

#include "plugins/gpu/kernels/task.h"

#define PER_PACK (TYPE == ISOBIT_F32 ? 4 : 8)
#define MOST_AT_ONCE (IN_FLIGHT * PER_PACK)

/* More would take an OpenCL driver many seconds to build. */
#ifdef __CUDACC__
#define REDONE_AT_ONCE (2 * IN_FLIGHT)
#else
#define REDONE_AT_ONCE 1
#endif

typedef isobit_estimate Estimate;
typedef isobit_long_sum LongSum;
#define LONG_DIGITS ISOBIT_LONG_DIGITS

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

/* The same for the products of two dense lines that start on a pack. */
ISOBIT_INLINE int64_t estimate_pack_products(Task task, isobit_estimate* estimate) {
  const int bytes = bytes_of(TYPE);
  const int64_t size = task.team.size;
  const int64_t end = task.end / PER_PACK;
  ISOBIT_ROLLED for (int64_t at = task.begin / PER_PACK + task.team.lane; at < end;
                     at += IN_FLIGHT * size) {
    Pack a[IN_FLIGHT];
    Pack b[IN_FLIGHT];
    ISOBIT_UNROLLED for (int step = 0; step < IN_FLIGHT; ++step) {
      a[step] =
          at + step * size < end ? load_pack(16, task.a.start, at + step * size) : empty_pack();
      b[step] =
          at + step * size < end ? load_pack(16, task.b.start, at + step * size) : empty_pack();
    }
    ISOBIT_UNROLLED for (int term = 0; term < MOST_AT_ONCE; ++term) {
      *estimate = isobit_estimate_add(
          *estimate, term_of((uint32_t)element_of(bytes, &a[term / PER_PACK], term % PER_PACK),
                             (uint32_t)element_of(bytes, &b[term / PER_PACK], term % PER_PACK)));
    }
  }
  return end * PER_PACK;
}

ISOBIT_INLINE isobit_estimate estimate_terms(PARAMETER Sums* sums, Launch launch, Task task) {
  isobit_estimate estimate = isobit_estimate_of(
      adds_bias(sums, task) ? load_bias(sums, launch, task.place) : isobit_wide_zero());
  const int64_t size = task.team.size;
  const bool even = is_even(&sums->a) && (!PRODUCT || is_even(&sums->b));
  const bool packs = !PRODUCT && even && sums->a.terms.strides[0] == 1;
  int64_t at = (packs ? estimate_packs(task, &estimate) : task.begin) + task.team.lane;
#if PRODUCT && GROUP >= 256 && !defined(ISOBIT_NO_F64)
  if (even && sums->a.terms.strides[0] == 1 && sums->b.terms.strides[0] == 1 &&
      bytes_to_alignment(task.a.start) == 0 && bytes_to_alignment(task.b.start) == 0) {
    at = estimate_pack_products(task, &estimate) + task.team.lane;
  }
#endif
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

ISOBIT_INLINE Estimate no_terms(void) { return isobit_estimate_of(isobit_wide_zero()); }

ISOBIT_INLINE Estimate merge_two(PARAMETER Sums* sums, Estimate a, Estimate b) {
  return isobit_estimate_merge(a, b);
}

ISOBIT_INLINE Estimate merge_team(PARAMETER Sums* sums, LOCAL Exchange* exchange, Team team,
                                  Estimate estimate) {
  return merge_estimates(exchange, team, estimate, false);
}

ISOBIT_INLINE bool store_if_decided(PARAMETER Sums* sums, Launch launch, Task task,
                                    Estimate estimate, bool stores) {
  uint32_t bits = 0;
  const bool decided = isobit_decide((isobit_dtype)sums->folding.out_dtype, estimate,
                                     (uint64_t)sums->folding.divisor, &bits);
  if (decided && stores) store_output(sums, launch, task.place, bits);
  return decided;
}

ISOBIT_INLINE isobit_exact_sum sum_exactly(PARAMETER Sums* sums, Launch launch, Task task,
                                           LOCAL Exchange* exchange, bool open,
                                           isobit_long_sum* overflow) {
  isobit_exact_sum sum = isobit_exact_zero();
  /* Other loads have branches, and so wait for each other. */
  const bool even = REDONE_AT_ONCE > 1 && is_even(&sums->a) && (!PRODUCT || is_even(&sums->b));
  if (open && adds_bias(sums, task)) sum.high = load_bias(sums, launch, task.place);
  ISOBIT_ROLLED for (int64_t first = task.begin + task.team.lane; open && first < task.end;
                     first += REDONE_AT_ONCE * task.team.size) {
    uint32_t a[REDONE_AT_ONCE];
    uint32_t b[REDONE_AT_ONCE];
    ISOBIT_UNROLLED for (int step = 0; even && step < REDONE_AT_ONCE; ++step) {
      const int64_t at = first + step * task.team.size;
      a[step] = at < task.end ? load_even(&sums->a, task.a, at) : 0;
      b[step] = at < task.end && PRODUCT ? load_even(&sums->b, task.b, at) : 0;
    }
    ISOBIT_UNROLLED for (int step = 0; !even && step < REDONE_AT_ONCE; ++step) {
      const int64_t at = first + step * task.team.size;
      a[step] = at < task.end ? load_term(sums, &sums->a, task.a, at) : 0;
      b[step] = at < task.end && PRODUCT ? load_term(sums, &sums->b, task.b, at) : 0;
    }
    ISOBIT_UNROLLED for (int step = 0; step < REDONE_AT_ONCE; ++step)
        isobit_exact_add(&sum, overflow, term_of(a[step], b[step]));
  }
  /* Teams of one have nothing to merge. */
  if (!any_in_group(exchange, open)) task.team.size = 1;
  merge_exact_sums(exchange, task.team, &sum, overflow);
  return sum;
}

ISOBIT_INLINE void redo_whole(PARAMETER Sums* sums, Launch launch, Task task,
                              LOCAL Exchange* exchange, bool open) {
  LongSum overflow;
  const isobit_exact_sum sum = sum_exactly(sums, launch, task, exchange, open, &overflow);
  if (open && task.team.lane == 0) {
    store_output(sums, launch, task.place,
                 isobit_exact_round((isobit_dtype)sums->folding.out_dtype, sum, &overflow,
                                    (uint64_t)sums->folding.divisor));
  }
}

ISOBIT_INLINE void redo_segment(PARAMETER Sums* sums, Launch launch, Task task,
                                LOCAL Exchange* exchange, bool open, LongSum* total) {
  isobit_exact_sum sum = sum_exactly(sums, launch, task, exchange, open, total);
  if (open && task.team.lane == 0) isobit_exact_flush(&sum, total);
}

ISOBIT_INLINE void clear_digits(LongSum* sum) { isobit_long_clear(sum); }
ISOBIT_INLINE void carry_digits(LongSum* sum) { isobit_long_carry(sum); }

ISOBIT_INLINE void store_long_sum(PARAMETER Sums* sums, Launch launch, Task task, LongSum* sum) {
  store_output(sums, launch, task.place,
               (uint32_t)isobit_long_round((isobit_dtype)sums->folding.out_dtype, sum,
                                           (uint64_t)sums->folding.divisor));
}

#endif
