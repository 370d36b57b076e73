/* f32 as the carrier of itself and of every narrower float, all of whose values it holds. */
#ifndef ISOBIT_ARITHMETIC_SINGLE_H
#define ISOBIT_ARITHMETIC_SINGLE_H

#include <isobit/arithmetic/soft.h>

/* These three serve f16, f8 and f4, all of whose values are normal in f32. */
ISOBIT_INLINE uint32_t isobit_single_of_normal(isobit_dtype dtype, uint32_t magnitude) {
  const int bias = (1 << (isobit_exponent_bits(dtype) - 1)) - 1;
  return (magnitude << (23 - isobit_fraction_bits(dtype))) + ((uint32_t)(127 - bias) << 23);
}

ISOBIT_INLINE float isobit_single_of_small(isobit_dtype dtype, uint32_t bits) {
  const int32_t magnitude = (int32_t)(bits & ((uint32_t)isobit_sign_bit(dtype) - 1));
  const int32_t largest = (int32_t)isobit_largest(dtype);
  const float least = isobit_f32_of_bits((uint32_t)(127 + isobit_least_exponent(dtype)) << 23);
  const uint32_t finite = magnitude < 1 << isobit_fraction_bits(dtype)
                              ? isobit_bits_of_f32((float)magnitude * least)
                              : isobit_single_of_normal(dtype, (uint32_t)magnitude);
  const uint32_t special =
      isobit_has_infinity(dtype) && magnitude == largest + 1 ? 0x7F800000u : 0x7FC00000u;
  const uint32_t sign = bits >> (isobit_exponent_bits(dtype) + isobit_fraction_bits(dtype)) << 31;
  return isobit_f32_of_bits(sign | (magnitude <= largest ? finite : special));
}

ISOBIT_INLINE uint32_t isobit_small_of_single(isobit_dtype dtype, uint32_t bits) {
  const int32_t magnitude = (int32_t)(bits & 0x7FFFFFFFu);
  const int dropped = 23 - isobit_fraction_bits(dtype);
  /* Beside this, the last place of f32 is that of the format's subnormals. */
  const uint32_t beside = (uint32_t)(127 + 23 + isobit_least_exponent(dtype)) << 23;
  const uint32_t subnormal =
      isobit_bits_of_f32(isobit_f32_of_bits((uint32_t)magnitude) + isobit_f32_of_bits(beside)) -
      beside;
  const uint32_t rebiased = (uint32_t)magnitude - isobit_single_of_normal(dtype, 0);
  const uint32_t normal =
      (rebiased + (1u << (dropped - 1)) - 1 + (rebiased >> dropped & 1)) >> dropped;
  const int32_t least_normal =
      (int32_t)isobit_single_of_normal(dtype, 1u << isobit_fraction_bits(dtype));
  const int32_t overflow = (int32_t)isobit_largest(dtype) + (dtype == ISOBIT_F4E2M1 ? 0 : 1);
  const int32_t rounded =
      isobit_min((int32_t)(magnitude < least_normal ? subnormal : normal), overflow);
  const uint32_t sign = bits >> 31 << (isobit_exponent_bits(dtype) + isobit_fraction_bits(dtype));
  const bool is_nan = magnitude > 0x7F800000 || (dtype == ISOBIT_F8E4M3 && rounded == overflow);
  return is_nan ? (uint32_t)isobit_nan(dtype) : sign | (uint32_t)rounded;
}

/* Exact; a NaN stays some NaN. */
ISOBIT_INLINE float isobit_to_single(isobit_dtype dtype, uint32_t bits) {
  if (dtype == ISOBIT_F32 || dtype == ISOBIT_BF16) {
    return isobit_f32_of_bits(dtype == ISOBIT_BF16 ? bits << 16 : bits);
  }
  if (dtype != ISOBIT_F16) return isobit_single_of_small(dtype, bits);
#if defined(__OPENCL_C_VERSION__)
  const ushort stored = (ushort)bits;
  return vload_half(0, (const half*)&stored);
#elif defined(__CUDACC__)
  float x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"((uint16_t)bits));
  return x;
#else
  return isobit_single_of_small(dtype, bits);
#endif
}

ISOBIT_INLINE uint32_t isobit_single_bits(isobit_dtype dtype, uint32_t bits) {
  return isobit_bits_of_f32(isobit_to_single(dtype, bits));
}

ISOBIT_INLINE bool isobit_is_tiny(float x) { return (isobit_bits_of_f32(x) & 0x7F800000u) == 0; }

/* Rounds once, and makes every NaN the canonical one. */
ISOBIT_INLINE uint32_t isobit_from_single(isobit_dtype dtype, float x) {
  const uint32_t bits = isobit_bits_of_f32(x);
  if ((bits & 0x7FFFFFFFu) > 0x7F800000u) return (uint32_t)isobit_nan(dtype);
  if (dtype == ISOBIT_F32) return bits;
  if (dtype == ISOBIT_BF16) return (bits + 0x7FFFu + (bits >> 16 & 1)) >> 16;
  if (dtype != ISOBIT_F16) return isobit_small_of_single(dtype, bits);
#ifdef ISOBIT_NO_F64
  /* Flushing may lose the sign. */
  if (isobit_is_tiny(x)) return bits >> 16 & 0x8000u;
#endif
#if defined(__OPENCL_C_VERSION__)
  ushort stored;
  vstore_half_rte(x, 0, (half*)&stored);
  return stored;
#elif defined(__CUDACC__)
  uint16_t stored;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(stored) : "f"(x));
  return stored;
#else
  return isobit_small_of_single(dtype, bits);
#endif
}

ISOBIT_RARE uint32_t isobit_single_in_integers(bool multiply, uint32_t a, uint32_t b) {
  return (uint32_t)(multiply ? isobit_soft_mul(ISOBIT_F32, a, b)
                             : isobit_soft_add(ISOBIT_F32, a, b));
}

/* a * b or a + b. Flushing matters only where an operand or the result is zero or subnormal. */
ISOBIT_INLINE float isobit_single_operation(bool multiply, float a, float b) {
  const float result = multiply ? a * b : a + b;
#ifdef ISOBIT_NO_F64
  if (isobit_is_tiny(a) || isobit_is_tiny(b) || isobit_is_tiny(result)) {
    return isobit_f32_of_bits(
        isobit_single_in_integers(multiply, isobit_bits_of_f32(a), isobit_bits_of_f32(b)));
  }
#endif
  return result;
}

#endif
