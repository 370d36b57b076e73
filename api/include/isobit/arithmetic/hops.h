/* The conversions that every cast is made of, on bits that are extended with zeros. They have no
 * branch that a compiler cannot turn into a selection. */
#ifndef ISOBIT_ARITHMETIC_HOPS_H
#define ISOBIT_ARITHMETIC_HOPS_H

#include <isobit/arithmetic/wide.h>

/* f32 that was rounded to odd. It is no dtype of a tensor. */
#define ISOBIT_ODD_F32 31u

/* X(from, to) for each hop in which both sides fit 32 bits, and for each other one. */
/* clang-format off */
#define ISOBIT_SHORT_HOPS(X) \
  X(F16, F32) X(BF16, F32) X(F8E4M3, F32) X(F8E5M2, F32) X(F4E2M1, F32) \
  X(F32, F16) X(F32, BF16) X(F32, F8E4M3) X(F32, F8E5M2) X(F32, F4E2M1) \
  X(I8, I32) X(I16, I32) X(U8, I32) X(U16, I32) X(BOOL, I32) \
  X(I32, I8) X(I32, I16) X(I32, U8) X(I32, U16) X(I32, BOOL) \
  X(F32, F32) X(F32, I32) X(F32, BOOL) X(I32, F32) X(I32, ODD_F32)
#define ISOBIT_LONG_HOPS(X) \
  X(F32, F64) X(F64, F64) X(I32, F64) X(I64, F64) X(U64, F64) \
  X(F64, F32) X(I64, F32) X(U64, F32) X(F64, ODD_F32) X(I64, ODD_F32) X(U64, ODD_F32) \
  X(F64, I32) X(F64, I64) X(F64, U64) X(F64, BOOL) \
  X(I32, I64) X(U32, I64) X(U64, I64) X(I64, I32) X(I64, U32) X(I64, U64) X(I64, BOOL)
/* clang-format on */

ISOBIT_INLINE bool isobit_is_signed(isobit_dtype dtype) {
  return dtype >= ISOBIT_I8 && dtype <= ISOBIT_I64;
}

/* Of an integer or bool. */
ISOBIT_INLINE int isobit_integer_bits(isobit_dtype dtype) { return 8 << (dtype - ISOBIT_I8) % 4; }

ISOBIT_INLINE uint64_t isobit_highest_integer(isobit_dtype dtype) {
  return ~(uint64_t)0 >> (64 - isobit_integer_bits(dtype) + (isobit_is_signed(dtype) ? 1 : 0));
}

/* Clamps to what rounds to the largest finite value, and leaves a NaN alone. */
ISOBIT_INLINE float isobit_clamp_single(isobit_dtype dtype, uint32_t bits) {
  const int32_t magnitude = (int32_t)(bits & 0x7FFFFFFFu);
  const uint32_t largest = (uint32_t)isobit_largest(dtype);
  const uint32_t limit = dtype == ISOBIT_F32    ? largest
                         : dtype == ISOBIT_BF16 ? largest << 16
                                                : isobit_single_of_normal(dtype, largest);
  const bool beyond = magnitude > (int32_t)limit && magnitude <= 0x7F800000;
  return isobit_f32_of_bits(beyond ? (bits & 0x80000000u) | limit : bits);
}

ISOBIT_INLINE uint32_t isobit_round_single(isobit_dtype to, bool saturate, uint32_t bits) {
  return isobit_from_single(to,
                            saturate ? isobit_clamp_single(to, bits) : isobit_f32_of_bits(bits));
}

