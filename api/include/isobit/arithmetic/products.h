/* a * b + c and a * b + c * d, rounded once: `fma`, and the parts of a complex `mul`. */
#ifndef ISOBIT_ARITHMETIC_PRODUCTS_H
#define ISOBIT_ARITHMETIC_PRODUCTS_H

#include <isobit/arithmetic/wide.h>

/* Takes the bits of f32 values. */
ISOBIT_INLINE isobit_wide isobit_single_product(uint32_t a, uint32_t b) {
  return isobit_wide_mul(isobit_widen(ISOBIT_F32, a), isobit_widen(ISOBIT_F32, b));
}

ISOBIT_INLINE isobit_wide isobit_fma_to_odd(uint32_t a, uint32_t b, uint32_t c) {
  return isobit_add_to_odd(isobit_single_product(a, b), isobit_widen(ISOBIT_F32, c));
}

/* As a sum of two terms, so an exact zero is +0. */
ISOBIT_INLINE uint32_t isobit_single_products(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
  const isobit_wide sum =
      isobit_add_to_odd(isobit_single_product(a, b), isobit_single_product(c, d));
  return isobit_narrow(ISOBIT_F32, isobit_wide_add(sum, isobit_wide_zero()));
}

/* (high * 2^64 + low) * 2^exponent, with its highest bit at place 124 or 125. */
typedef struct isobit_long_product {
  uint64_t high;
  uint64_t low;
  int exponent;
  bool negative;
} isobit_long_product;

ISOBIT_INLINE isobit_long_product isobit_multiply_long(uint64_t a, uint64_t b) {
  isobit_long_product product = {0, 0, -4096, (a ^ b) >> 63 != 0};
  if (a << 1 == 0 || b << 1 == 0) return product;
  const isobit_parts x = isobit_normalize(ISOBIT_F64, a, 62);
  const isobit_parts y = isobit_normalize(ISOBIT_F64, b, 62);
  product.high = isobit_high_product(x.significand, y.significand);
  product.low = x.significand * y.significand;
  product.exponent = x.exponent + y.exponent;
  return product;
}

/* Keeps what it loses in the lowest bit. The lowest 20 are zero, so it loses nothing of a product
 * that could cancel the other. */
ISOBIT_INLINE isobit_long_product isobit_align_long(isobit_long_product x, int exponent) {
  ISOBIT_ROLLED for (int gap = isobit_min(exponent - x.exponent, 128); gap > 0; gap -= 63) {
    const int step = isobit_min(gap, 63);
    x.low = x.high << (64 - step) | x.low >> step | (x.low << (64 - step) != 0 ? 1 : 0);
    x.high >>= step;
  }
  return x;
}

ISOBIT_INLINE uint64_t isobit_special_product(uint64_t a, uint64_t b) {
  const bool finite = isobit_is_finite(ISOBIT_F64, a) && isobit_is_finite(ISOBIT_F64, b);
  return finite ? 0 : isobit_soft_mul(ISOBIT_F64, a, b);
}

ISOBIT_RARE uint64_t isobit_products_in_integers(uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
  const uint64_t special =
      isobit_soft_add(ISOBIT_F64, isobit_special_product(a, b), isobit_special_product(c, d));
  if (special != 0) return special;
  isobit_long_product x = isobit_multiply_long(a, b);
  isobit_long_product y = isobit_multiply_long(c, d);
  const int exponent = isobit_max(x.exponent, y.exponent);
  x = isobit_align_long(x, exponent);
  y = isobit_align_long(y, exponent);
  const bool swap = y.high > x.high || (y.high == x.high && y.low > x.low);
  const isobit_long_product large = swap ? y : x;
  const isobit_long_product small = swap ? x : y;
  const bool subtract = x.negative != y.negative;
  const uint64_t low = subtract ? large.low - small.low : large.low + small.low;
  const uint64_t high = subtract ? large.high - small.high - (low > large.low ? 1 : 0)
                                 : large.high + small.high + (low < large.low ? 1 : 0);
  const int zeros = high != 0 ? isobit_leading_zeros64(high) : 64;
  isobit_parts sum;
  sum.significand =
      high != 0 ? high << zeros | low >> (64 - zeros) | (low << zeros != 0 ? 1 : 0) : low;
  sum.exponent = exponent + 64 - zeros;
  sum.negative = large.negative && sum.significand != 0;
  return isobit_round(ISOBIT_F64, sum);
}

#ifndef ISOBIT_NO_F64
/* The same for f64. With m = |ab| + |cd| and u = 2^-53, `rest` is under 2um and errs by under
 * 4u^2 m, underflow included; the radius is 16u^2 m. */
ISOBIT_INLINE uint64_t isobit_double_products(double a, double b, double c, double d) {
  double sum = a * b;
  const double other = c * d;
  const double size = fabs(sum) + fabs(other);
  const double errors = fma(a, b, -sum) + fma(c, d, -other);
  const double rest = isobit_two_sum(&sum, other) + errors;
  const double radius = size * isobit_wide_power(-102);
  const double low = sum + (rest - radius);
  if (size > isobit_wide_power(-900) && size < isobit_wide_power(1000) &&
      low == sum + (rest + radius)) {
    return isobit_bits_of_wide(low);
  }
  return isobit_products_in_integers(isobit_bits_of_wide(a), isobit_bits_of_wide(b),
                                     isobit_bits_of_wide(c), isobit_bits_of_wide(d));
}
#endif

#endif
