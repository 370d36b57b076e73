/* The wide type where the device has f64. Include wide.h. */
#ifndef ISOBIT_ARITHMETIC_WIDE_NATIVE_H
#define ISOBIT_ARITHMETIC_WIDE_NATIVE_H

#include <isobit/arithmetic/single.h>

#ifdef __OPENCL_C_VERSION__
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

typedef double isobit_wide;

ISOBIT_INLINE isobit_wide isobit_wide_of_bits(uint64_t bits) {
#if defined(__OPENCL_C_VERSION__)
  return as_double(bits);
#elif defined(__CUDACC__)
  return __longlong_as_double((long long)bits);
#else
  double x;
  memcpy(&x, &bits, sizeof x);
  return x;
#endif
}

ISOBIT_INLINE uint64_t isobit_bits_of_wide(isobit_wide x) {
#if defined(__OPENCL_C_VERSION__)
  return as_ulong(x);
#elif defined(__CUDACC__)
  return (uint64_t)__double_as_longlong(x);
#else
  uint64_t bits;
  memcpy(&bits, &x, sizeof bits);
  return bits;
#endif
}

ISOBIT_INLINE isobit_wide isobit_wide_of_count(uint64_t count) { return (double)(int64_t)count; }
ISOBIT_INLINE isobit_wide isobit_wide_add(isobit_wide a, isobit_wide b) { return a + b; }
ISOBIT_INLINE isobit_wide isobit_wide_sub(isobit_wide a, isobit_wide b) { return a - b; }
ISOBIT_INLINE isobit_wide isobit_wide_mul(isobit_wide a, isobit_wide b) { return a * b; }
ISOBIT_INLINE isobit_wide isobit_wide_div(isobit_wide a, isobit_wide b) { return a / b; }
ISOBIT_INLINE isobit_wide isobit_wide_sqrt(isobit_wide x) { return sqrt(x); }
ISOBIT_INLINE isobit_wide isobit_wide_abs(isobit_wide x) { return fabs(x); }
ISOBIT_INLINE bool isobit_wide_is_zero(isobit_wide x) { return x == 0.0; }
ISOBIT_INLINE bool isobit_wide_less(isobit_wide a, isobit_wide b) { return a < b; }

ISOBIT_INLINE isobit_wide isobit_widen(isobit_dtype dtype, uint32_t bits) {
  return (double)isobit_to_single(dtype, bits);
}

/* A narrower type goes by way of f32 rounded to odd. */
ISOBIT_INLINE uint32_t isobit_narrow(isobit_dtype dtype, isobit_wide x) {
  const float nearest = (float)x;
  if (dtype == ISOBIT_F32) return isobit_from_single(ISOBIT_F32, nearest);
  const uint32_t above = fabs(x) < fabs((double)nearest) ? 1 : 0;
  const float odd =
      isobit_f32_of_bits((isobit_bits_of_f32(nearest) - above) | (nearest != x ? 1 : 0));
  return dtype == ISOBIT_F16 ? isobit_from_single(ISOBIT_F16, odd)
                             : isobit_from_single(ISOBIT_BF16, odd);
}

#endif
