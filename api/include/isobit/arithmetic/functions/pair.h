/* Values held as the sum of two f64, lanewise. */
#ifndef ISOBIT_ARITHMETIC_FUNCTIONS_PAIR_H
#define ISOBIT_ARITHMETIC_FUNCTIONS_PAIR_H

#include <isobit/arithmetic/functions/lanes.h>

typedef struct isobit_real_pair {
  isobit_real high;
  isobit_real low;
} isobit_real_pair;

ISOBIT_INLINE isobit_real_pair isobit_pair_of(isobit_real high, isobit_real low) {
  const isobit_real_pair pair = {high, low};
  return pair;
}

ISOBIT_INLINE isobit_real_pair isobit_pair_at(ISOBIT_IN_TABLE double* table, isobit_real rounded,
                                              uint32_t mask) {
  isobit_real_pair pair;
  isobit_look_up(table, rounded, mask, &pair.high, &pair.low);
  return pair;
}

/* Exact: Knuth's two-sum. */
ISOBIT_INLINE isobit_real_pair isobit_sum_as_pair(isobit_real a, isobit_real b) {
  const isobit_real sum = a + b;
  const isobit_real taken = sum - a;
  return isobit_pair_of(sum, (a - (sum - taken)) + (b - taken));
}

/* Veltkamp's split into halves of 26 bits. */
ISOBIT_INLINE isobit_real_pair isobit_halves_of(isobit_real x) {
  const isobit_real spread = x * 134217729.0;
  const isobit_real high = spread - (spread - x);
  return isobit_pair_of(high, x - high);
}

/* Exact, but for underflow: by a fused multiply-add, or else as Dekker does. */
ISOBIT_INLINE isobit_real_pair isobit_pair_product(isobit_real a, isobit_real b) {
  const isobit_real product = a * b;
  if (isobit_fuses()) return isobit_pair_of(product, isobit_mul_add(a, b, -product));
  const isobit_real_pair x = isobit_halves_of(a);
  const isobit_real_pair y = isobit_halves_of(b);
  return isobit_pair_of(
      product, x.high * y.high - product + x.high * y.low + x.low * y.high + x.low * y.low);
}

/* value + slope * r + tail, within 2^-53 |tail| + 2^-100 (|value| + |slope * r|). */
ISOBIT_INLINE isobit_real_pair isobit_pair_step(isobit_real_pair value, isobit_real_pair slope,
                                                isobit_real_pair r, isobit_real tail) {
  const isobit_real_pair rise = isobit_pair_product(slope.high, r.high);
  const isobit_real_pair sum = isobit_sum_as_pair(value.high, rise.high);
  const isobit_real cross =
      isobit_mul_add(slope.high, r.low, isobit_mul_add(slope.low, r.high, rise.low));
  return isobit_pair_of(sum.high, sum.low + value.low + cross + tail);
}

#endif
