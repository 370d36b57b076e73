/* The operations that the estimates are written in, on one f64.
 *
 * A lanewise header uses these alone, with + - * /, and never branches on a value. So a backend can
 * include it again in a namespace where isobit_real is a vector. */
#ifndef ISOBIT_ARITHMETIC_FUNCTIONS_LANES_H
#define ISOBIT_ARITHMETIC_FUNCTIONS_LANES_H

#include <isobit/arithmetic/functions/function.h>
#include <isobit/arithmetic/wide_native.h>

typedef double isobit_real;

/* 1.5 * 2^52. Adding it rounds to an integer, which the sum holds in its low bits. */
#define ISOBIT_ROUNDER 6755399441055744.0
#define ISOBIT_ONE_BITS ((uint64_t)1023 << 52)
/* Just under the root of 1/2. */
#define ISOBIT_ROOT_HALF_BITS ((uint64_t)0x3FE6A09E << 32)
/* 2^exponent, folded by the compiler. C++11 has no hexadecimal floats. */
#define ISOBIT_TWO_TO(exponent) isobit_wide_of_bits((uint64_t)(1023 + (exponent)) << 52)
#define ISOBIT_NOT_A_NUMBER isobit_wide_of_bits((uint64_t)0x7FF8 << 48)

/* a * b + c. Every bound holds whether or not it is fused. OpenCL's f64 must have a true fma. */
#if defined(__OPENCL_C_VERSION__) || defined(__CUDACC__) || defined(__FP_FAST_FMA)
ISOBIT_INLINE bool isobit_fuses(void) { return true; }
ISOBIT_INLINE double isobit_mul_add(double a, double b, double c) { return fma(a, b, c); }
#else
ISOBIT_INLINE bool isobit_fuses(void) { return false; }
ISOBIT_INLINE double isobit_mul_add(double a, double b, double c) { return a * b + c; }
#endif

/* a / b, for b from 1/2 to 2^100. CUDA's own division branches, which keeps neighbouring estimates
 * from running side by side. */
ISOBIT_INLINE double isobit_quotient(double a, double b) {
#ifdef __CUDACC__
  float rough;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(rough) : "f"((float)b));
  const double inverse = (double)rough;
  const double miss = fma(-b, inverse, 1.0);
  return a * fma(inverse, fma(miss, miss, miss), inverse);
#else
  return a / b;
#endif
}

ISOBIT_INLINE double isobit_real_abs(double x) { return fabs(x); }
/* Like division, it may err by 4 ULP. */
ISOBIT_INLINE double isobit_real_sqrt(double x) { return sqrt(x); }

ISOBIT_INLINE double isobit_if_less(double a, double b, double then, double otherwise) {
  return a < b ? then : otherwise;
}

/* Both take a NaN to the limit. */
ISOBIT_INLINE double isobit_at_most(double x, double limit) { return x < limit ? x : limit; }
ISOBIT_INLINE double isobit_at_least(double x, double limit) { return x > limit ? x : limit; }

/* Negates x if that bit of `source` is set. */
ISOBIT_INLINE double isobit_flip_sign(double x, double source, int bit) {
  return isobit_wide_of_bits(isobit_bits_of_wide(x) ^ isobit_bits_of_wide(source) >> bit << 63);
}

/* 2^floor(k / 2^skipped), where `rounded` is k + ISOBIT_ROUNDER. */
ISOBIT_INLINE double isobit_power_of(double rounded, int skipped) {
  return isobit_wide_of_bits((isobit_bits_of_wide(rounded) >> skipped << 52) + ISOBIT_ONE_BITS);
}

/* The pair k & mask of a table, where `rounded` is k + ISOBIT_ROUNDER. */
ISOBIT_INLINE void isobit_look_up(ISOBIT_IN_TABLE double* table, double rounded, uint32_t mask,
                                  double* high, double* low) {
  const uint32_t row = (uint32_t)isobit_bits_of_wide(rounded) & mask;
  *high = table[2 * (uint64_t)row];
  *low = table[2 * (uint64_t)row + 1];
}

/* A positive normal x is m * 2^e, with m in [0.7071, 1.4143]. So is m for any other x. */
ISOBIT_INLINE double isobit_significand_of(double x) {
  const uint64_t above = isobit_bits_of_wide(x) - ISOBIT_ROOT_HALF_BITS;
  return isobit_wide_of_bits((above << 12 >> 12) + ISOBIT_ROOT_HALF_BITS);
}

ISOBIT_INLINE double isobit_exponent_of(double x) {
  const uint64_t biased =
      (isobit_bits_of_wide(x) + (ISOBIT_ONE_BITS - ISOBIT_ROOT_HALF_BITS)) >> 52;
  return isobit_wide_of_bits(biased | isobit_bits_of_wide(ISOBIT_ROUNDER)) -
         (ISOBIT_ROUNDER + 1023);
}

#endif
