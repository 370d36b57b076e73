/* The last tier of the elementary functions, in integers alone. It settles special values, exact
 * cases and the roots directly, and sums a series in ever more limbs for the rest. */
#ifndef ISOBIT_ARITHMETIC_FUNCTIONS_PRECISE_H
#define ISOBIT_ARITHMETIC_FUNCTIONS_PRECISE_H

#include <isobit/arithmetic/functions/series.h>

/* floor(sqrt(y)) = floor(sqrt(floor(y))), so a long division can feed a square root, two bits for
 * one. Both are exact. */
ISOBIT_INLINE uint64_t isobit_soft_rsqrt(isobit_dtype dtype, uint64_t x) {
  if (isobit_magnitude(dtype, x) == 0) return x | isobit_infinity(dtype);
  if (x >= isobit_infinity(dtype)) return x == isobit_infinity(dtype) ? 0 : isobit_nan(dtype);
  isobit_parts root = isobit_normalize(dtype, x, 52);
  const int odd = root.exponent & 1;
  const int steps = isobit_fraction_bits(dtype) + 4;
  const uint64_t divisor = root.significand << odd;
  uint64_t dividend = (uint64_t)1 << 51;
  uint64_t remainder = 0;
  root.significand = 0;
  ISOBIT_ROLLED for (int step = 0; step < 2 * steps; ++step) {
    const bool fits = dividend >= divisor;
    dividend = (dividend - (fits ? divisor : 0)) << 1;
    remainder = remainder << 1 | (fits ? 1 : 0);
    if (step % 2 == 0) continue;
    const uint64_t trial = root.significand << 2 | 1;
    root.significand = root.significand << 1 | (remainder >= trial ? 1 : 0);
    if (remainder >= trial) remainder -= trial;
  }
  root.significand |= (remainder | dividend) != 0 ? 1 : 0;
  root.exponent = -(root.exponent - odd + 52) / 2 - (steps - 1);
  return isobit_round(dtype, root);
}

/* The result if it needs no series, and otherwise ISOBIT_UNDECIDED. */
ISOBIT_INLINE uint64_t isobit_plain_result(int function, isobit_dtype dtype, uint64_t bits) {
  if (function == ISOBIT_FUNCTION_SQRT) return isobit_soft_sqrt(dtype, bits);
  if (function == ISOBIT_FUNCTION_RSQRT) return isobit_soft_rsqrt(dtype, bits);
  const uint64_t nan = isobit_nan(dtype);
  if (isobit_is_nan(dtype, bits)) return nan;
  const int fraction_bits = isobit_fraction_bits(dtype);
  const int bias = (1 << (isobit_exponent_bits(dtype) - 1)) - 1;
  const uint64_t infinity = isobit_infinity(dtype);
  const uint64_t one = (uint64_t)bias << fraction_bits;
  const uint64_t magnitude = isobit_magnitude(dtype, bits);
  const uint64_t sign = bits ^ magnitude;
  /* |x| < 2^(binade + 1), and a normal |x| is at least 2^binade. */
  const int binade = (int)(magnitude >> fraction_bits) - bias;
  const bool tiny = magnitude == 0 || binade < -4 - fraction_bits;
  switch (function) {
    case ISOBIT_FUNCTION_EXP:
    case ISOBIT_FUNCTION_EXP2:
      if (binade >= 11) return sign != 0 ? 0 : infinity;
      if (function == ISOBIT_FUNCTION_EXP2 && sign != 0) {
        /* The one tie: half of the least subnormal. */
        const isobit_parts tie = {(uint64_t)(1 - isobit_least_exponent(dtype)), 0, true};
        if (bits == isobit_round(dtype, tie)) return 0;
      }
      return tiny ? one : ISOBIT_UNDECIDED;
    case ISOBIT_FUNCTION_LOG:
    case ISOBIT_FUNCTION_LOG2:
      if (magnitude == 0) return isobit_sign_bit(dtype) | infinity;
      if (bits >= infinity) return bits == infinity ? infinity : nan;
      return bits == one ? 0 : ISOBIT_UNDECIDED;
    case ISOBIT_FUNCTION_SIN: return magnitude == infinity ? nan : tiny ? bits : ISOBIT_UNDECIDED;
    case ISOBIT_FUNCTION_COS: return magnitude == infinity ? nan : tiny ? one : ISOBIT_UNDECIDED;
    case ISOBIT_FUNCTION_TANH: return binade >= 5 ? sign | one : tiny ? bits : ISOBIT_UNDECIDED;
    case ISOBIT_FUNCTION_ERF:
      return binade >= 3 ? sign | one : magnitude == 0 ? bits : ISOBIT_UNDECIDED;
    case ISOBIT_FUNCTION_SIGMOID:
      if (binade >= 8) return sign != 0 ? 0 : one;
      return tiny ? one - ((uint64_t)1 << fraction_bits) : ISOBIT_UNDECIDED;
    default:
      if (binade >= 4) return sign != 0 ? sign : bits;
      return magnitude == 0 ? bits : ISOBIT_UNDECIDED;
  }
}

/* The result, or ISOBIT_UNDECIDED if 480 bits are too few, which the caller must report. */
ISOBIT_RARE uint64_t isobit_function_in_integers(int function, isobit_dtype dtype, uint64_t bits) {
  uint64_t result = isobit_plain_result(function, dtype, bits);
  ISOBIT_ROLLED for (int n = dtype == ISOBIT_F64 ? 5 : 3;
                     result == ISOBIT_UNDECIDED && n < 2 * ISOBIT_MOST_LIMBS; n *= 2) {
    result = isobit_function_in_limbs(isobit_min(n, ISOBIT_MOST_LIMBS), function, dtype, bits);
  }
  return result;
}

#endif
