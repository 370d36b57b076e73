/* The wide type where there is no f64: its bits, in an integer. Include wide.h. */
#ifndef ISOBIT_ARITHMETIC_WIDE_INTEGER_H
#define ISOBIT_ARITHMETIC_WIDE_INTEGER_H

#include <isobit/arithmetic/single.h>

typedef uint64_t isobit_wide;

ISOBIT_INLINE isobit_wide isobit_wide_of_bits(uint64_t bits) { return bits; }
ISOBIT_INLINE uint64_t isobit_bits_of_wide(isobit_wide x) { return x; }

/* RN(value * 2^exponent). */
ISOBIT_RARE isobit_wide isobit_wide_of_fixed(int64_t value, int exponent) {
  isobit_parts parts;
  parts.significand = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
  parts.exponent = exponent;
  parts.negative = value < 0;
  return isobit_round(ISOBIT_F64, parts);
}

ISOBIT_INLINE isobit_wide isobit_wide_of_count(uint64_t count) {
  return isobit_wide_of_fixed((int64_t)count, 0);
}

ISOBIT_RARE isobit_wide isobit_wide_add(isobit_wide a, isobit_wide b) {
  return isobit_soft_add(ISOBIT_F64, a, b);
}

ISOBIT_INLINE isobit_wide isobit_wide_sub(isobit_wide a, isobit_wide b) {
  return isobit_wide_add(a, b ^ isobit_sign_bit(ISOBIT_F64));
}

ISOBIT_RARE isobit_wide isobit_wide_mul(isobit_wide a, isobit_wide b) {
  return isobit_soft_mul(ISOBIT_F64, a, b);
}

ISOBIT_RARE isobit_wide isobit_wide_div(isobit_wide a, isobit_wide b) {
  return isobit_soft_div(ISOBIT_F64, a, b);
}

ISOBIT_RARE isobit_wide isobit_wide_sqrt(isobit_wide x) { return isobit_soft_sqrt(ISOBIT_F64, x); }

ISOBIT_INLINE isobit_wide isobit_wide_abs(isobit_wide x) { return isobit_magnitude(ISOBIT_F64, x); }
ISOBIT_INLINE bool isobit_wide_is_zero(isobit_wide x) { return isobit_wide_abs(x) == 0; }

/* For values that are not negative. */
ISOBIT_INLINE bool isobit_wide_less(isobit_wide a, isobit_wide b) {
  return a < b && b <= isobit_infinity(ISOBIT_F64);
}

ISOBIT_RARE isobit_wide isobit_widen_single(uint32_t bits) {
  return isobit_convert(ISOBIT_F32, ISOBIT_F64, bits);
}

ISOBIT_INLINE isobit_wide isobit_widen(isobit_dtype dtype, uint32_t bits) {
  return isobit_widen_single(isobit_single_bits(dtype, bits));
}

ISOBIT_RARE uint32_t isobit_narrow(isobit_dtype dtype, isobit_wide x) {
  return (uint32_t)isobit_convert(ISOBIT_F64, dtype, x);
}

#endif
