/* The wide type: IEEE f64, in which a product of two f32 values is exact and no sum of them
 * overflows or is subnormal.
 *
 * isobit_widen is exact, from f32, f16 or bf16, and isobit_narrow rounds once to one of them.
 * Division and the square root may err by up to 4 ULP; the rest is correctly rounded. */
#ifndef ISOBIT_ARITHMETIC_WIDE_H
#define ISOBIT_ARITHMETIC_WIDE_H

#include <isobit/arithmetic/single.h>

#ifdef ISOBIT_NO_F64
#include <isobit/arithmetic/wide_integer.h>
#else
#include <isobit/arithmetic/wide_native.h>
#endif

ISOBIT_INLINE isobit_wide isobit_wide_zero(void) { return isobit_wide_of_bits(0); }

/* 2^exponent, for a normal result. */
ISOBIT_INLINE isobit_wide isobit_wide_power(int exponent) {
  return isobit_wide_of_bits((uint64_t)(exponent + 1023) << 52);
}

ISOBIT_INLINE bool isobit_wide_is_finite(isobit_wide x) {
  return (isobit_bits_of_wide(x) >> 52 & 0x7FF) != 0x7FF;
}

/* Knuth's two-sum: adds `term` to `*sum`, and returns exactly what the rounding lost. */
ISOBIT_INLINE isobit_wide isobit_two_sum(isobit_wide* sum, isobit_wide term) {
  const isobit_wide before = *sum;
  *sum = isobit_wide_add(before, term);
  const isobit_wide taken = isobit_wide_sub(*sum, before);
  return isobit_wide_add(isobit_wide_sub(before, isobit_wide_sub(*sum, taken)),
                         isobit_wide_sub(term, taken));
}

/* To odd: an inexact result has its lowest bit set. Rounding that to at least two bits fewer gives
 * what rounding the exact value would. */
ISOBIT_INLINE isobit_wide isobit_add_to_odd(isobit_wide a, isobit_wide b) {
  const uint64_t lost = isobit_bits_of_wide(isobit_two_sum(&a, b));
  const uint64_t sum = isobit_bits_of_wide(a);
  const bool exact = lost << 1 == 0 || !isobit_wide_is_finite(a);
  return isobit_wide_of_bits(exact ? sum : (sum - ((sum ^ lost) >> 63)) | 1);
}

ISOBIT_INLINE uint32_t isobit_single_to_odd(isobit_wide x) {
  const uint32_t nearest = isobit_narrow(ISOBIT_F32, x);
  const isobit_wide back = isobit_wide_abs(isobit_widen(ISOBIT_F32, nearest));
  const uint32_t above = isobit_wide_less(isobit_wide_abs(x), back) ? 1 : 0;
  const uint32_t below = isobit_wide_less(back, isobit_wide_abs(x)) ? 1 : 0;
  return (nearest - above) | above | below;
}

#endif
