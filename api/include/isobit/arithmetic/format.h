/* The binary formats f64, f32, f16 and bf16: taking them apart and rounding into them, in integer
 * arithmetic alone. */
#ifndef ISOBIT_ARITHMETIC_FORMAT_H
#define ISOBIT_ARITHMETIC_FORMAT_H

#include <isobit/arithmetic/portable.h>

ISOBIT_INLINE int isobit_fraction_bits(isobit_dtype dtype) {
  return dtype == ISOBIT_F64 ? 52 : dtype == ISOBIT_F32 ? 23 : dtype == ISOBIT_F16 ? 10 : 7;
}

ISOBIT_INLINE int isobit_exponent_bits(isobit_dtype dtype) {
  return dtype == ISOBIT_F64 ? 11 : dtype == ISOBIT_F16 ? 5 : 8;
}

/* The smallest subnormal is 2 to this power. */
ISOBIT_INLINE int isobit_least_exponent(isobit_dtype dtype) {
  return 2 - (1 << (isobit_exponent_bits(dtype) - 1)) - isobit_fraction_bits(dtype);
}

ISOBIT_INLINE uint64_t isobit_sign_bit(isobit_dtype dtype) {
  return (uint64_t)1 << (isobit_fraction_bits(dtype) + isobit_exponent_bits(dtype));
}

ISOBIT_INLINE uint64_t isobit_infinity(isobit_dtype dtype) {
  return isobit_sign_bit(dtype) - ((uint64_t)1 << isobit_fraction_bits(dtype));
}

/* The one NaN that ops compute: positive and quiet. */
ISOBIT_INLINE uint64_t isobit_nan(isobit_dtype dtype) {
  return isobit_infinity(dtype) | (uint64_t)1 << (isobit_fraction_bits(dtype) - 1);
}

ISOBIT_INLINE uint64_t isobit_magnitude(isobit_dtype dtype, uint64_t bits) {
  return bits & (isobit_sign_bit(dtype) - 1);
}

ISOBIT_INLINE bool isobit_is_finite(isobit_dtype dtype, uint64_t bits) {
  return isobit_magnitude(dtype, bits) < isobit_infinity(dtype);
}

ISOBIT_INLINE bool isobit_is_nan(isobit_dtype dtype, uint64_t bits) {
  return isobit_magnitude(dtype, bits) > isobit_infinity(dtype);
}

/* The value significand * 2^exponent, with a sign. */
typedef struct isobit_parts {
  uint64_t significand;
  int exponent;
  bool negative;
} isobit_parts;

/* `bits` must be finite. */
ISOBIT_INLINE isobit_parts isobit_unpack(isobit_dtype dtype, uint64_t bits) {
  const uint64_t magnitude = isobit_magnitude(dtype, bits);
  const int binades = isobit_max((int)(magnitude >> isobit_fraction_bits(dtype)) - 1, 0);
  isobit_parts parts;
  parts.significand = magnitude - ((uint64_t)binades << isobit_fraction_bits(dtype));
  parts.exponent = isobit_least_exponent(dtype) + binades;
  parts.negative = bits != magnitude;
  return parts;
}

/* Rounds to nearest, ties to even. A significand that lost bits must have its lowest bit set, and
 * be at least two bits longer than the format's. */
ISOBIT_INLINE uint64_t isobit_round(isobit_dtype dtype, isobit_parts parts) {
  const uint64_t sign = parts.negative ? isobit_sign_bit(dtype) : 0;
  if (parts.significand == 0) return sign;
  const int fraction_bits = isobit_fraction_bits(dtype);
  const int zeros = isobit_leading_zeros64(parts.significand);
  const uint64_t aligned = parts.significand << zeros;
  /* Of the result's last place, above that of the subnormals. */
  const int binades = parts.exponent - zeros + 63 - fraction_bits - isobit_least_exponent(dtype);
  if (binades >= (1 << isobit_exponent_bits(dtype)) - 2) return sign | isobit_infinity(dtype);
  const int dropped = 63 - fraction_bits - isobit_min(binades, 0);
  if (dropped > 64) return sign;
  const uint64_t kept = aligned >> (dropped - 1) >> 1;
  const uint64_t rest = aligned << (64 - dropped);
  const uint64_t up = (rest | (kept & 1)) > (uint64_t)1 << 63 ? 1 : 0;
  /* The hidden bit and the carry both run on into the exponent, up to infinity. */
  return sign | (((uint64_t)isobit_max(binades, 0) << fraction_bits) + kept + up);
}

/* The `cast` of one element. */
ISOBIT_INLINE uint64_t isobit_convert(isobit_dtype from, isobit_dtype to, uint64_t bits) {
  const uint64_t magnitude = isobit_magnitude(from, bits);
  if (magnitude > isobit_infinity(from)) return isobit_nan(to);
  if (magnitude == isobit_infinity(from)) {
    return (bits != magnitude ? isobit_sign_bit(to) : 0) | isobit_infinity(to);
  }
  return isobit_round(to, isobit_unpack(from, bits));
}

/* Rounding is monotonic and keeps signs, so this is also relu before the rounding. NaN must be the
 * positive one. */
ISOBIT_INLINE uint64_t isobit_relu(isobit_dtype dtype, uint64_t bits) {
  return (bits & isobit_sign_bit(dtype)) != 0 ? 0 : bits;
}

#endif
