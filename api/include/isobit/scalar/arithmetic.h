/* Part of <isobit/scalar.h>: the arithmetic ops, on floats and integers, in integer arithmetic.
 *
 * A sum, product or quotient of narrower floats is rounded to f64 first. That changes no result,
 * since f64 has more than twice their digits, plus two. */
#ifndef ISOBIT_SCALAR_ARITHMETIC_H
#define ISOBIT_SCALAR_ARITHMETIC_H

#include <isobit/arithmetic/soft.h>
#include <isobit/scalar/comparisons.h>
#include <isobit/scalar/sum.h>

ISOBIT_INLINE uint64_t isobit_scalar_neg(isobit_dtype dtype, uint64_t x) {
  return isobit_is_float(dtype) ? x ^ isobit_sign_bit(dtype) : isobit_scalar_narrow(dtype, 0 - x);
}

ISOBIT_INLINE uint64_t isobit_scalar_abs(isobit_dtype dtype, uint64_t x) {
  if (isobit_is_float(dtype)) return isobit_magnitude(dtype, x);
  return x > isobit_highest_integer(dtype) ? isobit_scalar_neg(dtype, x) : x;
}

ISOBIT_INLINE uint64_t isobit_scalar_add(isobit_dtype dtype, uint64_t a, uint64_t b) {
  const uint64_t x = isobit_scalar_widen(dtype, a), y = isobit_scalar_widen(dtype, b);
  return isobit_scalar_narrow(dtype,
                              isobit_is_float(dtype) ? isobit_soft_add(ISOBIT_F64, x, y) : x + y);
}

ISOBIT_INLINE uint64_t isobit_scalar_sub(isobit_dtype dtype, uint64_t a, uint64_t b) {
  return isobit_scalar_add(dtype, a, isobit_scalar_neg(dtype, b));
}

ISOBIT_INLINE uint64_t isobit_scalar_mul(isobit_dtype dtype, uint64_t a, uint64_t b) {
  const uint64_t x = isobit_scalar_widen(dtype, a), y = isobit_scalar_widen(dtype, b);
  return isobit_scalar_narrow(dtype,
                              isobit_is_float(dtype) ? isobit_soft_mul(ISOBIT_F64, x, y) : x * y);
}

ISOBIT_INLINE uint64_t isobit_scalar_div(isobit_dtype dtype, uint64_t a, uint64_t b) {
  const uint64_t x = isobit_scalar_widen(dtype, a), y = isobit_scalar_widen(dtype, b);
  if (isobit_is_float(dtype)) return isobit_scalar_narrow(dtype, isobit_soft_div(ISOBIT_F64, x, y));
  if (b == 0) return 0;
  const uint64_t quotient = isobit_scalar_abs(dtype, a) / isobit_scalar_abs(dtype, b);
  const bool negative = isobit_is_signed(dtype) && (x ^ y) >> 63 != 0;
  return negative ? isobit_scalar_neg(dtype, quotient) : quotient;
}

ISOBIT_INLINE uint64_t isobit_scalar_fma(isobit_dtype dtype, uint64_t a, uint64_t b, uint64_t c) {
  /* A sum would lose the sign of a zero. A product with a zero factor needs no rounding. */
  if (!isobit_is_float(dtype) || isobit_magnitude(dtype, a) == 0 ||
      isobit_magnitude(dtype, b) == 0) {
    return isobit_scalar_add(dtype, isobit_scalar_mul(dtype, a, b), c);
  }
  isobit_sum sum;
  isobit_sum_clear(&sum);
  isobit_sum_add_product(&sum, dtype, a, b);
  isobit_sum_add(&sum, dtype, c);
  return isobit_sum_round(&sum, dtype, 1);
}

/* Ties to even. */
ISOBIT_INLINE uint64_t isobit_scalar_round(isobit_dtype dtype, uint64_t x) {
  if (!isobit_is_float(dtype)) return x;
  const uint64_t sign = (uint64_t)1 << 63;
  /* 2^52, from which on every f64 is whole. */
  const uint64_t whole = (uint64_t)(1023 + 52) << 52;
  const uint64_t wide = isobit_scalar_widen(dtype, x);
  if ((wide & ~sign) >= whole) return isobit_scalar_narrow(dtype, wide);
  const uint64_t raised = isobit_soft_add(ISOBIT_F64, wide & ~sign, whole);
  return isobit_scalar_narrow(dtype,
                              isobit_soft_add(ISOBIT_F64, raised, whole | sign) | (wide & sign));
}

ISOBIT_INLINE uint64_t isobit_scalar_floor(isobit_dtype dtype, uint64_t x) {
  const uint64_t nearest = isobit_scalar_round(dtype, x);
  if (isobit_scalar_less(dtype, x, nearest) == 0) return nearest;
  return isobit_scalar_sub(dtype, nearest, isobit_cast(ISOBIT_I32, dtype, false, 1));
}

#endif
