/* Fixed-point numbers of n limbs of 32 bits, the highest first. Limb 0 is the integer part, modulo
 * 2^32, and the unit q is 2^(32 - 32n). Every operation cuts off downwards, by less than q; only
 * isobit_limbs_multiply may lose up to 2q. */
#ifndef ISOBIT_ARITHMETIC_FUNCTIONS_LIMBS_H
#define ISOBIT_ARITHMETIC_FUNCTIONS_LIMBS_H

#include <isobit/arithmetic/format.h>
#include <isobit/arithmetic/functions/digits.h>

/* a = significand * 2^exponent. */
ISOBIT_RARE void isobit_limbs_set(int n, uint32_t* a, uint64_t significand, int exponent) {
  ISOBIT_ROLLED for (int at = 0; at < n; ++at) {
    const int shift = exponent + 32 * at;
    const uint64_t moved = shift >= 0 ? significand << (shift & 63) : significand >> (-shift & 63);
    a[at] = shift >= 32 || shift <= -64 ? 0 : (uint32_t)moved;
  }
}

/* a = the constant at that place in isobit_digits, times 2^exponent. */
ISOBIT_RARE void isobit_limbs_load(int n, uint32_t* a, int digits, int exponent) {
  const int bits = exponent & 31;
  ISOBIT_ROLLED for (int at = 0; at < n; ++at) {
    const int from = at + (exponent - bits) / 32;
    const uint64_t high = from >= 0 ? isobit_digits[digits + from] : 0;
    const uint64_t low = from >= -1 ? isobit_digits[digits + from + 1] : 0;
    a[at] = (uint32_t)((high << 32 | low) >> (32 - bits));
  }
}

ISOBIT_INLINE bool isobit_limbs_are_negative(const uint32_t* a) { return a[0] >> 31 != 0; }

/* a += b, or a -= b. */
ISOBIT_RARE void isobit_limbs_add(int n, uint32_t* a, const uint32_t* b, bool subtract) {
  const uint32_t flip = subtract ? ~0u : 0;
  uint64_t carry = flip & 1;
  ISOBIT_ROLLED for (int at = n - 1; at >= 0; --at) {
    carry += (uint64_t)a[at] + (b[at] ^ flip);
    a[at] = (uint32_t)carry;
    carry >>= 32;
  }
}

ISOBIT_RARE void isobit_limbs_negate(int n, uint32_t* a) {
  uint32_t carry = 1;
  ISOBIT_ROLLED for (int at = n - 1; at >= 0; --at) {
    a[at] = ~a[at] + carry;
    if (a[at] != 0) carry = 0;
  }
}

ISOBIT_RARE void isobit_limbs_times(int n, uint32_t* a, uint32_t factor) {
  uint64_t carry = 0;
  ISOBIT_ROLLED for (int at = n - 1; at >= 0; --at) {
    carry += (uint64_t)a[at] * factor;
    a[at] = (uint32_t)carry;
    carry >>= 32;
  }
}

/* Returns whether anything is left of a. */
ISOBIT_RARE bool isobit_limbs_over(int n, uint32_t* a, uint32_t divisor) {
  uint64_t remainder = 0;
  uint32_t any = 0;
  ISOBIT_ROLLED for (int at = 0; at < n; ++at) {
    remainder = remainder << 32 | a[at];
    a[at] = (uint32_t)(remainder / divisor);
    remainder -= (uint64_t)a[at] * divisor;
    any |= a[at];
  }
  return any != 0;
}

/* a *= 2^exponent, which is at most 1. */
ISOBIT_INLINE void isobit_limbs_shrink(int n, uint32_t* a, int exponent) {
  ISOBIT_ROLLED for (; exponent < 0; exponent += 31) {
    isobit_limbs_over(n, a, 1u << isobit_min(-exponent, 31));
  }
}

/* a *= b, which may be a. A column needs no limb below its own, so it can overwrite that one. */
ISOBIT_RARE void isobit_limbs_multiply(int n, uint32_t* a, const uint32_t* b) {
  uint64_t carry = 0;
  ISOBIT_ROLLED for (int column = n + 1; column >= 0; --column) {
    uint64_t low = carry;
    uint64_t high = 0;
    const int last = isobit_min(column, n - 1);
    ISOBIT_ROLLED for (int at = column - last; at <= last; ++at) {
      const uint64_t product = (uint64_t)a[at] * b[column - at];
      low += (uint32_t)product;
      high += product >> 32;
    }
    if (column < n) a[column] = (uint32_t)low;
    carry = high + (low >> 32);
  }
}

ISOBIT_INLINE void isobit_limbs_multiply_by(int n, uint32_t* a, int digits, uint32_t* spare) {
  isobit_limbs_load(n, spare, digits, 0);
  isobit_limbs_multiply(n, a, spare);
}

/* quotient = a / b, which is under 2, a bit at a time. It uses up a. */
ISOBIT_RARE void isobit_limbs_divide(int n, uint32_t* quotient, uint32_t* a, const uint32_t* b) {
  quotient[0] = 0;
  bool fits = true;
  ISOBIT_ROLLED for (int bit = 31; bit < 32 * n; ++bit) {
    /* Adding b after doubling undoes a subtraction that went too far, and makes the next. */
    isobit_limbs_add(n, a, b, fits);
    fits = !isobit_limbs_are_negative(a);
    quotient[bit / 32] = (bit % 32 == 0 ? 0 : quotient[bit / 32] << 1) | (fits ? 1 : 0);
    isobit_limbs_add(n, a, a, false);
  }
}

/* The bits of a * 2^exponent, rounded to nearest. */
ISOBIT_RARE uint64_t isobit_limbs_round(int n, const uint32_t* a, int exponent,
                                        isobit_dtype dtype) {
  isobit_parts parts = {0, exponent + 32, false};
  ISOBIT_ROLLED for (int at = 0; at < n; ++at) {
    const int room =
        parts.significand == 0 ? 32 : isobit_min(isobit_leading_zeros64(parts.significand), 32);
    const uint64_t moved = (uint64_t)a[at] << room;
    parts.significand = parts.significand << room | moved >> 32 | ((uint32_t)moved != 0 ? 1 : 0);
    parts.exponent -= room;
  }
  return isobit_round(dtype, parts);
}

#endif
