/* Folds: reductions and products of any dtype, for the CPU and the GPUs alike. Terms come as words,
 * and are gathered in a tally. Tallies merge in any order. Only a rounded sum can leave its output
 * undecided, and is then redone in a full sum (docs/sums.md). */
#ifndef ISOBIT_PLUGINS_COMMON_FOLD_H
#define ISOBIT_PLUGINS_COMMON_FOLD_H

#include <isobit/arithmetic/full_sum.h>
#include <isobit/arithmetic/pair_sum.h>

#include "plugins/common/elements.h"
#include "plugins/common/fold_rule.h"

/* A pair sum's three values; or a wrapped sum; or the highest key, and its place with the bits
 * inverted. All zeros is the tally of nothing. */
typedef struct Tally {
  uint64_t first;
  uint64_t second;
  uint64_t third;
} Tally;

ISOBIT_INLINE Tally empty_tally(void) {
  const Tally tally = {0, 0, 0};
  return tally;
}

ISOBIT_INLINE isobit_pair_sum pair_of(Tally tally) {
  const isobit_pair_sum pair = {isobit_wide_of_bits(tally.first), isobit_wide_of_bits(tally.second),
                                isobit_wide_of_bits(tally.third)};
  return pair;
}

ISOBIT_INLINE Tally tally_of(isobit_pair_sum pair) {
  const Tally tally = {isobit_bits_of_wide(pair.high), isobit_bits_of_wide(pair.low),
                       isobit_bits_of_wide(pair.lost)};
  return tally;
}

#define TOP_BIT ((uint64_t)1 << 63)

/* The word that the rule prefers has the higher key, and a NaN the highest. */
ISOBIT_INLINE uint64_t key_of(int rule, isobit_dtype word_dtype, uint64_t word) {
  const uint64_t order = rule == FOLD_MINIMUM ? ~(uint64_t)0 : 0;
  if (word_dtype != ISOBIT_F64) return word ^ (word_dtype == ISOBIT_I64 ? TOP_BIT : 0) ^ order;
  if (rule == FOLD_PLACE && word == TOP_BIT) word = 0;
  const bool is_nan = (int64_t)(word & ~TOP_BIT) > (int64_t)isobit_infinity(ISOBIT_F64);
  return is_nan ? ~(uint64_t)0 : word ^ ((0 - (word >> 63)) | TOP_BIT) ^ order;
}

ISOBIT_INLINE uint64_t word_of_key(int rule, isobit_dtype word_dtype, uint64_t key) {
  if (rule == FOLD_MINIMUM) key = ~key;
  if (word_dtype == ISOBIT_F64) return key >> 63 != 0 ? key ^ TOP_BIT : ~key;
  return key ^ (word_dtype == ISOBIT_I64 ? TOP_BIT : 0);
}

ISOBIT_INLINE Tally merge_tallies(int rule, Tally a, Tally b) {
  if (rule == FOLD_SUM) return tally_of(isobit_pair_merge(pair_of(a), pair_of(b)));
  if (rule == FOLD_WRAPPED_SUM) {
    a.first += b.first;
    return a;
  }
  const bool wins =
      (b.first > a.first) | ((rule == FOLD_PLACE) & (b.first == a.first) & (b.second > a.second));
  a.first = wins ? b.first : a.first;
  if (rule == FOLD_PLACE) a.second = wins ? b.second : a.second;
  return a;
}

/* `place` counts the output's terms. */
ISOBIT_INLINE Tally add_term(int rule, isobit_dtype word_dtype, Tally tally, uint64_t word,
                             int64_t place) {
  if (rule != FOLD_SUM) {
    const Tally term = {rule == FOLD_WRAPPED_SUM ? word : key_of(rule, word_dtype, word),
                        ~(uint64_t)place, 0};
    return merge_tallies(rule, tally, term);
  }
#ifndef ISOBIT_NO_F64
  if (word_dtype != ISOBIT_F64) {
    /* An integer is two terms. */
    const int64_t upper = word_dtype == ISOBIT_I64 ? (int64_t)word >> 32 : (int64_t)(word >> 32);
    tally = tally_of(isobit_pair_add(pair_of(tally), (double)upper * isobit_wide_power(32)));
    word = isobit_bits_of_wide((double)(uint32_t)word);
  }
#endif
  return tally_of(isobit_pair_add(pair_of(tally), isobit_wide_of_bits(word)));
}

/* Of two f64 values in a rounded sum, or of two small integers in a wrapped one. */
ISOBIT_INLINE Tally add_product(int rule, Tally tally, uint64_t a, uint64_t b) {
  if (rule == FOLD_SUM) {
    return tally_of(
        isobit_pair_add_product(pair_of(tally), isobit_wide_of_bits(a), isobit_wide_of_bits(b)));
  }
  tally.first += (uint64_t)((int64_t)(int32_t)a * (int32_t)b);
  return tally;
}

ISOBIT_INLINE void add_exactly(isobit_full_sum* sum, isobit_dtype word_dtype, uint64_t word) {
  if (word_dtype == ISOBIT_F64) {
    isobit_full_add(sum, word);
  } else {
    isobit_full_add_parts(sum, isobit_parts_of(word_dtype, word));
  }
}

/* The end of an i8 product: the shift, relu, and the clamp. */
ISOBIT_INLINE uint64_t narrow_whole_sum(PARAMETER Folding* folding, int32_t sum) {
  const isobit_dtype dtype = (isobit_dtype)folding->out_dtype;
  const int shift = (int)folding->shift;
  int64_t value = sum;
  if (shift > 0) value = (value + ((int64_t)1 << (shift - 1)) - 1 + (value >> shift & 1)) >> shift;
  if (folding->relu != 0 && value < 0) value = 0;
  if (folding->saturate == 0) return (uint64_t)value;
  const uint64_t highest = isobit_highest_integer(dtype);
  if (value >= 0) return (uint64_t)value < highest ? (uint64_t)value : highest;
  return !isobit_is_signed(dtype) ? 0 : (uint64_t)value > ~highest ? (uint64_t)value : ~highest;
}

/* If the tally decides the output, stores its bits and returns true. */
ISOBIT_INLINE bool decide_tally(PARAMETER Folding* folding, Tally tally, uint64_t* bits) {
  const int rule = (int)folding->rule;
  const isobit_dtype dtype = (isobit_dtype)folding->out_dtype;
  if (rule == FOLD_SUM) {
    if (!isobit_pair_decide(dtype, pair_of(tally), (uint64_t)folding->divisor, bits)) return false;
    if (folding->relu != 0) *bits = isobit_relu(dtype, *bits);
    return true;
  }
  if (rule == FOLD_WRAPPED_SUM) {
    *bits =
        folding->multiplies != 0 ? narrow_whole_sum(folding, (int32_t)tally.first) : tally.first;
  } else if (rule == FOLD_PLACE) {
    *bits = ~tally.second;
  } else {
    const isobit_dtype word_dtype = word_dtype_of((isobit_dtype)folding->dtype);
    *bits = element_of_word(word_dtype, dtype, word_of_key(rule, word_dtype, tally.first));
  }
  return true;
}

ISOBIT_INLINE uint64_t round_full_sum(PARAMETER Folding* folding, isobit_full_sum* sum) {
  /* relu comes first, and f8e4m3 loses the sign of an overflow. */
  if (folding->relu != 0 && isobit_full_round(ISOBIT_F64, sum, 1) >> 63 != 0) return 0;
  return isobit_full_round((isobit_dtype)folding->out_dtype, sum, (uint64_t)folding->divisor);
}

#endif
