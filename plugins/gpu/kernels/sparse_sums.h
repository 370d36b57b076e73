/* A team's sum of a sparse row, in f64 or f32: a pair sum, which decides ties, and where that is
 * undecided a full sum. */
#ifndef ISOBIT_PLUGINS_GPU_SPARSE_SUMS_H
#define ISOBIT_PLUGINS_GPU_SPARSE_SUMS_H

#include "plugins/gpu/kernels/sparse_parameters.h"
#include "plugins/gpu/kernels/tallies.h"

/* A thread finds BATCH terms before it loads any, so that their loads are in flight together. That
 * lengthens the build, and only GPUs have large groups. */
#if GROUP < 256 || defined(ISOBIT_NO_F64)
#undef BATCH
#define BATCH 1
#endif

/* CUDA compiles a copy of `call` for each dtype. Others ask as they go, and build in half the time.
 */
#ifdef __CUDACC__
#define WITH_DTYPE(given, call)            \
  if ((given) == ISOBIT_F64) {             \
    const isobit_dtype dtype = ISOBIT_F64; \
    call;                                  \
  } else {                                 \
    const isobit_dtype dtype = ISOBIT_F32; \
    call;                                  \
  }
#else
#define WITH_DTYPE(given, call)                                               \
  const isobit_dtype dtype = (given) == ISOBIT_F64 ? ISOBIT_F64 : ISOBIT_F32; \
  call
#endif

/* Whether teams of one thread go round the barriers. Other drivers copy all that follows a barrier
 * which may be skipped, and PoCL loses values that leave a loop of one trip in its place. */
#if defined(__CUDACC__) || defined(HAS_PTX)
#define SKIPS_BARRIERS true
#else
#define SKIPS_BARRIERS false
#endif

#define TABLE(type, offset) ((GLOBAL const type*)(launch.c + (offset)))

ISOBIT_INLINE int value_bytes(isobit_dtype dtype) { return dtype == ISOBIT_F64 ? 8 : 4; }

ISOBIT_INLINE uint64_t as_f64(isobit_dtype dtype, uint64_t bits) {
  return dtype == ISOBIT_F64 ? bits : isobit_bits_of_wide(isobit_widen(ISOBIT_F32, (uint32_t)bits));
}

/* One thread's products, as plugins/common/sparse/equation.h finds them. */
typedef struct Terms {
  GLOBAL const uint32_t* keys;
  GLOBAL const uint32_t* places;
  GLOBAL const uint8_t* values;
  GLOBAL const uint8_t* factors;
  int64_t factor_stride;
  KeyRange walked;
  KeyRange searched;
  uint32_t step;
  uint32_t direct_keys;
  bool are_shared; /* The keys are a factor's. */
} Terms;

ISOBIT_INLINE bool find_term(Terms* terms, uint32_t* value, uint32_t* factor) {
  if (terms->are_shared) {
    if (!find_shared_key(terms->keys, &terms->walked, terms->step, &terms->searched)) return false;
    *factor = place_of_key(terms->places, terms->direct_keys, terms->searched.begin++);
  } else {
    if (terms->walked.begin >= terms->walked.end) return false;
    *factor = terms->keys[terms->walked.begin];
  }
  *value = terms->places == 0
               ? terms->walked.begin
               : place_of_key(terms->places, terms->direct_keys, terms->walked.begin);
  terms->walked.begin += terms->step;
  return true;
}

typedef struct Batch {
  uint32_t values[BATCH];
  uint32_t factors[BATCH];
  int count;
} Batch;

ISOBIT_INLINE void find_batch(Terms* terms, Batch* batch) {
  batch->count = 0;
  ISOBIT_UNROLLED for (int at = 0; at < BATCH; ++at) {
    batch->values[at] = batch->factors[at] = 0;
    if (find_term(terms, &batch->values[at], &batch->factors[at])) batch->count = at + 1;
  }
}

ISOBIT_INLINE GLOBAL const uint8_t* value_at(isobit_dtype dtype, const Terms* terms, uint32_t at) {
  return terms->values + (int64_t)at * value_bytes(dtype);
}

