/* The elementary functions, correctly rounded. An estimate with a proven bound settles nearly
 * every input, and a finer one nearly all that it leaves. The integer tier takes the rest, and
 * everything with ISOBIT_NO_F64. See docs/functions.md. */
#ifndef ISOBIT_ARITHMETIC_FUNCTIONS_H
#define ISOBIT_ARITHMETIC_FUNCTIONS_H

#include <isobit/arithmetic/functions/precise.h>
#include <isobit/arithmetic/single.h>
#include <isobit/arithmetic/wide.h>

#ifndef ISOBIT_NO_F64
#include <isobit/arithmetic/functions/narrow.h>
#include <isobit/arithmetic/functions/refined.h>

/* Whether an f32 lies halfway between two values of f16 or bf16. Any other rounds to them as all
 * that rounds to it does. */
ISOBIT_INLINE bool isobit_is_halfway(isobit_dtype dtype, uint32_t single) {
  if (dtype == ISOBIT_BF16) return (single & 0xFFFFu) == 0x8000u;
  const int dropped = 13 + isobit_max(113 - (int)(single >> 23 & 0xFF), 0);
  return dropped <= 24 && (single | 0x800000u) << (32 - dropped) == 0x80000000u;
}

/* A result of f32 as one of f16 or bf16, or ISOBIT_UNDECIDED. It takes that too, in 32 bits. */
ISOBIT_INLINE uint64_t isobit_round_again(isobit_dtype dtype, uint32_t single) {
  if (single == (uint32_t)ISOBIT_UNDECIDED || isobit_is_halfway(dtype, single)) {
    return ISOBIT_UNDECIDED;
  }
  return isobit_from_single(dtype, isobit_f32_of_bits(single));
}

ISOBIT_INLINE uint64_t isobit_decide_narrow(double estimate) {
  const float low = (float)(estimate * ISOBIT_NARROW_BELOW);
  return low == (float)(estimate * ISOBIT_NARROW_ABOVE) ? isobit_bits_of_f32(low)
                                                        : ISOBIT_UNDECIDED;
}

/* The first tier of f32: the result, or ISOBIT_UNDECIDED. */
ISOBIT_INLINE uint64_t isobit_function_in_f64(int function, uint32_t bits) {
  const float x = isobit_f32_of_bits(bits);
  const uint64_t result = isobit_decide_narrow(isobit_narrow_estimate(function, (double)x));
  return x == x ? result : ISOBIT_UNDECIDED;
}

/* As isobit_narrow_sin, for a finite f32 of any size: it counts the half turns in integers. */
ISOBIT_INLINE double isobit_far_sin(uint32_t bits, bool cosine) {
  const isobit_parts x = isobit_unpack(ISOBIT_F32, bits);
  uint32_t turns[4];
  isobit_limbs_load(4, turns, ISOBIT_DIGITS_OF_TWO_OVER_PI, x.exponent - 1);
  isobit_limbs_times(4, turns, (uint32_t)x.significand);
  const uint64_t top = ((uint64_t)turns[0] << 32 | turns[1]) + (cosine ? 0x80000000u : 0);
  const double fraction =
      (double)(int32_t)top + (double)((uint64_t)turns[2] << 32 | turns[3]) * ISOBIT_TWO_TO(-64);
  if (fabs(fraction) < 1024) return ISOBIT_NOT_A_NUMBER;
  const double r = fraction * (ISOBIT_PI_0 * ISOBIT_TWO_TO(-32));
  const bool is_odd = ((top + 0x80000000u) >> 32 & 1) != 0;
  return (is_odd != (x.negative && !cosine) ? -r : r) * isobit_sin_polynomial(r * r);
}

/* The first tier of f64: the result, or ISOBIT_UNDECIDED. */
ISOBIT_INLINE uint64_t isobit_function_in_pairs(int function, uint64_t bits) {
  const double x = isobit_wide_of_bits(bits);
  const isobit_paired y = isobit_paired_estimate(function, x);
  const isobit_real_pair ends = isobit_paired_ends(y);
  if (ends.low != ends.high || x != x) return ISOBIT_UNDECIDED;
  return isobit_bits_of_wide(ends.low * y.scale);
}

/* The second tier, of every dtype: the result, or ISOBIT_UNDECIDED. */
ISOBIT_INLINE uint64_t isobit_function_refined(int function, isobit_dtype dtype, uint64_t bits) {
  const double x =
      dtype == ISOBIT_F64 ? isobit_wide_of_bits(bits) : isobit_widen(dtype, (uint32_t)bits);
  if (!isobit_can_refine(function, x)) return ISOBIT_UNDECIDED;
  const isobit_paired y = isobit_refined_estimate(function, x);
  if (dtype == ISOBIT_F64) {
    const isobit_real_pair ends = isobit_paired_ends(y);
    return ends.low == ends.high ? isobit_bits_of_wide(ends.low * y.scale) : ISOBIT_UNDECIDED;
  }
  const double low = isobit_add_to_odd(y.pair.high, y.pair.low - y.error) * y.scale;
  const double high = isobit_add_to_odd(y.pair.high, y.pair.low + y.error) * y.scale;
  const uint32_t result = isobit_narrow(dtype, low);
  return result == isobit_narrow(dtype, high) ? result : ISOBIT_UNDECIDED;
}
#endif

/* The result, or ISOBIT_UNDECIDED if it takes isobit_function_later_tiers. */
ISOBIT_INLINE uint64_t isobit_function_first_tier(int function, isobit_dtype dtype, uint64_t bits) {
#ifdef ISOBIT_NO_F64
  (void)function, (void)dtype, (void)bits;
  return ISOBIT_UNDECIDED;
#else
  if (dtype == ISOBIT_F64) return isobit_function_in_pairs(function, bits);
  const uint64_t single =
      isobit_function_in_f64(function, isobit_single_bits(dtype, (uint32_t)bits));
  return dtype == ISOBIT_F32 ? single : isobit_round_again(dtype, (uint32_t)single);
#endif
}

/* As isobit_function, for an input that the first tier left. */
ISOBIT_RARE uint64_t isobit_function_later_tiers(int function, isobit_dtype dtype, uint64_t bits) {
#ifndef ISOBIT_NO_F64
  const bool is_periodic = function == ISOBIT_FUNCTION_SIN || function == ISOBIT_FUNCTION_COS;
  if (is_periodic && dtype == ISOBIT_F32 && isobit_is_finite(ISOBIT_F32, bits)) {
    const uint64_t result =
        isobit_decide_narrow(isobit_far_sin((uint32_t)bits, function == ISOBIT_FUNCTION_COS));
    if (result != ISOBIT_UNDECIDED) return result;
  }
  const uint64_t refined = isobit_function_refined(function, dtype, bits);
  if (refined != ISOBIT_UNDECIDED) return refined;
#endif
  return isobit_function_in_integers(function, dtype, bits);
}

/* The bits of RN(function(x)), in x's dtype. ISOBIT_UNDECIDED is an error, which no known input
 * gives. */
ISOBIT_INLINE uint64_t isobit_function(int function, isobit_dtype dtype, uint64_t bits) {
  const uint64_t result = isobit_function_first_tier(function, dtype, bits);
  return result != ISOBIT_UNDECIDED ? result : isobit_function_later_tiers(function, dtype, bits);
}

#endif
