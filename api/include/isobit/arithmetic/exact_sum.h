/* A sum of finite terms that is always exact: high + low + overflow.
 *
 * Two-sum passes what `high` cannot hold on to `low`, and what `low` cannot hold on to a long sum.
 * Terms within about 106 bits of each other never reach that, and it is not even cleared. The long
 * sum is a separate object, so that the pair can stay in registers. Without f64, two-sum
 * costs more than the long sum, so every term goes there. */
#ifndef ISOBIT_ARITHMETIC_EXACT_SUM_H
#define ISOBIT_ARITHMETIC_EXACT_SUM_H

#include <isobit/arithmetic/estimate.h>
#include <isobit/arithmetic/long_sum.h>

typedef struct isobit_exact_sum {
  isobit_wide high;
  isobit_wide low;
  bool spilled; /* Whether the long sum is in use. */
} isobit_exact_sum;

ISOBIT_INLINE isobit_exact_sum isobit_exact_zero(void) {
  isobit_exact_sum sum;
  sum.high = isobit_wide_zero();
  sum.low = isobit_wide_zero();
  sum.spilled = false;
  return sum;
}

ISOBIT_RARE void isobit_exact_deposit(isobit_long_sum* overflow, bool in_use, isobit_wide term) {
  if (!in_use) isobit_long_clear(overflow);
  if (!isobit_wide_is_zero(term)) isobit_long_add(overflow, term);
}

/* Adds straight to the long sum. */
ISOBIT_INLINE void isobit_exact_spill(isobit_exact_sum* sum, isobit_long_sum* overflow,
                                      isobit_wide term) {
  isobit_exact_deposit(overflow, sum->spilled, term);
  sum->spilled = true;
}

ISOBIT_INLINE void isobit_exact_add(isobit_exact_sum* sum, isobit_long_sum* overflow,
                                    isobit_wide term) {
#ifdef ISOBIT_NO_F64
  const isobit_wide lost = term;
#else
  const isobit_wide lost = isobit_two_sum(&sum->low, isobit_two_sum(&sum->high, term));
#endif
  if (!isobit_wide_is_zero(lost)) isobit_exact_spill(sum, overflow, lost);
}

/* Moves the whole value into the long sum, and carries. */
ISOBIT_INLINE void isobit_exact_flush(isobit_exact_sum* sum, isobit_long_sum* overflow) {
  isobit_exact_spill(sum, overflow, sum->high);
  isobit_exact_spill(sum, overflow, sum->low);
  sum->high = isobit_wide_zero();
  sum->low = isobit_wide_zero();
  isobit_long_carry(overflow);
}

/* RN(sum / divisor) in f32, f16 or bf16. Uses the long sum up. */
ISOBIT_RARE uint32_t isobit_exact_round(isobit_dtype dtype, isobit_exact_sum sum,
                                        isobit_long_sum* overflow, uint64_t divisor) {
  if (!sum.spilled) {
    const isobit_estimate pair = isobit_estimate_add_tightly(isobit_estimate_of(sum.high), sum.low);
    uint32_t bits = 0;
    if (isobit_decide(dtype, pair, divisor, &bits)) return bits;
  }
  isobit_exact_flush(&sum, overflow);
  return (uint32_t)isobit_long_round(dtype, overflow, divisor);
}

#endif
