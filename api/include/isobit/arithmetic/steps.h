/* The steps of a recipe in f32 or f64, on bits, each correctly rounded on every device. Operands
 * and results must be normal or zero. They are quick where the dtype is a constant. */
#ifndef ISOBIT_ARITHMETIC_STEPS_H
#define ISOBIT_ARITHMETIC_STEPS_H

#include <isobit/arithmetic/wide.h>

/* OpenCL's f32 division and root may be a few places off. These two take such a guess to the right
 * value, by comparing the midpoints beside it in integers. No midpoint is the exact result. */
ISOBIT_INLINE uint32_t isobit_mend_quotient(uint32_t a, uint32_t b, uint32_t guess) {
  if (a << 1 == 0) return guess;
  const int32_t dividend = (int32_t)(a & 0x7FFFFFu) | 0x800000;
  const int32_t divisor = (int32_t)(b & 0x7FFFFFu) | 0x800000;
  const uint32_t below = dividend < divisor ? 1 : 0;
  /* The result's bits, less its significand. */
  const uint32_t base = (a & 0xFF800000u) - (b & 0xFF800000u) + ((126 - below) << 23);
  uint32_t quotient = guess - base;
  int32_t rest = (int32_t)(((uint32_t)dividend << (23 + below)) - quotient * (uint32_t)divisor);
  ISOBIT_ROLLED for (; rest > divisor / 2; rest -= divisor)++ quotient;
  ISOBIT_ROLLED for (; rest < -(divisor / 2); rest += divisor)-- quotient;
  return base + quotient;
}

/* For a positive x. */
ISOBIT_INLINE uint32_t isobit_mend_root(uint32_t x, uint32_t guess) {
  const uint32_t base = ((x >> 23) + 125) / 2 << 23;
  const uint32_t square = ((x & 0x7FFFFFu) | 0x800000u) << (24 - (x >> 23 & 1));
  uint32_t root = guess - base;
  ISOBIT_ROLLED while ((int32_t)(square - root * root) > (int32_t)root) root += 1;
  ISOBIT_ROLLED while ((int32_t)(square - root * root) <= -(int32_t)root) root -= 1;
  return base + root;
}

#define ISOBIT_STEP_IN_F64(operation) \
  isobit_bits_of_wide(operation(isobit_wide_of_bits(a), isobit_wide_of_bits(b)))
#define ISOBIT_STEP_IN_F32(sign) \
  isobit_bits_of_f32(isobit_f32_of_bits((uint32_t)a) sign isobit_f32_of_bits((uint32_t)b))

ISOBIT_INLINE uint64_t isobit_step_add(isobit_dtype dtype, uint64_t a, uint64_t b) {
  return dtype == ISOBIT_F64 ? ISOBIT_STEP_IN_F64(isobit_wide_add) : ISOBIT_STEP_IN_F32(+);
}

ISOBIT_INLINE uint64_t isobit_step_sub(isobit_dtype dtype, uint64_t a, uint64_t b) {
  return dtype == ISOBIT_F64 ? ISOBIT_STEP_IN_F64(isobit_wide_sub) : ISOBIT_STEP_IN_F32(-);
}

ISOBIT_INLINE uint64_t isobit_step_mul(isobit_dtype dtype, uint64_t a, uint64_t b) {
  return dtype == ISOBIT_F64 ? ISOBIT_STEP_IN_F64(isobit_wide_mul) : ISOBIT_STEP_IN_F32(*);
}

/* sum * x + coefficient, rounded twice. */
ISOBIT_INLINE uint64_t isobit_step_horner(isobit_dtype dtype, uint64_t sum, uint64_t x,
                                          uint64_t coefficient) {
  return isobit_step_add(dtype, isobit_step_mul(dtype, sum, x), coefficient);
}

/* In f64, every API promises to round this and the root correctly. */
ISOBIT_INLINE uint64_t isobit_step_div(isobit_dtype dtype, uint64_t a, uint64_t b) {
  if (dtype == ISOBIT_F64) return ISOBIT_STEP_IN_F64(isobit_wide_div);
#ifdef __OPENCL_C_VERSION__
  return isobit_mend_quotient((uint32_t)a, (uint32_t)b, ISOBIT_STEP_IN_F32(/));
#else
  return ISOBIT_STEP_IN_F32(/);
#endif
}

/* For a positive x. */
ISOBIT_INLINE uint64_t isobit_step_sqrt(isobit_dtype dtype, uint64_t x) {
  if (dtype == ISOBIT_F64) return isobit_bits_of_wide(isobit_wide_sqrt(isobit_wide_of_bits(x)));
#ifdef __OPENCL_C_VERSION__
  return isobit_mend_root((uint32_t)x, isobit_bits_of_f32(sqrt(isobit_f32_of_bits((uint32_t)x))));
#else
  return isobit_bits_of_f32(sqrtf(isobit_f32_of_bits((uint32_t)x)));
#endif
}

/* 2^exponent. */
ISOBIT_INLINE uint64_t isobit_step_power(isobit_dtype dtype, int exponent) {
  return dtype == ISOBIT_F64 ? (uint64_t)(1023 + exponent) << 52 : (uint32_t)(127 + exponent) << 23;
}

#undef ISOBIT_STEP_IN_F64
#undef ISOBIT_STEP_IN_F32

#endif
