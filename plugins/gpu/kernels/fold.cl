/* The reductions and products of plugins/common/fold.h, in the frame of kernels/reduce.h. The terms
 * are those of b, and any factors those of a. */
#define PRODUCT true
#define TERM_BYTES(sums) real_bytes((isobit_dtype)(sums)->folding.dtype)
#include "plugins/gpu/kernels/tallies.h"
#include "plugins/gpu/kernels/task.h"

typedef Tally Estimate;
typedef isobit_full_sum LongSum;
#define LONG_DIGITS ISOBIT_FULL_DIGITS

ISOBIT_INLINE isobit_dtype dtype_of(PARAMETER Sums* sums) {
  return (isobit_dtype)sums->folding.dtype;
}
ISOBIT_INLINE int rule_of(PARAMETER Sums* sums) { return (int)sums->folding.rule; }

ISOBIT_INLINE uint64_t word_at(PARAMETER Sums* sums, PARAMETER Operand* operand, Line line,
                               int64_t at) {
  return word_of(dtype_of(sums), load_bits(sums, operand, line, at));
}

ISOBIT_RARE uint64_t bias_word(PARAMETER Sums* sums, GLOBAL const uint8_t* bias, int64_t offset) {
  const isobit_dtype dtype = (isobit_dtype)sums->bias_dtype;
  return word_of(dtype, load_element(real_bytes(dtype), bias, offset));
}

/* Adds the terms of an evenly spaced line in batches, and returns where it stopped. The dtype and
 * the rule are quick as constants. */
ISOBIT_INLINE int64_t add_batches(PARAMETER Sums* sums, Task task, isobit_dtype dtype, int rule,
                                  int64_t at, Tally* tally) {
  const int64_t size = task.team.size;
  const int64_t stride = sums->b.terms.strides[0];
  ISOBIT_ROLLED for (; at + (2 * IN_FLIGHT - 1) * size < task.end; at += size * 2 * IN_FLIGHT) {
    uint64_t terms[2 * IN_FLIGHT];
    ISOBIT_UNROLLED for (int step = 0; step < 2 * IN_FLIGHT; ++step) {
      terms[step] = load_element(real_bytes(dtype), task.b.start, (at + step * size) * stride);
    }
    ISOBIT_UNROLLED for (int step = 0; step < 2 * IN_FLIGHT; ++step) {
      *tally = add_term(rule, word_dtype_of(dtype), *tally, word_of(dtype, terms[step]),
                        at + step * size);
    }
  }
  return at;
}

ISOBIT_INLINE Tally estimate_terms(PARAMETER Sums* sums, Launch launch, Task task) {
  const int rule = rule_of(sums);
  const isobit_dtype word_dtype = word_dtype_of(dtype_of(sums));
  Tally tally = empty_tally();
#ifdef ISOBIT_NO_F64
  if (rule == FOLD_SUM) return tally;
#endif
  if (adds_bias(sums, task)) {
    tally = add_term(rule, word_dtype, tally,
                     bias_word(sums, launch.c, offset_in(&sums->bias, task.place)), 0);
  }
  int64_t at = task.begin + task.team.lane;
  /* They lengthen the build, and only GPUs have large groups. */
  if (GROUP >= 256 && sums->folding.multiplies == 0 && is_even(&sums->b)) {
    if (rule == FOLD_SUM && dtype_of(sums) == ISOBIT_F64) {
      at = add_batches(sums, task, ISOBIT_F64, FOLD_SUM, at, &tally);
    }
#ifdef __CUDACC__
    at = add_batches(sums, task, dtype_of(sums), rule, at, &tally);
#endif
  }
  ISOBIT_ROLLED for (; at < task.end; at += task.team.size) {
    const uint64_t word = word_at(sums, &sums->b, task.b, at);
    tally = sums->folding.multiplies != 0
                ? add_product(rule, tally, word_at(sums, &sums->a, task.a, at), word)
                : add_term(rule, word_dtype, tally, word, at);
  }
  return tally;
}

ISOBIT_INLINE Tally no_terms(void) { return empty_tally(); }

ISOBIT_INLINE Tally merge_two(PARAMETER Sums* sums, Tally a, Tally b) {
  return merge_tallies(rule_of(sums), a, b);
}

ISOBIT_INLINE Tally merge_team(PARAMETER Sums* sums, LOCAL Exchange* exchange, Team team,
                               Tally tally) {
  return merge_team_tallies(exchange, team, rule_of(sums), tally);
}

ISOBIT_INLINE void store_bits(PARAMETER Sums* sums, Launch launch, Task task, uint64_t bits) {
  store_element(real_bytes((isobit_dtype)sums->folding.out_dtype), launch.output,
                offset_in(&sums->output, task.place), bits);
}

ISOBIT_INLINE bool store_if_decided(PARAMETER Sums* sums, Launch launch, Task task, Tally tally,
                                    bool stores) {
  uint64_t bits = 0;
  const bool decided = decide_tally(&sums->folding, tally, &bits);
  if (decided && stores) store_bits(sums, launch, task, bits);
  return decided;
}

ISOBIT_INLINE void clear_digits(LongSum* sum) {
  isobit_full_clear(sum);
  isobit_full_spread(sum);
}

ISOBIT_INLINE void carry_digits(LongSum* sum) { isobit_full_carry(sum); }

ISOBIT_INLINE void add_all_exactly(PARAMETER Sums* sums, Launch launch, Task task, bool open,
                                   LongSum* sum) {
  isobit_full_clear(sum);
  if (open && adds_bias(sums, task)) {
    isobit_full_add(sum, bias_word(sums, launch.c, offset_in(&sums->bias, task.place)));
  }
  ISOBIT_ROLLED for (int64_t at = task.begin + task.team.lane; open && at < task.end;
                     at += task.team.size) {
    const uint64_t word = word_at(sums, &sums->b, task.b, at);
    if (sums->folding.multiplies != 0) {
      isobit_full_add_product(sum, word_at(sums, &sums->a, task.a, at), word);
    } else {
      add_exactly(sum, word_dtype_of(dtype_of(sums)), word);
    }
  }
}

ISOBIT_INLINE void redo_segment(PARAMETER Sums* sums, Launch launch, Task task,
                                LOCAL Exchange* exchange, bool open, LongSum* sum) {
  const bool needed = any_in_group(exchange, open);
  if (needed) {
    add_all_exactly(sums, launch, task, open, sum);
    isobit_full_spread(sum);
  }
  merge_digits(exchange, task.team, needed && task.team.size > 1, sum->digits, LONG_DIGITS);
  if (open && task.team.lane == 0) carry_digits(sum);
}

ISOBIT_INLINE void store_long_sum(PARAMETER Sums* sums, Launch launch, Task task, LongSum* sum) {
  store_bits(sums, launch, task, round_full_sum(&sums->folding, sum));
}

ISOBIT_INLINE void redo_whole(PARAMETER Sums* sums, Launch launch, Task task,
                              LOCAL Exchange* exchange, bool open) {
  LongSum sum;
  redo_segment(sums, launch, task, exchange, open, &sum);
  if (open && task.team.lane == 0) store_long_sum(sums, launch, task, &sum);
}

#include "plugins/gpu/kernels/reduce.h"
