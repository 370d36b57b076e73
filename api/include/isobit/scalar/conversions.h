/* Part of <isobit/scalar.h>: `cast`, and the widening that the other parts compute in. */
#ifndef ISOBIT_SCALAR_CONVERSIONS_H
#define ISOBIT_SCALAR_CONVERSIONS_H

#include <isobit/arithmetic/any_format.h>
#include <isobit/arithmetic/cast.h>

ISOBIT_INLINE uint64_t isobit_scalar_cast(isobit_dtype from, isobit_dtype to, bool saturate,
                                          uint64_t x) {
  return isobit_cast(from, to, saturate, x);
}

/* Whether a `checked` cast takes the value. */
ISOBIT_INLINE bool isobit_scalar_fits(isobit_dtype from, isobit_dtype to, uint64_t x) {
  return isobit_fits(from, to, x);
}

/* The same value in 64 bits: a float as an f64, and an integer or bool extended by its sign. */
ISOBIT_INLINE uint64_t isobit_scalar_widen(isobit_dtype dtype, uint64_t x) {
  if (dtype == ISOBIT_F64) return x;
  if (isobit_is_float(dtype)) {
    if (isobit_is_finite(dtype, x)) return isobit_round(ISOBIT_F64, isobit_unpack(dtype, x));
    if (isobit_is_nan(dtype, x)) return isobit_nan(ISOBIT_F64);
    return isobit_overflow(ISOBIT_F64, x != isobit_magnitude(dtype, x));
  }
  if (dtype == ISOBIT_BOOL) return x != 0 ? 1 : 0;
  const uint64_t sign = isobit_is_signed(dtype) ? isobit_highest_integer(dtype) + 1 : 0;
  return (x ^ sign) - sign;
}

/* The way back: an f64 is rounded, and an integer wraps. */
ISOBIT_INLINE uint64_t isobit_scalar_narrow(isobit_dtype dtype, uint64_t wide) {
  if (!isobit_is_float(dtype)) return wide & ~(uint64_t)0 >> (64 - isobit_integer_bits(dtype));
  if (isobit_is_nan(ISOBIT_F64, wide)) return isobit_nan(dtype);
  /* An infinity unpacks as 2^1024, which overflows. */
  return isobit_round_any(dtype, isobit_unpack(ISOBIT_F64, wide));
}

#endif