ISOBIT_INLINE GLOBAL const uint8_t* factor_at(isobit_dtype dtype, const Terms* terms, uint32_t at) {
  return terms->factors + at * terms->factor_stride * value_bytes(dtype);
}

ISOBIT_INLINE uint64_t load_value(isobit_dtype dtype, GLOBAL const uint8_t* address) {
  return load_element(value_bytes(dtype), address, 0);
}

/* Returns whether more terms may follow. Without f64 it leaves them all to the full sum. */
ISOBIT_INLINE bool add_batch(isobit_dtype dtype, const Terms* terms, const Batch* batch,
                             Tally* tally) {
#ifdef ISOBIT_NO_F64
  return false;
#else
  uint64_t values[BATCH];
  uint64_t factors[BATCH];
  ISOBIT_UNROLLED for (int at = 0; at < BATCH; ++at) {
    const bool exists = at < batch->count;
    values[at] = exists ? load_value(dtype, value_at(dtype, terms, batch->values[at])) : 0;
    factors[at] = exists ? load_value(dtype, factor_at(dtype, terms, batch->factors[at])) : 0;
  }
  isobit_pair_sum sum = pair_of(*tally);
  ISOBIT_UNROLLED for (int at = 0; at < BATCH; ++at) {
    if (at >= batch->count) continue;
    const double a = isobit_wide_of_bits(as_f64(dtype, values[at]));
    const double b = isobit_wide_of_bits(as_f64(dtype, factors[at]));
    sum = dtype == ISOBIT_F64 ? isobit_pair_add_product(sum, a, b) : isobit_pair_add(sum, a * b);
  }
  *tally = tally_of(sum);
  return batch->count >= BATCH && terms->walked.begin < terms->walked.end;
#endif
}

/* The terms before the products, as f64, and whether the result is minus the sum of them all. */
typedef struct Lead {
  uint64_t first;
  uint64_t second;
  bool negates;
} Lead;

ISOBIT_RARE void add_in_full(isobit_dtype dtype, Terms terms, Lead lead, isobit_full_sum* sum) {
  const uint64_t sign = lead.negates ? TOP_BIT : 0;
  isobit_full_add(sum, lead.first ^ sign);
  isobit_full_add(sum, lead.second ^ sign);
  uint32_t value = 0;
  uint32_t factor = 0;
  ISOBIT_ROLLED while (find_term(&terms, &value, &factor)) {
    isobit_full_add_product(sum,
                            as_f64(dtype, load_value(dtype, value_at(dtype, &terms, value))) ^ sign,
                            as_f64(dtype, load_value(dtype, factor_at(dtype, &terms, factor))));
  }
}

/* Gives lane 0 the rounded sum, from the team's merged tally of `lead` and all of `terms`. The
 * whole group must call it. */
ISOBIT_INLINE uint64_t round_team_sum(isobit_dtype dtype, LOCAL Exchange* exchange, Team team,
                                      Tally tally, Terms terms, Lead lead) {
  uint64_t bits = 0;
#ifdef ISOBIT_NO_F64
  bool open = true;
#else
  isobit_pair_sum pair = pair_of(tally);
  if (lead.negates) {
    /* Zero stays +0. */
    pair.high = 0 - pair.high;
    pair.low = 0 - pair.low;
  }
  bool open = team.lane == 0 && !isobit_pair_decide(dtype, pair, 1, &bits);
#endif
  bool merges = false;
  if (!SKIPS_BARRIERS || team.size > 1) {
    open = follow_leader(exchange, team, open);
    merges = any_in_group(exchange, open) && team.size > 1;
  }
  isobit_full_sum sum;
  if (open || merges) {
    isobit_full_clear(&sum);
    if (open) add_in_full(dtype, terms, lead, &sum);
    if (merges) isobit_full_spread(&sum);
  }
  merge_digits(exchange, team, merges, sum.digits, ISOBIT_FULL_DIGITS);
  return open && team.lane == 0 ? isobit_full_round(dtype, &sum, 1) : bits;
}

#endif
