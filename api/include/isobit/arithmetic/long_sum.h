/* The last tier: a fixed-point integer that holds any sum of products of f32 values exactly. */
#ifndef ISOBIT_ARITHMETIC_LONG_SUM_H
#define ISOBIT_ARITHMETIC_LONG_SUM_H

#include <isobit/arithmetic/long_digits.h>
#include <isobit/arithmetic/wide.h>

/* Terms are multiples of 2^-298, so their 53-bit significands start at 2^-350 or above. Sums stay
 * under 2^301, which leaves the top digit for the sign. */
#define ISOBIT_LONG_LEAST_EXPONENT (-352)
#define ISOBIT_LONG_DIGITS 22

typedef struct isobit_long_sum {
  int64_t digits[ISOBIT_LONG_DIGITS];
  int terms_since_carry;
} isobit_long_sum;

ISOBIT_INLINE void isobit_long_clear(isobit_long_sum* sum) {
  ISOBIT_ROLLED for (int digit = 0; digit < ISOBIT_LONG_DIGITS; ++digit) sum->digits[digit] = 0;
  sum->terms_since_carry = 0;
}

ISOBIT_INLINE void isobit_long_carry(isobit_long_sum* sum) {
  isobit_digits_carry(sum->digits, ISOBIT_LONG_DIGITS);
  sum->terms_since_carry = 0;
}

/* `term` is finite and not zero. */
ISOBIT_INLINE void isobit_long_add(isobit_long_sum* sum, isobit_wide term) {
  const isobit_parts parts = isobit_unpack(ISOBIT_F64, isobit_bits_of_wide(term));
  isobit_digits_add(sum->digits, parts.exponent - ISOBIT_LONG_LEAST_EXPONENT, parts.significand,
                    parts.negative);
  if (++sum->terms_since_carry == ISOBIT_TERMS_PER_CARRY) isobit_long_carry(sum);
}

/* RN(sum / divisor). Uses the sum up. */
ISOBIT_RARE uint64_t isobit_long_round(isobit_dtype dtype, isobit_long_sum* sum, uint64_t divisor) {
  const bool negative = isobit_digits_drop_sign(sum->digits, ISOBIT_LONG_DIGITS);
  isobit_parts quotient = isobit_digits_divide(sum->digits, ISOBIT_LONG_DIGITS, divisor);
  quotient.exponent += ISOBIT_LONG_LEAST_EXPONENT;
  quotient.negative = negative;
  return isobit_round(dtype, quotient);
}

#endif
