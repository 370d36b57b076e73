/* Estimates in f64 of the functions of an f32, lanewise: a reduction and one polynomial, with no
 * table. Each is within 1.9 * 2^-43 of a value that rounds to f32 as the true one does, or is NaN.
 * For an input of NaN it is anything. The proofs are in docs/functions.md. */
#ifndef ISOBIT_ARITHMETIC_FUNCTIONS_NARROW_H
#define ISOBIT_ARITHMETIC_FUNCTIONS_NARROW_H

#include <isobit/arithmetic/functions/polynomials.h>
#include <isobit/arithmetic/functions/tables.h>

/* An estimate times each of these encloses the true value. */
#define ISOBIT_NARROW_BELOW (1.0 - ISOBIT_TWO_TO(-42))
#define ISOBIT_NARROW_ABOVE (1.0 + ISOBIT_TWO_TO(-42))

/* 2^t - less, where |t| <= 200 and `less` is 0 or 1. */
ISOBIT_INLINE isobit_real isobit_narrow_power(isobit_real t, double less) {
  const isobit_real rounded = t + ISOBIT_ROUNDER;
  const isobit_real r = t - (rounded - ISOBIT_ROUNDER);
  const isobit_real power = isobit_power_of(rounded, 0);
  return isobit_mul_add(power * r, isobit_exp2_polynomial(r), power - less);
}

/* Beyond 2^200 and 2^-200, f32 sees no difference. */
ISOBIT_INLINE isobit_real isobit_narrow_exp2(isobit_real t) {
  return isobit_narrow_power(isobit_at_least(isobit_at_most(t, 200.0), -200.0), 0.0);
}

/* e * of_two + log(m) * of_e, for x = m * 2^e. */
ISOBIT_INLINE isobit_real isobit_narrow_log(isobit_real x, double of_two, double of_e) {
  const isobit_real m = isobit_significand_of(x);
  const isobit_real s = isobit_quotient(m - 1.0, m + 1.0);
  const isobit_real y =
      isobit_mul_add(s * of_e, isobit_log_polynomial(s * s), isobit_exponent_of(x) * of_two);
  /* x * 0 is NaN for an infinity. */
  return isobit_if_less(x * 0.0, x, y, ISOBIT_NOT_A_NUMBER);
}

/* sin(x), or cos(x) as sin(x + pi / 2). */
ISOBIT_INLINE isobit_real isobit_narrow_sin(isobit_real x, bool cosine) {
  const isobit_real rounded = cosine ? isobit_mul_add(x, ISOBIT_INVERSE_PI_0, 0.5) + ISOBIT_ROUNDER
                                     : isobit_mul_add(x, ISOBIT_INVERSE_PI_0, ISOBIT_ROUNDER);
  const isobit_real turns = rounded - ISOBIT_ROUNDER - (cosine ? 0.5 : 0.0);
  isobit_real r = isobit_mul_add(turns, -ISOBIT_PI_PIECE_0, x);
  r = isobit_mul_add(turns, -ISOBIT_PI_PIECE_1, r);
  r = isobit_mul_add(turns, -ISOBIT_PI_PIECE_2, r);
  const isobit_real y = isobit_flip_sign(r, rounded, 0) * isobit_sin_polynomial(r * r);
  return isobit_if_less(isobit_real_abs(x), ISOBIT_TWO_TO(20), y, ISOBIT_NOT_A_NUMBER);
}

ISOBIT_INLINE isobit_real isobit_narrow_tanh(isobit_real x) {
  const isobit_real a = isobit_at_most(isobit_real_abs(x), 20.0);
  const isobit_real grown = isobit_narrow_power(a * (2 * ISOBIT_LOG2_E_0), 1.0);
  return isobit_flip_sign(isobit_quotient(grown, grown + 2.0), x, 63);
}

ISOBIT_INLINE isobit_real isobit_narrow_erf(isobit_real x) {
  const isobit_real a = isobit_at_least(isobit_at_most(x, 4.0), -4.0);
  return a * isobit_erf_polynomial(isobit_mul_add(a, a, -8.0));
}

ISOBIT_INLINE isobit_real isobit_narrow_gelu(isobit_real x) {
  const isobit_real a = isobit_at_most(isobit_real_abs(x), 16.0);
  const isobit_real tail = isobit_narrow_power(a * a * (-0.5 * ISOBIT_LOG2_E_0), 0.0) *
                           isobit_mills_polynomial(isobit_quotient(a - 4.0, a + 8.0));
  return isobit_at_least(x, -16.0) * isobit_if_less(x, 0.0, tail, 1.0 - tail);
}

ISOBIT_INLINE isobit_real isobit_narrow_estimate(int function, isobit_real x) {
  switch (function) {
    case ISOBIT_FUNCTION_SQRT: return isobit_real_sqrt(x);
    case ISOBIT_FUNCTION_RSQRT: return 1.0 / isobit_real_sqrt(x);
    case ISOBIT_FUNCTION_EXP: return isobit_narrow_exp2(x * ISOBIT_LOG2_E_0);
    case ISOBIT_FUNCTION_EXP2: return isobit_narrow_exp2(x);
    case ISOBIT_FUNCTION_LOG: return isobit_narrow_log(x, ISOBIT_LN2_0, 1.0);
    case ISOBIT_FUNCTION_LOG2: return isobit_narrow_log(x, 1.0, ISOBIT_LOG2_E_0);
    case ISOBIT_FUNCTION_SIN: return isobit_narrow_sin(x, false);
    case ISOBIT_FUNCTION_COS: return isobit_narrow_sin(x, true);
    case ISOBIT_FUNCTION_TANH: return isobit_narrow_tanh(x);
    case ISOBIT_FUNCTION_ERF: return isobit_narrow_erf(x);
    case ISOBIT_FUNCTION_SIGMOID: return 1.0 / (1.0 + isobit_narrow_exp2(x * -ISOBIT_LOG2_E_0));
    default: return isobit_narrow_gelu(x);
  }
}

#endif
