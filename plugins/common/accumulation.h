/* Making, merging and rounding the accumulators of <isobit/accumulator.h>, for the CPU and the GPUs
 * alike. All is done in integers, so there is no bound to prove, and no need for f64. */
#ifndef ISOBIT_PLUGINS_COMMON_ACCUMULATION_H
#define ISOBIT_PLUGINS_COMMON_ACCUMULATION_H

#include <isobit/accumulator.h>
#include <isobit/arithmetic/long_digits.h>

#include "plugins/common/accumulation_parameters.h"
#include "plugins/common/elements.h"

#define BOTH_INFINITIES (ISOBIT_ACCUMULATOR_PLUS_INFINITY | ISOBIT_ACCUMULATOR_MINUS_INFINITY)
#define MOST_COUNTED ((uint64_t)1 << ISOBIT_ACCUMULATOR_COUNT_BITS)
/* A product adds to a digit twice. */
#define ADDENDS_PER_CARRY (ISOBIT_TERMS_PER_CARRY / 4)

/* An accumulator with room for carries: two digits for each word of its sum. */
typedef struct OpenAccumulator {
  int64_t digits[2 * (ISOBIT_ACCUMULATOR_WIDE_WORDS - ISOBIT_ACCUMULATOR_SUM)];
  int sum_words;
  uint64_t flags;
  uint64_t count;
} OpenAccumulator;

ISOBIT_INLINE void open_accumulator(OpenAccumulator* sum, int64_t words) {
  sum->sum_words = (int)words - ISOBIT_ACCUMULATOR_SUM;
  ISOBIT_ROLLED for (int digit = 0; digit < 2 * sum->sum_words; ++digit) sum->digits[digit] = 0;
  sum->flags = 0;
  sum->count = 0;
}

/* Brings every digit into [0, 2^32), which leaves a negative sum in two's complement. */
ISOBIT_INLINE void carry_accumulator(OpenAccumulator* sum) {
  isobit_digits_carry(sum->digits, 2 * sum->sum_words);
  sum->digits[2 * sum->sum_words - 1] &= 0xFFFFFFFF;
}

ISOBIT_INLINE uint64_t load_addend(isobit_dtype dtype, GLOBAL const uint8_t* base, int64_t index) {
  if (dtype == ISOBIT_F4E2M1) return base[index >> 1] >> (index & 1) * 4 & 15;
  return load_element(real_bytes(dtype), base, index);
}

ISOBIT_INLINE bool is_finite_addend(isobit_dtype dtype, uint64_t bits) {
  return !isobit_is_float(dtype) || isobit_is_finite(dtype, bits);
}

ISOBIT_INLINE uint64_t flag_of_sign(bool negative) {
  return negative ? ISOBIT_ACCUMULATOR_MINUS_INFINITY : ISOBIT_ACCUMULATOR_PLUS_INFINITY;
}

ISOBIT_INLINE void accumulate_parts(OpenAccumulator* sum, isobit_parts term) {
  isobit_digits_add(sum->digits, term.exponent + 32 * sum->sum_words, term.significand,
                    term.negative);
}

ISOBIT_INLINE void accumulate_term(OpenAccumulator* sum, isobit_dtype dtype, uint64_t bits) {
  if (is_finite_addend(dtype, bits)) {
    accumulate_parts(sum, isobit_parts_of(dtype, bits));
  } else {
    sum->flags |=
        isobit_is_nan(dtype, bits) ? BOTH_INFINITIES : flag_of_sign(bits >= isobit_sign_bit(dtype));
  }
}

