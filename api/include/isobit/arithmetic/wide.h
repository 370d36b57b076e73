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

#endif
