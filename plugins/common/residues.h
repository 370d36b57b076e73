/* A product by residues, step by step: scale a line, round its elements to integers, take those
 * modulo each modulus; and from the i8 products' sums, rebuild the integer and bound its error. The
 * proofs are in docs/residues.md. `is_long` says that the inputs are f64. */
#ifndef ISOBIT_PLUGINS_COMMON_RESIDUES_H
#define ISOBIT_PLUGINS_COMMON_RESIDUES_H

#include <isobit/arithmetic/pair_sum.h>

#include "plugins/common/moduli.h"
#include "plugins/common/walk.h"

/* What is known of a line once it has been multiplied by 2^scale and rounded. */
typedef struct Certificate {
  double largest; /* No element is larger, before or after. */
  double dropped; /* The sum of what rounding changed; not finite if the line is not. */
  int64_t scale;
} Certificate;

/* Adding this rounds to an integer, which the low bits then hold. */
#define WHOLE_ROUNDER (1.5 * isobit_wide_power(52))

ISOBIT_INLINE int binade_of(double x) { return (int)(isobit_bits_of_wide(x) >> 52 & 0x7FF) - 1023; }

/* For a norm that is normal. */
ISOBIT_INLINE int scale_for(PARAMETER Moduli* moduli, double norm) {
  const double limit = isobit_wide_of_bits(moduli->limit);
  const int scale = binade_of(limit) - binade_of(norm);
  return norm * isobit_wide_power(scale) > limit ? scale - 1 : scale;
}

/* An integer plus a constant. */
typedef struct Whole {
  uint32_t words[3];
} Whole;

ISOBIT_INLINE Whole round_scaled(bool is_long, double x, double scaled, Certificate* line) {
  line->largest = fabs(scaled) > line->largest ? fabs(scaled) : line->largest;
  const double upper = (is_long ? scaled * isobit_wide_power(-31) : scaled) + WHOLE_ROUNDER;
  Whole whole = {
      {(uint32_t)isobit_bits_of_wide(upper), (uint32_t)(isobit_bits_of_wide(upper) >> 32), 0}};
  double rest = scaled - (upper - WHOLE_ROUNDER) * isobit_wide_power(is_long ? 31 : 0);
  if (is_long) {
    const double rounder = WHOLE_ROUNDER + isobit_wide_power(31);
    whole.words[2] = (uint32_t)isobit_bits_of_wide(rest + rounder);
    rest -= (rest + rounder) - rounder;
    /* Scaling may have underflowed. */
    if (x != 0 && fabs(scaled) < isobit_wide_power(-900)) rest = isobit_wide_power(-900);
  }
  line->dropped += fabs(rest);
  return whole;
}

ISOBIT_INLINE uint32_t add_byte_products(uint32_t a, uint32_t b, uint32_t sum) {
#ifdef __CUDACC__
  return __dp4a(a, b, sum);
#else
  ISOBIT_UNROLLED for (int shift = 0; shift < 32; shift += 8) sum +=
      (a >> shift & 255) * (b >> shift & 255);
  return sum;
#endif
}

ISOBIT_INLINE uint32_t join_low_bytes(const uint32_t* four) {
#ifdef __CUDACC__
  return __byte_perm(__byte_perm(four[0], four[1], 0x40), __byte_perm(four[2], four[3], 0x40),
                     0x5410);
#else
  return (four[0] & 255) | (four[1] & 255) << 8 | (four[2] & 255) << 16 | four[3] << 24;
#endif
}

/* Of four integers, as four i8 values. Each becomes a small sum with the same residue, whose
 * quotient errs by under 2^-9, too little to round the wrong way. Only low bytes matter after that.
 */
