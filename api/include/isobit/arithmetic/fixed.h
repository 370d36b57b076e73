/* Estimates in fixed point, for ISOBIT_NO_F64. An f64 addition in integers takes some sixty
 * instructions, so many terms are first added as integers. The proofs are in docs/sums.md.
 *
 * Elements are the bits of f32 values. */
#ifndef ISOBIT_ARITHMETIC_FIXED_H
#define ISOBIT_ARITHMETIC_FIXED_H

#include <isobit/arithmetic/estimate.h>

#ifdef ISOBIT_NO_F64

/* Makes a finite value that is not zero 1 or -1. A sum with a term that is not finite keeps its
 * value, and no longer overflows or underflows in f32. */
ISOBIT_INLINE float isobit_stand_in(uint32_t bits) {
  const bool stays = isobit_magnitude(ISOBIT_F32, bits) == 0 || !isobit_is_finite(ISOBIT_F32, bits);
  return isobit_f32_of_bits(stays ? bits : (bits & 0x80000000u) | 0x3F800000u);
}

/* A finite value is its significand times 2^(binades - 149). */
ISOBIT_INLINE int isobit_single_binades(uint32_t bits) {
  return isobit_max((int)(bits >> 23 & 0xFF) - 1, 0);
}

ISOBIT_INLINE uint32_t isobit_single_significand(uint32_t bits) {
  return (bits & 0x7FFFFFFFu) - ((uint32_t)isobit_single_binades(bits) << 23);
}

/* Adds up to 32 products, each cut off 57 bits below the largest exponent among them. */
ISOBIT_INLINE isobit_estimate isobit_estimate_add_block(isobit_estimate estimate, const uint32_t* a,
                                                        const uint32_t* b, int count) {
  int top = 0;
  int largest = 0;
  ISOBIT_UNROLLED for (int at = 0; at < count; ++at) {
    top = isobit_max(top, isobit_single_binades(a[at]) + isobit_single_binades(b[at]));
    largest =
        isobit_max(largest, isobit_max(isobit_single_binades(a[at]), isobit_single_binades(b[at])));
  }
  if (largest == 254) {
    float special = 0;
    ISOBIT_UNROLLED for (int at = 0; at < count; ++at) {
      special += isobit_stand_in(a[at]) * isobit_stand_in(b[at]);
    }
    return isobit_estimate_add(estimate, isobit_widen_single(isobit_bits_of_f32(special)));
  }
  int64_t sum = 0;
  uint64_t any_bits = 0;
  ISOBIT_UNROLLED for (int at = 0; at < count; ++at) {
    const uint64_t product =
        (uint64_t)(isobit_single_significand(a[at]) << 4) * (isobit_single_significand(b[at]) << 5);
    const int gap = top - isobit_single_binades(a[at]) - isobit_single_binades(b[at]);
    const int64_t aligned = (int64_t)(product >> isobit_min(gap, 63));
    sum += (a[at] ^ b[at]) >> 31 != 0 ? -aligned : aligned;
    any_bits |= product;
  }
  if (any_bits == 0) return estimate;
  const int unit = top - 2 * 149 - 9;
  isobit_estimate block;
  block.sum = isobit_wide_of_fixed(sum, unit);
  block.error = isobit_wide_of_fixed((sum < 0 ? -sum : sum) + ((int64_t)count << 53), unit);
  return isobit_estimate_merge(estimate, block);
}

/* In a product of matrices, each line is scaled to a norm just under 2^31. An element is then
 * whole + fraction / 2^fraction_bits, both cut off towards zero. */
typedef struct isobit_fixed {
  int32_t whole;
  int32_t fraction;
} isobit_fixed;

/* The sums of whole * whole, and of whole * fraction both ways. */
typedef struct isobit_fixed_dot {
  int64_t wholes;
  int64_t mixed;
} isobit_fixed_dot;

/* As many as keep `mixed` from overflowing: at least 15, for 2 to 2^30 terms. */
ISOBIT_INLINE int isobit_fixed_fraction_bits(int64_t terms) {
  return 30 - (65 - isobit_leading_zeros64((uint64_t)terms - 1)) / 2;
}

/* The line is multiplied by 2 to this power. */
ISOBIT_INLINE int isobit_fixed_scale(isobit_line line) {
  return 30 + 1023 - (int)(isobit_bits_of_wide(line.norm) >> 52);
}

/* A line may count as exact only if 15 bits of fraction hold it. */
ISOBIT_INLINE isobit_line isobit_fixed_line(isobit_line line) {
  if (!isobit_wide_less(line.span, isobit_wide_power(45))) line.span = isobit_wide_power(52);
  return line;
}

ISOBIT_INLINE isobit_fixed isobit_fixed_of(uint32_t bits, int scale, int fraction_bits) {
  const uint64_t raised = (uint64_t)isobit_single_significand(bits) << 39;
  const int shift = 39 + 149 - isobit_single_binades(bits) - scale - fraction_bits;
  /* A subnormal of a tiny line may have to move further up than it was raised. */
  const uint64_t scaled =
      shift >= 0 ? raised >> isobit_min(shift, 63) : raised << isobit_min(-shift, 63);
  const int32_t sign = bits >> 31 != 0 ? -1 : 1;
  isobit_fixed fixed;
  fixed.whole = sign * (int32_t)(scaled >> fraction_bits);
  fixed.fraction = sign * (int32_t)((uint32_t)scaled & ((1u << fraction_bits) - 1));
  return fixed;
}

ISOBIT_INLINE isobit_fixed_dot isobit_fixed_add_product(isobit_fixed_dot dot, isobit_fixed a,
                                                        isobit_fixed b) {
  dot.wholes += (int64_t)a.whole * b.whole;
  dot.mixed += (int64_t)a.whole * b.fraction;
  dot.mixed += (int64_t)a.fraction * b.whole;
  return dot;
}

/* `scales` is the sum of the two lines'. isobit_estimate_dot bounds the result's error, if its
 * weight is at least 1 + terms / 8. */
ISOBIT_INLINE isobit_wide isobit_fixed_sum(isobit_fixed_dot dot, int scales, int fraction_bits) {
  const int64_t fraction = dot.mixed & (((int64_t)1 << fraction_bits) - 1);
  return isobit_wide_add(isobit_wide_of_fixed(dot.wholes + (dot.mixed >> fraction_bits), -scales),
                         isobit_wide_of_fixed(fraction, -scales - fraction_bits));
}

#endif

#endif
