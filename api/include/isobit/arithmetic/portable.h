/* What differs between C++, CUDA and OpenCL C 1.2, for arithmetic that is written once for all.
 *
 * The headers in this folder assume rounding to nearest, and no contraction of a * b + c
 * (-ffp-contract=off, --fmad=false). Their pointers are to private memory.
 *
 * With ISOBIT_NO_F64 defined they use no f64, and give the same results where f32 subnormals are
 * flushed to zero.
 *
 * ISOBIT_RARE functions and ISOBIT_ROLLED loops stay as they are written. GPU compilers otherwise
 * copy them many times over, and a kernel then takes ten seconds to build. */
#ifndef ISOBIT_ARITHMETIC_PORTABLE_H
#define ISOBIT_ARITHMETIC_PORTABLE_H

#include <isobit/dtype.h>

#if defined(__OPENCL_C_VERSION__)

#pragma OPENCL FP_CONTRACT OFF
#define ISOBIT_INLINE static inline __attribute__((always_inline))
#define ISOBIT_RARE static __attribute__((noinline))
#define ISOBIT_ROLLED _Pragma("unroll 1")
#define ISOBIT_UNROLLED _Pragma("unroll")
ISOBIT_INLINE int isobit_leading_zeros32(uint32_t x) { return (int)clz(x); }
ISOBIT_INLINE int isobit_leading_zeros64(uint64_t x) { return (int)clz(x); }
ISOBIT_INLINE uint64_t isobit_high_product(uint64_t a, uint64_t b) { return mul_hi(a, b); }
ISOBIT_INLINE float isobit_f32_of_bits(uint32_t bits) { return as_float(bits); }
ISOBIT_INLINE uint32_t isobit_bits_of_f32(float x) { return as_uint(x); }

#elif defined(__CUDACC__)

#define ISOBIT_INLINE static __device__ __forceinline__
#define ISOBIT_RARE static __device__ __noinline__
#define ISOBIT_ROLLED _Pragma("unroll 1")
#define ISOBIT_UNROLLED _Pragma("unroll")
ISOBIT_INLINE int isobit_leading_zeros32(uint32_t x) { return __clz((int)x); }
ISOBIT_INLINE int isobit_leading_zeros64(uint64_t x) { return __clzll((long long)x); }
ISOBIT_INLINE uint64_t isobit_high_product(uint64_t a, uint64_t b) { return __umul64hi(a, b); }
ISOBIT_INLINE float isobit_f32_of_bits(uint32_t bits) { return __uint_as_float(bits); }
ISOBIT_INLINE uint32_t isobit_bits_of_f32(float x) { return __float_as_uint(x); }

#else

#include <math.h>
#include <stdbool.h>
#include <string.h>
#define ISOBIT_INLINE static inline
#define ISOBIT_RARE static __attribute__((noinline, unused))
#define ISOBIT_ROLLED
#define ISOBIT_UNROLLED _Pragma("GCC unroll 16")
/* Neither takes zero. */
ISOBIT_INLINE int isobit_leading_zeros32(uint32_t x) { return __builtin_clz(x); }
ISOBIT_INLINE int isobit_leading_zeros64(uint64_t x) { return __builtin_clzll(x); }
ISOBIT_INLINE uint64_t isobit_high_product(uint64_t a, uint64_t b) {
  return (uint64_t)(__extension__(unsigned __int128) a * b >> 64);
}
ISOBIT_INLINE float isobit_f32_of_bits(uint32_t bits) {
  float x;
  memcpy(&x, &bits, sizeof x);
  return x;
}
ISOBIT_INLINE uint32_t isobit_bits_of_f32(float x) {
  uint32_t bits;
  memcpy(&bits, &x, sizeof bits);
  return bits;
}

#endif

ISOBIT_INLINE int isobit_min(int a, int b) { return a < b ? a : b; }
ISOBIT_INLINE int isobit_max(int a, int b) { return a > b ? a : b; }

#endif
