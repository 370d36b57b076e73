/* The first tier for f64: a sum in two f64 values, with a bound on what they lost. The bound stays
 * zero while nothing is, which decides ties. The proofs are in docs/sums.md.
 *
 * Without f64 it costs more than the exact sum, so it adds nothing and decides nothing. */
#ifndef ISOBIT_ARITHMETIC_PAIR_SUM_H
#define ISOBIT_ARITHMETIC_PAIR_SUM_H

#include <isobit/arithmetic/any_format.h>

/* If all three are finite, the exact sum is within (1 + 2^-5) * lost of high + low. */
typedef struct isobit_pair_sum {
  isobit_wide high;
  isobit_wide low;
  isobit_wide lost;
} isobit_pair_sum;

ISOBIT_INLINE isobit_pair_sum isobit_pair_zero(void) {
  const isobit_pair_sum sum = {isobit_wide_zero(), isobit_wide_zero(), isobit_wide_zero()};
  return sum;
}

#ifdef ISOBIT_NO_F64

#define isobit_pair_add(sum, term) (sum)
#define isobit_pair_add_product(sum, a, b) (sum)
#define isobit_pair_merge(sum, other) (sum)
#define isobit_pair_decide(dtype, sum, divisor, bits) false

#else

ISOBIT_INLINE isobit_pair_sum isobit_pair_add_low(isobit_pair_sum sum, double term) {
  sum.lost += fabs(isobit_two_sum(&sum.low, term));
  return sum;
}

ISOBIT_INLINE isobit_pair_sum isobit_pair_add(isobit_pair_sum sum, double term) {
  const double rest = isobit_two_sum(&sum.high, term);
  return isobit_pair_add_low(sum, rest);
}

ISOBIT_INLINE isobit_pair_sum isobit_pair_add_product(isobit_pair_sum sum, double a, double b) {
  const double product = a * b;
  sum = isobit_pair_add_low(isobit_pair_add(sum, product), fma(a, b, -product));
  /* Only down there is the product's error itself rounded. */
  const bool is_tiny = (fabs(product) < isobit_wide_power(-960)) & (a != 0) & (b != 0);
  sum.lost += is_tiny ? isobit_wide_of_bits(1) : 0;
  return sum;
}

ISOBIT_INLINE isobit_pair_sum isobit_pair_merge(isobit_pair_sum sum, isobit_pair_sum other) {
  sum.lost += other.lost;
  return isobit_pair_add_low(isobit_pair_add(sum, other.high), other.low);
}

/* The remainder of a division by a count is exact. */
ISOBIT_RARE isobit_pair_sum isobit_pair_divide(isobit_pair_sum sum, uint64_t divisor) {
  const double count = isobit_wide_of_count(divisor);
  isobit_pair_sum quotient;
  quotient.high = sum.high / count;
  sum = isobit_pair_add_low(sum, fma(-quotient.high, count, sum.high));
  quotient.low = sum.low / count;
  sum.lost += fabs(fma(-quotient.low, count, sum.low));
  quotient.lost = sum.lost == 0 ? 0 : sum.lost / count + isobit_wide_of_bits(1);
  return quotient;
}

ISOBIT_INLINE uint64_t isobit_round_pair(isobit_dtype dtype, double high, double low) {
  return isobit_round_wide(dtype, dtype == ISOBIT_F64 ? high + low : isobit_add_to_odd(high, low));
}

/* If the pair decides RN(exact sum / divisor), in any float, stores that and returns true. */
ISOBIT_INLINE bool isobit_pair_decide(isobit_dtype dtype, isobit_pair_sum sum, uint64_t divisor,
                                      uint64_t* bits) {
  if (divisor != 1) sum = isobit_pair_divide(sum, divisor);
  if (!(fabs(sum.high) + fabs(sum.low) + sum.lost < isobit_wide_power(1022))) return false;
  const double radius = sum.lost == 0 ? 0 : 2 * sum.lost + fabs(sum.low) * isobit_wide_power(-51);
  *bits = isobit_round_pair(dtype, sum.high, sum.low - radius);
  /* Its overflows of both signs are one NaN. */
  if (dtype == ISOBIT_F8E4M3 && *bits == isobit_nan(dtype)) return false;
  return radius == 0 || *bits == isobit_round_pair(dtype, sum.high, sum.low + radius);
}

#endif

#endif