ISOBIT_INLINE void accumulate_product(OpenAccumulator* sum, isobit_dtype dtype, uint64_t a,
                                      uint64_t b) {
  if (!is_finite_addend(dtype, a) || !is_finite_addend(dtype, b)) {
    const bool is_nan = isobit_magnitude(dtype, a) == 0 || isobit_magnitude(dtype, b) == 0 ||
                        isobit_is_nan(dtype, a) || isobit_is_nan(dtype, b);
    sum->flags |= is_nan ? BOTH_INFINITIES : flag_of_sign((a ^ b) >= isobit_sign_bit(dtype));
    return;
  }
  const isobit_parts x = isobit_parts_of(dtype, a);
  const isobit_parts y = isobit_parts_of(dtype, b);
  isobit_parts word = {x.significand * y.significand, x.exponent + y.exponent,
                       x.negative != y.negative};
  accumulate_parts(sum, word);
  if (dtype != ISOBIT_F64) return;
  word.significand = isobit_high_product(x.significand, y.significand);
  word.exponent += 64;
  accumulate_parts(sum, word);
}

/* The count stops just past its limit, where no later op takes it for a valid one. */
ISOBIT_RARE void merge_accumulator(OpenAccumulator* sum, GLOBAL const uint64_t* words,
                                   int64_t stride) {
  sum->flags |= words[ISOBIT_ACCUMULATOR_FLAGS * stride];
  sum->count += words[ISOBIT_ACCUMULATOR_COUNT * stride];
  if (sum->count > MOST_COUNTED) sum->count = MOST_COUNTED + 1;
  ISOBIT_ROLLED for (int at = 0; at < sum->sum_words; ++at) {
    const uint64_t word = words[(ISOBIT_ACCUMULATOR_SUM + at) * stride];
    sum->digits[2 * at] += (int64_t)(word & 0xFFFFFFFF);
    sum->digits[2 * at + 1] += (int64_t)(word >> 32);
  }
}

/* After a carry. */
ISOBIT_INLINE uint64_t word_of_sum(const OpenAccumulator* sum, int at) {
  return (uint64_t)sum->digits[2 * at] | (uint64_t)sum->digits[2 * at + 1] << 32;
}

/* `job` and `dtype` are those of the parameters, so that a caller can make them constants. */
ISOBIT_INLINE void accumulate_item(PARAMETER AccumulationParameters* p, int job, isobit_dtype dtype,
                                   GLOBAL const uint8_t* a, GLOBAL const uint8_t* b,
                                   GLOBAL const uint8_t* c, GLOBAL uint8_t* output, int64_t item) {
  const int64_t index = quotient_of(item, p->segments);
  const int64_t first = (item - index * p->segments) * p->segment_terms;
  const int64_t end = first + p->segment_terms < p->terms ? first + p->segment_terms : p->terms;
  const int64_t a_start = walk_offset(&p->a.starts, index);
  const int64_t b_start = job == JOB_ADD_PRODUCTS ? walk_offset(&p->b.starts, index) : 0;
  OpenAccumulator sum;
  open_accumulator(&sum, p->words);
  if (job != JOB_MERGE) sum.count = (uint64_t)(end - first);
  ISOBIT_ROLLED for (int64_t term = first; term < end; ++term) {
    const int64_t in_a = a_start + walk_offset(&p->a.terms, term);
    if (job == JOB_MERGE) {
      merge_accumulator(&sum, (GLOBAL const uint64_t*)a + in_a, p->a.word_stride);
    } else if (job == JOB_ADD_TERMS) {
      accumulate_term(&sum, dtype, load_addend(dtype, a, in_a));
    } else {
      accumulate_product(&sum, dtype, load_addend(dtype, a, in_a),
                         load_addend(dtype, b, b_start + term * p->b.terms.strides[0]));
    }
    if (((term + 1) & (ADDENDS_PER_CARRY - 1)) == 0) carry_accumulator(&sum);
  }
  const isobit_dtype c_dtype = (isobit_dtype)p->c.dtype;
  if (c_dtype != ISOBIT_NO_DTYPE && first == 0) {
    const int64_t in_c = walk_offset(&p->c.starts, index);
    if (job == JOB_MERGE) {
      merge_accumulator(&sum, (GLOBAL const uint64_t*)c + in_c, p->c.word_stride);
    } else {
      accumulate_term(&sum, c_dtype, load_addend(c_dtype, c, in_c));
      sum.count += 1;
    }
  }
  carry_accumulator(&sum);
  GLOBAL uint64_t* words = (GLOBAL uint64_t*)output + walk_offset(&p->output.starts, item);
  const int64_t stride = p->output.word_stride;
  words[ISOBIT_ACCUMULATOR_FLAGS * stride] = sum.flags;
  words[ISOBIT_ACCUMULATOR_COUNT * stride] = sum.count;
  ISOBIT_ROLLED for (int at = 0; at < sum.sum_words; ++at) {
    words[(ISOBIT_ACCUMULATOR_SUM + at) * stride] = word_of_sum(&sum, at);
  }
}

