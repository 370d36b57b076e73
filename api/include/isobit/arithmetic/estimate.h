/* The first tier: a sum in the wide type with a bound on its error, and the test of whether that
 * already decides the rounded result. The proofs are in docs/sums.md. */
#ifndef ISOBIT_ARITHMETIC_ESTIMATE_H
#define ISOBIT_ARITHMETIC_ESTIMATE_H

#include <isobit/arithmetic/wide.h>

/* The proofs hold for sums of up to this many terms; the host refuses longer ones. */
#define ISOBIT_MOST_TERMS ((int64_t)1 << 44)

/* The exact sum is within (1 + 2^-5) * 2^-53 * error of `sum`. */
typedef struct isobit_estimate {
  isobit_wide sum;
  isobit_wide error;
} isobit_estimate;

ISOBIT_INLINE isobit_estimate isobit_estimate_of(isobit_wide exact_value) {
  isobit_estimate estimate;
  estimate.sum = exact_value;
  estimate.error = isobit_wide_zero();
  return estimate;
}

/* An addition errs by at most 2^-53 of its result. */
ISOBIT_INLINE isobit_estimate isobit_estimate_add(isobit_estimate estimate, isobit_wide term) {
  estimate.sum = isobit_wide_add(estimate.sum, term);
  estimate.error = isobit_wide_add(estimate.error, isobit_wide_abs(estimate.sum));
  return estimate;
}

/* Slower, but the error stays zero while the sum is exact, which decides ties. */
ISOBIT_INLINE isobit_estimate isobit_estimate_add_tightly(isobit_estimate estimate,
                                                          isobit_wide term) {
  const isobit_wide lost = isobit_wide_abs(isobit_two_sum(&estimate.sum, term));
  estimate.error = isobit_wide_add(estimate.error, isobit_wide_mul(lost, isobit_wide_power(53)));
  return estimate;
}

ISOBIT_INLINE isobit_estimate isobit_estimate_merge(isobit_estimate a, isobit_estimate b) {
  a.error = isobit_wide_add(a.error, b.error);
  return isobit_estimate_add(a, b.sum);
}

/* What the bound needs of one row or column of a product: its 2-norm, and that norm divided by a
 * power of two of which every element is a multiple. */
typedef struct isobit_line {
  isobit_wide norm;
  isobit_wide span;
} isobit_line;

/* No element's grain is coarser; that of zero. */
#define ISOBIT_COARSEST_GRAIN 128

/* The exponent of the lowest set bit of an f32. */
ISOBIT_INLINE int isobit_grain(uint32_t bits) {
  if ((bits & 0x7FFFFFFFu) == 0) return ISOBIT_COARSEST_GRAIN;
  const uint32_t significand = bits | 0x800000u;
  const int trailing_zeros = 31 - isobit_leading_zeros32(significand & (0u - significand));
  return isobit_max((int)(bits >> 23 & 0xFF), 1) - 150 + trailing_zeros;
}

ISOBIT_INLINE isobit_line isobit_line_of(isobit_wide sum_of_squares, int least_grain) {
  isobit_line line;
  line.norm = isobit_wide_sqrt(sum_of_squares);
  line.span = isobit_wide_mul(line.norm, isobit_wide_power(-least_grain));
  return line;
}

/* A dot product's estimate. `weight` is half the number of terms if they were added in any order.
 * Where the spans are small, every partial sum fits in 53 bits, and nothing was rounded. */
ISOBIT_INLINE isobit_estimate isobit_estimate_dot(isobit_wide sum, isobit_line row,
                                                  isobit_line column, isobit_wide weight) {
  isobit_estimate estimate = isobit_estimate_of(sum);
  if (!isobit_wide_less(isobit_wide_mul(row.span, column.span), isobit_wide_power(52))) {
    const isobit_wide reach =
        isobit_wide_add(isobit_wide_mul(row.norm, column.norm), isobit_wide_abs(sum));
    estimate.error = isobit_wide_mul(weight, reach);
  }
  return estimate;
}

/* Whether sum / divisor, for an exact sum, is itself exact: a short quotient times a short divisor
 * is not rounded. Every tie is such a quotient. */
ISOBIT_INLINE bool isobit_divides_exactly(isobit_wide sum, uint64_t divisor) {
  if (divisor == 1) return true;
  const isobit_wide count = isobit_wide_of_count(divisor);
  const isobit_wide quotient = isobit_wide_div(sum, count);
  return divisor >> 27 == 0 && (isobit_bits_of_wide(quotient) & 0x7FFFFFFu) == 0 &&
         isobit_wide_is_zero(isobit_wide_sub(isobit_wide_mul(quotient, count), sum));
}

/* If the estimate decides RN(exact sum / divisor), stores that in `bits` and returns true. */
ISOBIT_INLINE bool isobit_decide(isobit_dtype dtype, isobit_estimate estimate, uint64_t divisor,
                                 uint32_t* bits) {
  /* Adding +0 turns a sum of -0 into +0. */
  isobit_wide low = isobit_wide_add(estimate.sum, isobit_wide_zero());
  isobit_wide high = low;
  /* A sum is infinite or NaN only through its terms, and then in every order alike. */
  const bool settled = !isobit_wide_is_finite(low) || (isobit_wide_is_zero(estimate.error) &&
                                                       isobit_divides_exactly(low, divisor));
  if (!settled) {
    const isobit_wide scale = isobit_wide_add(isobit_wide_power(-53), isobit_wide_power(-57));
    const isobit_wide radius =
        isobit_wide_add(isobit_wide_mul(estimate.error, scale),
                        isobit_wide_mul(isobit_wide_abs(low), isobit_wide_power(-49)));
    low = isobit_wide_sub(low, radius);
    high = isobit_wide_add(high, radius);
  }
  if (divisor != 1) {
    low = isobit_wide_div(low, isobit_wide_of_count(divisor));
    high = isobit_wide_div(high, isobit_wide_of_count(divisor));
  }
  *bits = isobit_narrow(dtype, low);
  return *bits == isobit_narrow(dtype, high);
}

#endif
