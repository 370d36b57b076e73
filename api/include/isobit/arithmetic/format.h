/* The binary floating-point formats: taking them apart and rounding into them, in integer
 * arithmetic alone. f8e4m3 has no infinity, and f4e2m1 no NaN either; a function that speaks of
 * infinity takes only the others. */
#ifndef ISOBIT_ARITHMETIC_FORMAT_H
#define ISOBIT_ARITHMETIC_FORMAT_H

#include <isobit/arithmetic/portable.h>

ISOBIT_INLINE bool isobit_is_float(isobit_dtype dtype) { return dtype <= ISOBIT_F4E2M1; }

/* These two tables have a byte for each float's code, from the right. */
ISOBIT_INLINE int isobit_fraction_bits(isobit_dtype dtype) {
  return (int)(0x010203070A173400u >> 8 * dtype & 0xFF);
}

ISOBIT_INLINE int isobit_exponent_bits(isobit_dtype dtype) {
  return (int)(0x0205040805080B00u >> 8 * dtype & 0xFF);
}

ISOBIT_INLINE bool isobit_has_infinity(isobit_dtype dtype) {
  return dtype != ISOBIT_F8E4M3 && dtype != ISOBIT_F4E2M1;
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

/* The largest finite value. */
ISOBIT_INLINE uint64_t isobit_largest(isobit_dtype dtype) {
  if (isobit_has_infinity(dtype)) return isobit_infinity(dtype) - 1;
  return isobit_sign_bit(dtype) - (dtype == ISOBIT_F8E4M3 ? 2 : 1);
}

/* The one NaN that ops compute: positive and quiet. f4e2m1 has +6 in its place. */
ISOBIT_INLINE uint64_t isobit_nan(isobit_dtype dtype) {
  if (!isobit_has_infinity(dtype)) return isobit_sign_bit(dtype) - 1;
  return isobit_infinity(dtype) | (uint64_t)1 << (isobit_fraction_bits(dtype) - 1);
}

ISOBIT_INLINE uint64_t isobit_magnitude(isobit_dtype dtype, uint64_t bits) {
  return bits & (isobit_sign_bit(dtype) - 1);
}

ISOBIT_INLINE bool isobit_is_finite(isobit_dtype dtype, uint64_t bits) {
  return isobit_magnitude(dtype, bits) <= isobit_largest(dtype);
}

ISOBIT_INLINE bool isobit_is_nan(isobit_dtype dtype, uint64_t bits) {
  return isobit_magnitude(dtype, bits) >
         isobit_largest(dtype) + (isobit_has_infinity(dtype) ? 1 : 0);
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

/* Rounds to nearest, ties to even; past the largest finite value, to some greater number. A
 * significand that lost bits must have its lowest bit set, and be at least two bits longer than the
 * format's. */
ISOBIT_INLINE uint64_t isobit_round_magnitude(isobit_dtype dtype, isobit_parts parts) {
  if (parts.significand == 0) return 0;
  const int fraction_bits = isobit_fraction_bits(dtype);
  const int zeros = isobit_leading_zeros64(parts.significand);
  const uint64_t aligned = parts.significand << zeros;
  /* Of the result's last place, above that of the subnormals. */
  const int binades = parts.exponent - zeros + 63 - fraction_bits - isobit_least_exponent(dtype);
  const int dropped = 63 - fraction_bits - isobit_min(binades, 0);
  if (dropped > 64) return 0;
  const uint64_t kept = aligned >> (dropped - 1) >> 1;
  const uint64_t rest = aligned << (64 - dropped);
  const uint64_t up = (rest | (kept & 1)) > (uint64_t)1 << 63 ? 1 : 0;
  /* The hidden bit and the carry both run on into the exponent. */
  const int field = isobit_min(isobit_max(binades, 0), 1 << isobit_exponent_bits(dtype));
  return ((uint64_t)field << fraction_bits) + kept + up;
}

/* The same with the sign, and overflowing to infinity. */
ISOBIT_INLINE uint64_t isobit_round(isobit_dtype dtype, isobit_parts parts) {
  const uint64_t magnitude = isobit_round_magnitude(dtype, parts);
  return (parts.negative ? isobit_sign_bit(dtype) : 0) |
         (magnitude < isobit_infinity(dtype) ? magnitude : isobit_infinity(dtype));
}

/* Between formats that have an infinity. */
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