ISOBIT_INLINE uint32_t isobit_short_hop(isobit_dtype from, isobit_dtype to, bool saturate,
                                        uint32_t bits) {
  const int32_t value = (int32_t)bits;
  if (to == ISOBIT_BOOL) return (from == ISOBIT_F32 ? bits << 1 : bits) != 0 ? 1 : 0;
  if (from == ISOBIT_BOOL) return bits != 0 ? 1 : 0;
  if (from == ISOBIT_F32 && to == ISOBIT_I32) {
    const int32_t magnitude = value & 0x7FFFFFFF;
    const uint32_t extreme = magnitude > 0x7F800000 ? 0 : 0x7FFFFFFFu + (bits >> 31);
    const bool fits = magnitude < (127 + 31) << 23;
    const int32_t whole = (int32_t)isobit_f32_of_bits(fits ? bits : 0);
    return fits ? (uint32_t)whole : extreme;
  }
  if (from == ISOBIT_F32) return isobit_round_single(to, saturate, bits);
  if (isobit_is_float(from)) return isobit_single_bits(from, bits);
  if (from != ISOBIT_I32) {
    return (uint32_t)(from == ISOBIT_I8    ? (int32_t)(signed char)bits
                      : from == ISOBIT_I16 ? (int32_t)(short)bits
                                           : value);
  }
  if (to == ISOBIT_F32) return isobit_bits_of_f32((float)value);
  if (to == ISOBIT_ODD_F32) {
    /* From 2^23 on, no narrower format reaches down to the lowest nine bits. */
    const int32_t odd = (value & 0xFF) != 0 ? (value & ~0xFF) | 0x100 : value;
    return isobit_bits_of_f32((float)(value >= -0x800000 && value <= 0x800000 ? value : odd));
  }
  const int32_t highest = (int32_t)isobit_highest_integer(to);
  const int32_t clamped =
      isobit_max(isobit_min(value, highest), isobit_is_signed(to) ? ~highest : 0);
  return (uint32_t)(saturate ? clamped : value) & (0xFFFFFFFFu >> (32 - isobit_integer_bits(to)));
}

/* Of any real dtype; a float must be finite. */
ISOBIT_INLINE isobit_parts isobit_parts_of(isobit_dtype dtype, uint64_t bits) {
  if (isobit_is_float(dtype)) return isobit_unpack(dtype, bits);
  const uint64_t highest = isobit_highest_integer(dtype);
  isobit_parts parts;
  parts.negative = bits > highest;
  parts.significand = parts.negative ? 2 * highest + 2 - bits : bits;
  parts.exponent = 0;
  if (dtype == ISOBIT_BOOL && bits != 0) parts.significand = 1;
  return parts;
}

/* Cuts off the fraction, and stops at 2^64 - 1. */
ISOBIT_INLINE uint64_t isobit_whole_part(isobit_parts parts) {
  if (parts.exponent <= 0) return parts.exponent > -64 ? parts.significand >> -parts.exponent : 0;
  const bool fits = parts.exponent <= isobit_leading_zeros64(parts.significand);
  return fits ? parts.significand << parts.exponent : ~(uint64_t)0;
}

ISOBIT_INLINE uint64_t isobit_truncate_wide(isobit_dtype to, uint64_t bits) {
  const uint64_t highest = isobit_highest_integer(to);
  const uint64_t extreme = bits >> 63 == 0 ? highest : isobit_is_signed(to) ? highest + 1 : 0;
  const int limit = isobit_integer_bits(to) - (isobit_is_signed(to) ? 1 : 0);
  const uint64_t measure = isobit_is_signed(to) ? isobit_magnitude(ISOBIT_F64, bits) : bits;
  const bool fits = measure < isobit_bits_of_wide(isobit_wide_power(limit));
#ifdef ISOBIT_NO_F64
  const uint64_t size = isobit_whole_part(isobit_unpack(ISOBIT_F64, bits));
  const uint64_t whole = (bits >> 63 == 0 ? size : 0 - size) & (2 * highest + 1);
#else
  const double x = isobit_wide_of_bits(fits ? bits : 0);
  const uint64_t whole = to == ISOBIT_I32   ? (uint32_t)(int32_t)x
                         : to == ISOBIT_I64 ? (uint64_t)(int64_t)x
                                            : (uint64_t)x;
#endif
  return fits ? whole : isobit_is_nan(ISOBIT_F64, bits) ? 0 : extreme;
}

