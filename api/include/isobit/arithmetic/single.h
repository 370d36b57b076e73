/* f32 as the carrier of f32, f16 and bf16, all of whose values it holds. */
#ifndef ISOBIT_ARITHMETIC_SINGLE_H
#define ISOBIT_ARITHMETIC_SINGLE_H

#include <isobit/arithmetic/soft.h>

/* Exact; a NaN stays some NaN. */
ISOBIT_INLINE float isobit_to_single(isobit_dtype dtype, uint32_t bits) {
  if (dtype != ISOBIT_F16) return isobit_f32_of_bits(dtype == ISOBIT_BF16 ? bits << 16 : bits);
#if defined(__OPENCL_C_VERSION__)
  const ushort stored = (ushort)bits;
  return vload_half(0, (const half*)&stored);
#elif defined(__CUDACC__)
  float x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"((uint16_t)bits));
  return x;
#else
  return isobit_f32_of_bits((uint32_t)isobit_convert(ISOBIT_F16, ISOBIT_F32, bits));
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
  return (uint32_t)isobit_convert(ISOBIT_F32, ISOBIT_F16, bits);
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
