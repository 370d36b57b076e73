/* Rounding into any of the seven floats, each with its own rule for overflow. */
#ifndef ISOBIT_ARITHMETIC_ANY_FORMAT_H
#define ISOBIT_ARITHMETIC_ANY_FORMAT_H

#include <isobit/arithmetic/wide.h>

/* What stands for an infinity. */
ISOBIT_INLINE uint64_t isobit_overflow(isobit_dtype dtype, bool negative) {
  if (dtype == ISOBIT_F8E4M3) return isobit_nan(dtype);
  return (negative ? isobit_sign_bit(dtype) : 0) |
         (isobit_largest(dtype) + (isobit_has_infinity(dtype) ? 1 : 0));
}

/* Takes what isobit_round_magnitude does. */
ISOBIT_RARE uint64_t isobit_round_any(isobit_dtype dtype, isobit_parts parts) {
  const uint64_t magnitude = isobit_round_magnitude(dtype, parts);
  if (magnitude > isobit_largest(dtype)) return isobit_overflow(dtype, parts.negative);
  return (parts.negative ? isobit_sign_bit(dtype) : 0) | magnitude;
}

ISOBIT_INLINE uint64_t isobit_round_wide(isobit_dtype dtype, isobit_wide x) {
  const uint64_t bits = isobit_bits_of_wide(x);
  if (dtype == ISOBIT_F32) return isobit_narrow(ISOBIT_F32, x);
  if (isobit_is_nan(ISOBIT_F64, bits)) return isobit_nan(dtype);
  if (dtype == ISOBIT_F64) return bits;
  /* An infinity unpacks as 2^1024, which overflows. */
  return isobit_round_any(dtype, isobit_unpack(ISOBIT_F64, bits));
}

#endif
