/* Long integers for exact sums. A digit has 32 bits but lies in 64, so a term adds to three of them
 * without a carry, and so do whole integers, digit by digit. The lowest digit comes first. */
#ifndef ISOBIT_ARITHMETIC_LONG_DIGITS_H
#define ISOBIT_ARITHMETIC_LONG_DIGITS_H

#include <isobit/arithmetic/format.h>

/* So many terms, or carried integers, can be added between two carries. */
#define ISOBIT_TERMS_PER_CARRY (1 << 30)

/* Adds or subtracts significand * 2^place. */
ISOBIT_INLINE void isobit_digits_add(int64_t* digits, int place, uint64_t significand,
                                     bool negative) {
  const int digit = place >> 5;
  const uint64_t upper = significand >> (32 - (place & 31));
  const int64_t sign = negative ? -1 : 1;
  digits[digit] += sign * (int64_t)(significand << (place & 31) & 0xFFFFFFFF);
  digits[digit + 1] += sign * (int64_t)(upper & 0xFFFFFFFF);
  digits[digit + 2] += sign * (int64_t)(upper >> 32);
}

/* Brings every digit but the top one into [0, 2^32). */
ISOBIT_RARE void isobit_digits_carry(int64_t* digits, int count) {
  ISOBIT_ROLLED for (int digit = 0; digit + 1 < count; ++digit) {
    digits[digit + 1] += digits[digit] >> 32;
    digits[digit] &= 0xFFFFFFFF;
  }
}

/* Carries, and takes the magnitude. Returns whether that changed the sign. */
ISOBIT_RARE bool isobit_digits_drop_sign(int64_t* digits, int count) {
  isobit_digits_carry(digits, count);
  if (count == 0 || digits[count - 1] >= 0) return false;
  ISOBIT_ROLLED for (int digit = 0; digit < count; ++digit) digits[digit] *= -1;
  isobit_digits_carry(digits, count);
  return true;
}

/* Divides a magnitude until the quotient has 56 bits, and keeps any remainder in the lowest one.
 * The divisor is from 1 to 2^56. */
ISOBIT_RARE isobit_parts isobit_digits_divide(const int64_t* digits, int count, uint64_t divisor) {
  isobit_parts quotient = {0, 0, false};
  ISOBIT_ROLLED while (count > 0 && digits[count - 1] == 0) count -= 1;
  if (count == 0) return quotient;
  int place = 32 * count;
  uint64_t remainder = 0;
  ISOBIT_ROLLED while (quotient.significand >> 55 == 0) {
    place -= 8;
    remainder <<= 8;
    if (place >= 0) remainder |= (uint64_t)digits[place >> 5] >> (place & 31) & 0xFF;
    const uint64_t next = divisor == 1 ? remainder : remainder / divisor;
    quotient.significand = quotient.significand << 8 | next;
    remainder -= next * divisor;
  }
  ISOBIT_ROLLED for (int left = place; left > 0; left = (left - 1) & ~31) {
    remainder |= (uint64_t)digits[(left - 1) >> 5] << (63 - ((left - 1) & 31));
  }
  quotient.significand |= remainder != 0 ? 1 : 0;
  quotient.exponent = place;
  return quotient;
}

#endif