/* The index of the item's first word that is not valid, or -1. */
ISOBIT_INLINE int64_t check_item(PARAMETER AccumulationParameters* p, GLOBAL const uint8_t* a,
                                 int64_t item) {
  GLOBAL const uint64_t* words = (GLOBAL const uint64_t*)a + walk_offset(&p->a.starts, item);
  const int64_t checked = ISOBIT_ACCUMULATOR_SUM +
                          (p->needs_integers != 0 ? (p->words - ISOBIT_ACCUMULATOR_SUM) / 2 : 0);
  ISOBIT_ROLLED for (int64_t at = 0; at < checked; ++at) {
    const uint64_t most = at == ISOBIT_ACCUMULATOR_COUNT ? MOST_COUNTED
                          : p->needs_integers != 0       ? 0
                                                         : BOTH_INFINITIES;
    if (words[at * p->a.word_stride] > most) return p->first_index + item * p->words + at;
  }
  return -1;
}

ISOBIT_RARE uint64_t round_accumulator(PARAMETER AccumulationParameters* p, GLOBAL const uint8_t* a,
                                       int64_t index) {
  const isobit_dtype dtype = (isobit_dtype)p->output.dtype;
  OpenAccumulator sum;
  open_accumulator(&sum, p->words);
  merge_accumulator(&sum, (GLOBAL const uint64_t*)a + walk_offset(&p->a.starts, index),
                    p->a.word_stride);
  const int digits = 2 * sum.sum_words;
  const bool negative = sum.flags != 0 ? sum.flags == ISOBIT_ACCUMULATOR_MINUS_INFINITY
                                       : sum.digits[digits - 1] >> 31 != 0;
  const uint64_t divisor = p->mean != 0 ? sum.count : 1;
  const bool is_float = isobit_is_float(dtype);
  if (is_float && (sum.flags == BOTH_INFINITIES || divisor == 0)) return isobit_nan(dtype);
  if (negative && p->relu != 0) return 0;
  if (!is_float) return word_of_sum(&sum, sum.sum_words / 2);
  if (sum.flags != 0) return isobit_overflow(dtype, negative);
  if (negative) {
    sum.digits[digits - 1] -= (int64_t)1 << 32;
    isobit_digits_drop_sign(sum.digits, digits);
  }
  isobit_parts quotient = isobit_digits_divide(sum.digits, digits, divisor);
  quotient.exponent -= 32 * sum.sum_words;
  quotient.negative = negative;
  return isobit_round_any(dtype, quotient);
}

ISOBIT_INLINE void round_item(PARAMETER AccumulationParameters* p, GLOBAL const uint8_t* a,
                              GLOBAL uint8_t* output, int64_t item) {
  const isobit_dtype dtype = (isobit_dtype)p->output.dtype;
  if (dtype != ISOBIT_F4E2M1) {
    store_element(real_bytes(dtype), output, walk_offset(&p->output.starts, item),
                  round_accumulator(p, a, item));
    return;
  }
  const uint64_t upper = 2 * item + 1 < p->outputs ? round_accumulator(p, a, 2 * item + 1) : 0;
  output[item] = (uint8_t)(round_accumulator(p, a, 2 * item) | upper << 4);
}

#endif