ISOBIT_INLINE uint32_t residues_of(PARAMETER Modulus* modulus, bool is_long, const Whole* wholes) {
  const float inverse = isobit_f32_of_bits(modulus->single_inverse);
  uint32_t remainders[4];
  ISOBIT_UNROLLED for (int at = 0; at < 4; ++at) {
    uint32_t sum = modulus->offset;
    ISOBIT_UNROLLED for (int word = 0; word < (is_long ? 3 : 2); ++word) {
      sum = add_byte_products(wholes[at].words[word], modulus->weights[word], sum);
    }
#ifdef __CUDACC__
    /* A subnormal's bits are an integer, at full speed. Taking 256 from the quotient keeps the
     * remainder positive. */
    const float quotient = fmaf(isobit_f32_of_bits(sum), inverse, -isobit_f32_of_bits(256));
    remainders[at] =
        isobit_bits_of_f32(fmaf(quotient, -(float)modulus->value, isobit_f32_of_bits(sum)));
#else
    const float exact = isobit_f32_of_bits(sum + 0x4B000000u) - 8388608.0f;
    remainders[at] =
        sum - isobit_bits_of_f32((float)fma(exact, inverse, 8388608.0f)) * modulus->value;
#endif
  }
  return join_low_bytes(remainders);
}

/* Some value above -128 and below 384 that has the same residue. */
ISOBIT_INLINE int32_t shrink_sum(PARAMETER Modulus* modulus, int32_t sum) {
  const int32_t quotient = (int32_t)((int64_t)sum * (int32_t)modulus->inverse >> 32);
  return (int32_t)((uint32_t)sum - (uint32_t)quotient * modulus->value);
}

/* For a sum of one segment. The low byte, as an i8, has the same residue. */
ISOBIT_INLINE uint32_t least_residue(PARAMETER Modulus* modulus, int32_t sum) {
#ifdef __CUDACC__
  const int32_t scaled = __mulhi(sum, modulus->fine_inverse);
#else
  const int32_t scaled = (int32_t)((int64_t)sum * modulus->fine_inverse >> 32);
#endif
  return (uint32_t)sum + (uint32_t)((scaled + 32) >> 6) * (0 - modulus->value);
}

/* Adds one modulus's share to the pieces, which start at 0. */
ISOBIT_INLINE void add_share(PARAMETER Modulus* modulus, double residue, int count,
                             double* pieces) {
  ISOBIT_UNROLLED for (int at = 0; at < count; ++at) {
    pieces[at] = fma(residue, isobit_wide_of_bits(modulus->pieces[at]), pieces[at]);
  }
}

/* How many times the moduli's product lies between the pieces and the sum. Here and below, `count`
 * is at least moduli->pieces. */
ISOBIT_INLINE double turns_of(PARAMETER Moduli* moduli, int count, const double* pieces) {
  double total = pieces[0];
  ISOBIT_UNROLLED for (int at = 1; at < count; ++at) total =
      fma(pieces[at], isobit_wide_power(PIECE_BITS * at), total);
  return fma(total, isobit_wide_of_bits(moduli->inverse_product), WHOLE_ROUNDER) - WHOLE_ROUNDER;
}

/* The sum of the rounded lines' products, to within 2.1 * 2^-53 of itself. `count` is 2 or 3. */
ISOBIT_INLINE double rebuild_nearly(PARAMETER Moduli* moduli, int count, const double* pieces) {
  const double turns = turns_of(moduli, count, pieces);
  double sum = 0;
  ISOBIT_UNROLLED for (int at = count - 1; at >= 0; --at) {
    const double piece = fma(-turns, isobit_wide_of_bits(moduli->product[at]), pieces[at]);
    sum = at == count - 1 ? piece : fma(sum, isobit_wide_power(PIECE_BITS), piece);
  }
  return sum;
}

/* The sum of the scaled lines' products. */
ISOBIT_INLINE isobit_pair_sum rebuild_sum(PARAMETER Moduli* moduli, int count, const double* pieces,
                                          Certificate row, Certificate column) {
  const double turns = turns_of(moduli, count, pieces);
  isobit_pair_sum sum = {0, 0, row.dropped * column.largest + row.largest * column.dropped};
  ISOBIT_UNROLLED for (int at = count - 1; at >= 0; --at) {
    const double piece = fma(-turns, isobit_wide_of_bits(moduli->product[at]), pieces[at]) *
                         isobit_wide_power(PIECE_BITS * at);
    if (at == count - 1) sum.high = piece;
    if (at == count - 2) sum.low = isobit_two_sum(&sum.high, piece);
    if (at < count - 2) sum = isobit_pair_add(sum, piece);
  }
  return sum;
}

#endif
