/* IEEE 754's add, multiply, divide and square root on the bits of any format, in integer arithmetic
 * alone. Each rounds to nearest, and gives the canonical NaN. */
#ifndef ISOBIT_ARITHMETIC_SOFT_H
#define ISOBIT_ARITHMETIC_SOFT_H

#include <isobit/arithmetic/format.h>

/* `bits` is finite and not zero. The significand's highest set bit becomes bit `top`. */
ISOBIT_INLINE isobit_parts isobit_normalize(isobit_dtype dtype, uint64_t bits, int top) {
  isobit_parts parts = isobit_unpack(dtype, bits);
  const int shift = isobit_leading_zeros64(parts.significand) - (63 - top);
  parts.significand <<= shift;
  parts.exponent -= shift;
  return parts;
}

ISOBIT_INLINE uint64_t isobit_soft_add(isobit_dtype dtype, uint64_t a, uint64_t b) {
  const bool a_is_larger = isobit_magnitude(dtype, a) >= isobit_magnitude(dtype, b);
  const uint64_t large = a_is_larger ? a : b;
  const uint64_t small = a_is_larger ? b : a;
  const bool cancels = (a ^ b) == isobit_sign_bit(dtype);
  if (!isobit_is_finite(dtype, large)) {
    return cancels || isobit_is_nan(dtype, large) ? isobit_nan(dtype) : large;
  }
  if (cancels) return 0;
  isobit_parts sum = isobit_unpack(dtype, large);
  const isobit_parts term = isobit_unpack(dtype, small);
  const int guard = 61 - isobit_fraction_bits(dtype);
  const int gap = isobit_min(sum.exponent - term.exponent, 63);
  const uint64_t whole = term.significand << guard;
  const uint64_t aligned = whole >> gap | (whole >> gap << gap != whole ? 1 : 0);
  sum.significand <<= guard;
  sum.significand += sum.negative == term.negative ? aligned : 0 - aligned;
  sum.exponent -= guard;
  return isobit_round(dtype, sum);
}

ISOBIT_INLINE uint64_t isobit_soft_mul(isobit_dtype dtype, uint64_t a, uint64_t b) {
  const uint64_t sign = (a ^ b) & isobit_sign_bit(dtype);
  const bool has_zero = isobit_magnitude(dtype, a) == 0 || isobit_magnitude(dtype, b) == 0;
  if (!isobit_is_finite(dtype, a) || !isobit_is_finite(dtype, b)) {
    const bool invalid = has_zero || isobit_is_nan(dtype, a) || isobit_is_nan(dtype, b);
    return invalid ? isobit_nan(dtype) : sign | isobit_infinity(dtype);
  }
  if (has_zero) return sign;
  const isobit_parts x = isobit_normalize(dtype, a, 63);
  const isobit_parts y = isobit_normalize(dtype, b, 63);
  isobit_parts product;
  product.significand = isobit_high_product(x.significand, y.significand) |
                        (x.significand * y.significand != 0 ? 1 : 0);
  product.exponent = x.exponent + y.exponent + 64;
  product.negative = sign != 0;
  return isobit_round(dtype, product);
}

ISOBIT_INLINE uint64_t isobit_soft_div(isobit_dtype dtype, uint64_t a, uint64_t b) {
  const uint64_t sign = (a ^ b) & isobit_sign_bit(dtype);
  const bool overflows = !isobit_is_finite(dtype, a) || isobit_magnitude(dtype, b) == 0;
  const bool vanishes = !isobit_is_finite(dtype, b) || isobit_magnitude(dtype, a) == 0;
  if (isobit_is_nan(dtype, a) || isobit_is_nan(dtype, b) || (overflows && vanishes)) {
    return isobit_nan(dtype);
  }
  if (overflows || vanishes) return sign | (overflows ? isobit_infinity(dtype) : 0);
  const isobit_parts dividend = isobit_normalize(dtype, a, 62);
  const isobit_parts divisor = isobit_normalize(dtype, b, 62);
  const int steps = isobit_fraction_bits(dtype) + 4;
  uint64_t remainder = dividend.significand;
  isobit_parts quotient;
  quotient.significand = 0;
  ISOBIT_ROLLED for (int step = 0; step < steps; ++step) {
    const bool fits = remainder >= divisor.significand;
    quotient.significand = quotient.significand << 1 | (fits ? 1 : 0);
    remainder = (remainder - (fits ? divisor.significand : 0)) << 1;
  }
  quotient.significand |= remainder != 0 ? 1 : 0;
  quotient.exponent = dividend.exponent - divisor.exponent - (steps - 1);
  quotient.negative = sign != 0;
  return isobit_round(dtype, quotient);
}

ISOBIT_INLINE uint64_t isobit_soft_sqrt(isobit_dtype dtype, uint64_t x) {
  if (isobit_magnitude(dtype, x) == 0 || x == isobit_infinity(dtype)) return x;
  if (x > isobit_infinity(dtype)) return isobit_nan(dtype);
  isobit_parts root = isobit_normalize(dtype, x, 62);
  const int odd = root.exponent & 1;
  const int steps = isobit_fraction_bits(dtype) + 3;
  uint64_t radicand = root.significand << odd;
  uint64_t remainder = 0;
  root.significand = 0;
  ISOBIT_ROLLED for (int step = 0; step < steps; ++step) {
    const uint64_t trial = root.significand << 2 | 1;
    remainder = remainder << 2 | radicand >> 62;
    radicand <<= 2;
    root.significand = root.significand << 1 | (remainder >= trial ? 1 : 0);
    if (remainder >= trial) remainder -= trial;
  }
  root.significand |= remainder != 0 ? 1 : 0;
  root.exponent = (root.exponent - odd) / 2 + 32 - steps;
  return isobit_round(dtype, root);
}

#endif
