/* From random words to uniform and normal values. docs/random.md gives the recipes, which never
 * change: no step here may be fused or reordered. */
#ifndef ISOBIT_ARITHMETIC_RANDOM_H
#define ISOBIT_ARITHMETIC_RANDOM_H

#include <isobit/arithmetic/functions/taylor.h>

/* The value in f32, f16 or bf16, as an f32. */
ISOBIT_INLINE uint32_t isobit_uniform_single(isobit_dtype dtype, uint32_t word) {
  const uint32_t kept = ~0u << (23 - isobit_fraction_bits(dtype));
  return isobit_bits_of_f32((float)(int32_t)(word >> 8) * isobit_f32_of_bits((127 - 24) << 23)) &
         kept;
}

/* With `fraction` as the bits after the point, 0.fraction * 2^exponent. */
ISOBIT_INLINE uint64_t isobit_fraction_of(isobit_dtype dtype, uint64_t fraction, int exponent) {
  const uint64_t power = isobit_step_power(dtype, exponent);
  return isobit_step_sub(dtype, power | fraction, power);
}

ISOBIT_INLINE uint64_t isobit_uniform_double(uint64_t words) {
  return isobit_step_add(ISOBIT_F64, isobit_fraction_of(ISOBIT_F64, words >> 12, 0),
                         (0 - (words >> 11 & 1)) & isobit_step_power(ISOBIT_F64, -53));
}

/* sqrt(-2 log u), for u = upper + lower. Taking 1 from the two apart keeps all the bits of a u that
 * is close to 1. */
ISOBIT_INLINE uint64_t isobit_normal_radius(isobit_dtype dtype, uint64_t upper, uint64_t lower) {
  const int places = isobit_fraction_bits(dtype);
  const uint64_t one = isobit_step_power(dtype, 0);
  const uint64_t under_root_two = one + ((uint64_t)53 << (places - 7)) - 1;
  /* The recipe's n, in the place of an exponent. */
  const uint64_t doublings =
      (under_root_two - isobit_step_add(dtype, upper, lower)) & isobit_infinity(dtype);
  const uint64_t scale = one + doublings;
  const uint64_t f =
      isobit_step_add(dtype, isobit_step_sub(dtype, isobit_step_mul(dtype, upper, scale), one),
                      isobit_step_mul(dtype, lower, scale));
  const uint64_t s =
      isobit_step_div(dtype, f, isobit_step_add(dtype, f, isobit_step_power(dtype, 1)));
  const uint64_t of_significand =
      isobit_step_mul(dtype, s, isobit_radius_series(dtype, isobit_step_mul(dtype, s, s)));
  const uint64_t of_exponent =
      isobit_step_mul(dtype, isobit_fraction_of(dtype, doublings >> 8, 8), isobit_log_four(dtype));
  return isobit_step_sqrt(dtype, isobit_step_add(dtype, of_exponent, of_significand));
}

typedef struct isobit_normal_pair {
  uint64_t first;
  uint64_t second;
} isobit_normal_pair;

/* The radius times the cosine and the sine of (quadrant + x) pi / 2, for x = fraction - 1/2. */
ISOBIT_INLINE isobit_normal_pair isobit_normal_turn(isobit_dtype dtype, uint64_t radius,
                                                    uint64_t quadrant, uint64_t fraction) {
  const uint64_t one = isobit_step_power(dtype, 0);
  const uint64_t one_half = (uint64_t)1 << (isobit_fraction_bits(dtype) - 1);
  const uint64_t x = isobit_step_sub(dtype, one | fraction, one | one_half);
  const uint64_t square = isobit_step_mul(dtype, x, x);
  const uint64_t along = isobit_step_mul(dtype, radius, isobit_cosine_series(dtype, square));
  const uint64_t across =
      isobit_step_mul(dtype, radius, isobit_step_mul(dtype, x, isobit_sine_series(dtype, square)));
  const uint64_t swap = (along ^ across) & (0 - (quadrant & 1));
  const int sign = isobit_fraction_bits(dtype) + isobit_exponent_bits(dtype);
  const isobit_normal_pair pair = {along ^ swap ^ ((quadrant + 1) >> 1 & 1) << sign,
                                   across ^ swap ^ (quadrant >> 1 & 1) << sign};
  return pair;
}

/* Two f32 values, from 64 bits. */
ISOBIT_INLINE isobit_normal_pair isobit_normal_singles(uint32_t low, uint32_t high) {
  const uint64_t radius = isobit_normal_radius(
      ISOBIT_F32, isobit_fraction_of(ISOBIT_F32, high >> 12 << 3, 0),
      isobit_fraction_of(ISOBIT_F32, (high & 0xFFF) << 11 | low >> 24 << 3 | 4, -20));
  return isobit_normal_turn(ISOBIT_F32, radius, low >> 22 & 3, (low & 0x3FFFFF) << 1 | 1);
}

/* Two f64 values, from 128 bits. */
ISOBIT_INLINE isobit_normal_pair isobit_normal_doubles(uint64_t low, uint64_t high) {
  const uint64_t radius = isobit_normal_radius(
      ISOBIT_F64, isobit_fraction_of(ISOBIT_F64, high >> 26 << 14, 0),
      isobit_fraction_of(ISOBIT_F64, high << 38 >> 12 | low >> 52 << 14 | 1 << 13, -38));
  return isobit_normal_turn(ISOBIT_F64, radius, low >> 50 & 3, low << 14 >> 12 | 2);
}

#endif
