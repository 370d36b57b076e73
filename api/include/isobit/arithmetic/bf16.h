/* bf16 `add` and `mul` on the integer significands, with no floating-point instruction. */
#ifndef ISOBIT_ARITHMETIC_BF16_H
#define ISOBIT_ARITHMETIC_BF16_H

#include <isobit/arithmetic/portable.h>

#define ISOBIT_BF16_INFINITY 0x7F80
#define ISOBIT_BF16_NAN 0x7FC0

/* A finite magnitude is significand * 2^(binades - 133). */
ISOBIT_INLINE int isobit_bf16_binades(int magnitude) { return isobit_max((magnitude >> 7) - 1, 0); }
ISOBIT_INLINE int isobit_bf16_significand(int magnitude) {
  return magnitude - (isobit_bf16_binades(magnitude) << 7);
}

ISOBIT_INLINE int isobit_bf16_top_bit(uint32_t x) { return 31 - isobit_leading_zeros32(x | 1); }

/* The magnitude nearest to aligned * 2^(binades - 149). Unless `binades` is 0, the highest bit of
 * `aligned` is bit 23. */
ISOBIT_INLINE uint32_t isobit_bf16_round(uint32_t aligned, int binades) {
  const uint32_t rounded =
      (((uint32_t)binades << 23) + aligned + 0x7FFF + (aligned >> 16 & 1)) >> 16;
  return (uint32_t)isobit_min((int)rounded, ISOBIT_BF16_INFINITY);
}

/* These two have no branch, and give anything for an input that is not finite. */
ISOBIT_INLINE uint32_t isobit_bf16_add_finite(uint32_t a, uint32_t b) {
  const int large = isobit_max((int)(a & 0x7FFF), (int)(b & 0x7FFF));
  const int small = isobit_min((int)(a & 0x7FFF), (int)(b & 0x7FFF));
  const uint32_t b_leads = (a & 0x7FFF) - (b & 0x7FFF);
  const uint32_t sign = ((b_leads & b) | (~b_leads & a)) & 0x8000;
  /* From ten binades down, the smaller is under a quarter of the last place and changes nothing. */
  const int gap = isobit_min(isobit_bf16_binades(large) - isobit_bf16_binades(small), 10);
  const int term = isobit_bf16_significand(small);
  const uint32_t sum =
      (uint32_t)((isobit_bf16_significand(large) << gap) + ((a ^ b) >= 0x8000 ? -term : term));
  const int binades = isobit_bf16_binades(large) - gap;
  const int growth = isobit_max(isobit_bf16_top_bit(sum) - 7, -binades);
  const uint32_t result = sign | isobit_bf16_round(sum << (16 - growth), binades + growth);
  return (a ^ b) == 0x8000 ? 0 : result;
}

ISOBIT_INLINE uint32_t isobit_bf16_mul_finite(uint32_t a, uint32_t b) {
  const int x = (int)(a & 0x7FFF);
  const int y = (int)(b & 0x7FFF);
  const uint32_t product = (uint32_t)(isobit_bf16_significand(x) * isobit_bf16_significand(y));
  const int binades = product == 0 ? 0 : isobit_bf16_binades(x) + isobit_bf16_binades(y) - 133;
  const int growth = isobit_max(isobit_bf16_top_bit(product) - 7, -binades);
  /* A shift that loses bits leaves less than half of the least subnormal. */
  const uint32_t aligned = product << 16 >> isobit_min(growth, 31);
  return ((a ^ b) & 0x8000) | isobit_bf16_round(aligned, binades + growth);
}

/* The sum or product where an input is not finite, and otherwise `finite`. */
ISOBIT_INLINE uint32_t isobit_bf16_with_specials(bool multiply, uint32_t a, uint32_t b,
                                                 uint32_t finite) {
  const int large = isobit_max((int)(a & 0x7FFF), (int)(b & 0x7FFF));
  const int small = isobit_min((int)(a & 0x7FFF), (int)(b & 0x7FFF));
  const bool invalid = large > ISOBIT_BF16_INFINITY || (multiply ? small == 0 : (a ^ b) == 0x8000);
  const uint32_t special = invalid ? ISOBIT_BF16_NAN : (finite & 0x8000) | ISOBIT_BF16_INFINITY;
  return large < ISOBIT_BF16_INFINITY ? finite : special;
}

ISOBIT_INLINE uint32_t isobit_bf16_add(uint32_t a, uint32_t b) {
  return isobit_bf16_with_specials(false, a, b, isobit_bf16_add_finite(a, b));
}

ISOBIT_INLINE uint32_t isobit_bf16_mul(uint32_t a, uint32_t b) {
  return isobit_bf16_with_specials(true, a, b, isobit_bf16_mul_finite(a, b));
}

#endif
