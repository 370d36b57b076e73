/* Conversions of f8, by the instructions that NVIDIA's GPUs have from Ada on. */
#ifndef ISOBIT_PLUGINS_GPU_EIGHTHS_H
#define ISOBIT_PLUGINS_GPU_EIGHTHS_H

#include <isobit/arithmetic/hops.h>

/* As isobit_to_single, for byte `at` of a word. */
ISOBIT_INLINE float single_of_eighth(isobit_dtype dtype, uint32_t word, int at) {
  const uint32_t bits = word >> 8 * at & 0xFF;
  if (dtype == ISOBIT_F8E5M2) return isobit_to_single(ISOBIT_F16, bits << 8);
#if defined(__CUDACC__) && __CUDA_ARCH__ >= 890
  /* The compiler shares this between two neighbours. */
  uint32_t halves;
  asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(halves) : "h"((uint16_t)(word >> at / 2 * 16)));
  return isobit_to_single(ISOBIT_F16, halves >> at % 2 * 16 & 0xFFFF);
#else
  return isobit_to_single(dtype, bits);
#endif
}

/* As isobit_round_single. */
ISOBIT_INLINE uint32_t eighth_of_single(isobit_dtype dtype, bool saturate, float x) {
#if defined(__CUDACC__) && __CUDA_ARCH__ >= 890
  const float infinity = isobit_f32_of_bits(0x7F800000u);
  uint16_t clamped;
  if (dtype == ISOBIT_F8E4M3) {
    asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;" : "=h"(clamped) : "f"(0.0f), "f"(x));
    return fabsf(x) <= (saturate ? infinity : 464.0f) ? clamped : (uint32_t)isobit_nan(dtype);
  }
  asm("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %2;" : "=h"(clamped) : "f"(0.0f), "f"(x));
  const uint32_t overflows = !saturate && fabsf(x) >= 61440.0f ? 1 : 0;
  return x == x ? clamped + overflows : (uint32_t)isobit_nan(dtype);
#else
  return isobit_round_single(dtype, saturate, isobit_bits_of_f32(x));
#endif
}

#endif
