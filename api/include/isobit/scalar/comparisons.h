/* Part of <isobit/scalar.h>: the ops that compare, and those that choose by comparing. */
#ifndef ISOBIT_SCALAR_COMPARISONS_H
#define ISOBIT_SCALAR_COMPARISONS_H

#include <isobit/scalar/conversions.h>

ISOBIT_INLINE bool isobit_scalar_is_nan(isobit_dtype dtype, uint64_t x) {
  return isobit_is_float(dtype) && isobit_is_nan(dtype, x);
}

/* A number that rises with the value, and has -0 just below +0. `x` is no NaN. */
ISOBIT_INLINE uint64_t isobit_scalar_rank(isobit_dtype dtype, uint64_t x) {
  const uint64_t top = (uint64_t)1 << 63;
  const uint64_t wide = isobit_scalar_widen(dtype, x);
  if (isobit_is_float(dtype)) return wide >= top ? ~wide : wide | top;
  return isobit_is_signed(dtype) ? wide ^ top : wide;
}

/* These three give a bool: 1 or 0. */
ISOBIT_INLINE uint64_t isobit_scalar_less_equal(isobit_dtype dtype, uint64_t a, uint64_t b) {
  if (isobit_scalar_is_nan(dtype, a) || isobit_scalar_is_nan(dtype, b)) return 0;
  if (isobit_is_float(dtype) && isobit_magnitude(dtype, a | b) == 0) return 1;
  return isobit_scalar_rank(dtype, a) <= isobit_scalar_rank(dtype, b) ? 1 : 0;
}

ISOBIT_INLINE uint64_t isobit_scalar_less(isobit_dtype dtype, uint64_t a, uint64_t b) {
  return isobit_scalar_less_equal(dtype, a, b) & ~isobit_scalar_less_equal(dtype, b, a);
}

ISOBIT_INLINE uint64_t isobit_scalar_equal(isobit_dtype dtype, uint64_t a, uint64_t b) {
  return isobit_scalar_less_equal(dtype, a, b) & isobit_scalar_less_equal(dtype, b, a);
}

ISOBIT_INLINE uint64_t isobit_scalar_maximum(isobit_dtype dtype, uint64_t a, uint64_t b) {
  if (isobit_scalar_is_nan(dtype, a) || isobit_scalar_is_nan(dtype, b)) return isobit_nan(dtype);
  return isobit_scalar_rank(dtype, a) > isobit_scalar_rank(dtype, b) ? a : b;
}

ISOBIT_INLINE uint64_t isobit_scalar_minimum(isobit_dtype dtype, uint64_t a, uint64_t b) {
  if (isobit_scalar_is_nan(dtype, a) || isobit_scalar_is_nan(dtype, b)) return isobit_nan(dtype);
  return isobit_scalar_rank(dtype, a) < isobit_scalar_rank(dtype, b) ? a : b;
}

ISOBIT_INLINE uint64_t isobit_scalar_relu(isobit_dtype dtype, uint64_t x) {
  return isobit_scalar_maximum(dtype, x, 0);
}

#endif