/* From i32, i64 or u64 to f64, f32 or odd f32. */
ISOBIT_INLINE uint64_t isobit_float_of_integer(isobit_dtype from, isobit_dtype to, uint64_t bits) {
  isobit_parts parts = isobit_parts_of(from, bits);
  if (to == ISOBIT_ODD_F32) {
    const int dropped = isobit_max(40 - isobit_leading_zeros64(parts.significand | 1), 0);
    const uint64_t kept = parts.significand >> dropped;
    const float odd = (float)(int32_t)(kept | (kept << dropped != parts.significand ? 1 : 0));
    return (isobit_bits_of_f32(odd) + ((uint32_t)dropped << 23)) |
           (parts.negative ? 0x80000000u : 0);
  }
  if (to == ISOBIT_F32)
    return isobit_bits_of_f32(from == ISOBIT_U64 ? (float)bits : (float)(int64_t)bits);
#ifdef ISOBIT_NO_F64
  return isobit_round(ISOBIT_F64, parts);
#else
  return isobit_bits_of_wide(from == ISOBIT_I32   ? (double)(int32_t)bits
                             : from == ISOBIT_I64 ? (double)(int64_t)bits
                                                  : (double)bits);
#endif
}

ISOBIT_INLINE uint64_t isobit_long_hop(isobit_dtype from, isobit_dtype to, bool saturate,
                                       uint64_t bits) {
  if (to == ISOBIT_BOOL) return (from == ISOBIT_F64 ? bits << 1 : bits) != 0 ? 1 : 0;
  if (isobit_is_float(from) && to == ISOBIT_F64) {
    const uint64_t wide =
        from == ISOBIT_F64 ? bits : isobit_bits_of_wide(isobit_widen(ISOBIT_F32, (uint32_t)bits));
    if (isobit_is_nan(ISOBIT_F64, wide)) return isobit_nan(ISOBIT_F64);
    return saturate && !isobit_is_finite(ISOBIT_F64, wide) ? wide - 1 : wide;
  }
  if (from == ISOBIT_F64) {
    if (to == ISOBIT_ODD_F32) return isobit_single_to_odd(isobit_wide_of_bits(bits));
    if (to != ISOBIT_F32) return isobit_truncate_wide(to, bits);
    return isobit_round_single(to, saturate, isobit_narrow(to, isobit_wide_of_bits(bits)));
  }
  if (isobit_is_float(to) || to == ISOBIT_ODD_F32) return isobit_float_of_integer(from, to, bits);
  if (from == ISOBIT_I32) return (uint64_t)(int64_t)(int32_t)bits;
  if (from == ISOBIT_U32) return bits;
  const uint64_t highest = isobit_highest_integer(to);
  const int64_t lowest = isobit_is_signed(to) ? ~(int64_t)highest : 0;
  const bool negative = from == ISOBIT_I64 && (int64_t)bits < 0;
  const uint64_t clamped = negative ? (uint64_t)((int64_t)bits < lowest ? lowest : (int64_t)bits)
                           : bits > highest ? highest
                                            : bits;
  return (saturate ? clamped : bits) & (~(uint64_t)0 >> (64 - isobit_integer_bits(to)));
}

ISOBIT_INLINE bool isobit_is_long(isobit_dtype dtype) {
  return dtype == ISOBIT_F64 || dtype == ISOBIT_I64 || dtype == ISOBIT_U64;
}

/* It is quick where `from` and `to` are constants. */
ISOBIT_INLINE uint64_t isobit_hop(isobit_dtype from, isobit_dtype to, bool saturate,
                                  uint64_t bits) {
  if (isobit_is_long(from) || isobit_is_long(to)) return isobit_long_hop(from, to, saturate, bits);
  return isobit_short_hop(from, to, saturate, (uint32_t)bits);
}

#endif
