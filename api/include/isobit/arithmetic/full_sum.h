/* The last tier for f64: an integer that holds any sum of products of f64 values exactly, and
 * counts the infinite terms. Only the digits that the terms reach are ever touched. */
#ifndef ISOBIT_ARITHMETIC_FULL_SUM_H
#define ISOBIT_ARITHMETIC_FULL_SUM_H

#include <isobit/arithmetic/any_format.h>
#include <isobit/arithmetic/long_digits.h>

#define ISOBIT_FULL_LEAST_EXPONENT (-2148)
/* A term adds to three digits, and 2^44 terms carry into two more. */
#define ISOBIT_FULL_REACH 5
/* The upper word of a product starts in digit 129 at most. */
#define ISOBIT_FULL_FINITE_DIGITS (129 + ISOBIT_FULL_REACH)
/* The last two count the terms of plus and of minus infinity. A NaN is one of each. */
#define ISOBIT_FULL_DIGITS (ISOBIT_FULL_FINITE_DIGITS + 2)

typedef struct isobit_full_sum {
  int64_t digits[ISOBIT_FULL_DIGITS];
  int first; /* The finite digits in use. */
  int end;
  int terms_since_carry;
  bool negated; /* They hold minus the sum. Only rounding changes this. */
} isobit_full_sum;

ISOBIT_INLINE void isobit_full_clear(isobit_full_sum* sum) {
  sum->digits[ISOBIT_FULL_FINITE_DIGITS] = sum->digits[ISOBIT_FULL_FINITE_DIGITS + 1] = 0;
  sum->first = sum->end = sum->terms_since_carry = 0;
  sum->negated = false;
}

/* Takes the digits [first, end) into use. */
ISOBIT_RARE void isobit_full_reach(isobit_full_sum* sum, int first, int end) {
  if (sum->first == sum->end) sum->first = sum->end = first;
  ISOBIT_ROLLED while (sum->first > first) sum->digits[--sum->first] = 0;
  ISOBIT_ROLLED while (sum->end < end) sum->digits[sum->end++] = 0;
}

ISOBIT_INLINE void isobit_full_carry(isobit_full_sum* sum) {
  isobit_digits_carry(sum->digits + sum->first, sum->end - sum->first);
  sum->terms_since_carry = 0;
}

/* Prepares for adding sums digit by digit. */
ISOBIT_INLINE void isobit_full_spread(isobit_full_sum* sum) {
  isobit_full_carry(sum);
  isobit_full_reach(sum, 0, ISOBIT_FULL_FINITE_DIGITS);
}

ISOBIT_INLINE void isobit_full_add_parts(isobit_full_sum* sum, isobit_parts term) {
  if (term.significand == 0) return;
  const int place = term.exponent - ISOBIT_FULL_LEAST_EXPONENT;
  const int end = (place >> 5) + ISOBIT_FULL_REACH;
  if (place >> 5 < sum->first || end > sum->end) isobit_full_reach(sum, place >> 5, end);
  isobit_digits_add(sum->digits, place, term.significand, term.negative != sum->negated);
  if (++sum->terms_since_carry == ISOBIT_TERMS_PER_CARRY) isobit_full_carry(sum);
}

/* These two take the bits of any f64. */
ISOBIT_INLINE void isobit_full_add(isobit_full_sum* sum, uint64_t term) {
  if (isobit_is_finite(ISOBIT_F64, term)) {
    isobit_full_add_parts(sum, isobit_unpack(ISOBIT_F64, term));
    return;
  }
  sum->digits[ISOBIT_FULL_FINITE_DIGITS + (term >> 63)] += 1;
  if (isobit_is_nan(ISOBIT_F64, term)) sum->digits[ISOBIT_FULL_FINITE_DIGITS + (~term >> 63)] += 1;
}

ISOBIT_INLINE void isobit_full_add_product(isobit_full_sum* sum, uint64_t a, uint64_t b) {
  if (!isobit_is_finite(ISOBIT_F64, a) || !isobit_is_finite(ISOBIT_F64, b)) {
    const bool is_nan =
        a << 1 == 0 || b << 1 == 0 || isobit_is_nan(ISOBIT_F64, a) || isobit_is_nan(ISOBIT_F64, b);
    sum->digits[ISOBIT_FULL_FINITE_DIGITS] += is_nan || (a ^ b) >> 63 == 0 ? 1 : 0;
    sum->digits[ISOBIT_FULL_FINITE_DIGITS + 1] += is_nan || (a ^ b) >> 63 != 0 ? 1 : 0;
    return;
  }
  const isobit_parts x = isobit_unpack(ISOBIT_F64, a);
  const isobit_parts y = isobit_unpack(ISOBIT_F64, b);
  isobit_parts word = {x.significand * y.significand, x.exponent + y.exponent, (a ^ b) >> 63 != 0};
  isobit_full_add_parts(sum, word);
  word.significand = isobit_high_product(x.significand, y.significand);
  word.exponent += 64;
  isobit_full_add_parts(sum, word);
}

/* RN(sum / divisor) in any float. The sum keeps its value. */
ISOBIT_RARE uint64_t isobit_full_round(isobit_dtype dtype, isobit_full_sum* sum, uint64_t divisor) {
  const bool above = sum->digits[ISOBIT_FULL_FINITE_DIGITS] != 0;
  const bool below = sum->digits[ISOBIT_FULL_FINITE_DIGITS + 1] != 0;
  if ((above && below) || divisor == 0) return isobit_nan(dtype);
  if (above || below) return isobit_overflow(dtype, below);
  int64_t* digits = sum->digits + sum->first;
  if (isobit_digits_drop_sign(digits, sum->end - sum->first)) sum->negated = !sum->negated;
  isobit_parts quotient = isobit_digits_divide(digits, sum->end - sum->first, divisor);
  quotient.exponent += 32 * sum->first + ISOBIT_FULL_LEAST_EXPONENT;
  quotient.negative = sum->negated && quotient.significand != 0;
  return isobit_round_any(dtype, quotient);
}

#endif
