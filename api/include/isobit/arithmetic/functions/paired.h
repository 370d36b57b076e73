/* Estimates in two f64 of the functions of an f64, lanewise. Most take a short step r from a point
 * of a table. The value and the slope there are pairs; the rest of the series, the tail, is a plain
 * f64 and brings most of the error, about 2^-70 of the result. The proofs are in
 * docs/functions.md. */
#ifndef ISOBIT_ARITHMETIC_FUNCTIONS_PAIRED_H
#define ISOBIT_ARITHMETIC_FUNCTIONS_PAIRED_H

#include <isobit/arithmetic/functions/pair.h>
#include <isobit/arithmetic/functions/polynomials.h>
#include <isobit/arithmetic/functions/tables.h>

/* The result is within `error` of the pair, times `scale`, which is exact to multiply by. The error
 * is NaN where the method does not apply. For an input of NaN all of it is anything. */
typedef struct isobit_paired {
  isobit_real_pair pair;
  isobit_real error;
  isobit_real scale;
} isobit_paired;

/* The error that a tail of this size brings, and `rest`. */
ISOBIT_INLINE isobit_real isobit_tail_error(isobit_real tail, isobit_real rest) {
  return isobit_mul_add(isobit_real_abs(tail), ISOBIT_TWO_TO(-49), rest);
}

ISOBIT_INLINE isobit_paired isobit_only_if_less(isobit_real a, isobit_real b, isobit_paired y) {
  y.error = isobit_if_less(a, b, y.error, ISOBIT_NOT_A_NUMBER);
  return y;
}

/* Turns y = f(|x|) into f(x), for an odd f that rounds to x when x is small. */
ISOBIT_INLINE isobit_paired isobit_odd_identity(isobit_real x, isobit_paired y) {
  const isobit_real a = isobit_real_abs(x);
  y.pair.high = isobit_if_less(a, ISOBIT_TWO_TO(-28), a, y.pair.high);
  y.pair.low = isobit_if_less(a, ISOBIT_TWO_TO(-28), 0.0, y.pair.low);
  y.error = isobit_if_less(a, ISOBIT_TWO_TO(-28), 0.0, y.error);
  y.scale = isobit_flip_sign(y.scale, x, 63);
  return y;
}

/* One step of Newton's method, from a root that need not be correctly rounded. */
ISOBIT_INLINE isobit_paired isobit_paired_root(isobit_real x, bool reciprocal) {
  const isobit_real root = reciprocal ? 1.0 / isobit_real_sqrt(x) : isobit_real_sqrt(x);
  const isobit_real_pair square = isobit_pair_product(root, root);
  const isobit_real_pair one = isobit_pair_product(x, square.high);
  const isobit_real step = reciprocal ? (1.0 - one.high - one.low - x * square.low) * root
                                      : (x - square.high - square.low) / root;
  const isobit_paired y = {isobit_pair_of(root, 0.5 * step), root * ISOBIT_TWO_TO(-96), 1.0};
  return isobit_only_if_less(ISOBIT_TWO_TO(-900), x, isobit_only_if_less(x, ISOBIT_TWO_TO(900), y));
}

/* 2^(k / 256) * exp(r), where `rounded` holds k, and r stands for x. */
ISOBIT_INLINE isobit_paired isobit_paired_power(isobit_real x, isobit_real rounded,
                                                isobit_real_pair r) {
  const isobit_real_pair value = isobit_pair_at(isobit_exp_table, rounded, 255);
  const isobit_real tail = value.high * (r.high * r.high) * isobit_exp_tail_polynomial(r.high);
  const isobit_real rest =
      isobit_mul_add(isobit_real_abs(x), ISOBIT_TWO_TO(-84), ISOBIT_TWO_TO(-97));
  const isobit_paired y = {isobit_pair_step(value, value, r, tail), isobit_tail_error(tail, rest),
                           isobit_power_of(rounded, 8)};
  return y;
}

ISOBIT_INLINE isobit_paired isobit_paired_exp(isobit_real x) {
  const isobit_real rounded = isobit_mul_add(x, 256 * ISOBIT_LOG2_E_0, ISOBIT_ROUNDER);
  const isobit_real k = rounded - ISOBIT_ROUNDER;
  const isobit_real_pair r =
      isobit_sum_as_pair(isobit_mul_add(k, -ISOBIT_EXP_STEP_0, x), k * -ISOBIT_EXP_STEP_1);
  return isobit_only_if_less(isobit_real_abs(x), 708.0, isobit_paired_power(x, rounded, r));
}

ISOBIT_INLINE isobit_paired isobit_paired_exp2(isobit_real x) {
  const isobit_real rounded = isobit_mul_add(x, 256.0, ISOBIT_ROUNDER);
  const isobit_real fraction = isobit_mul_add(rounded - ISOBIT_ROUNDER, -1.0 / 256, x);
  isobit_real_pair r = isobit_pair_product(fraction, ISOBIT_LN2_0);
  r.low = isobit_mul_add(fraction, ISOBIT_LN2_1, r.low);
  return isobit_only_if_less(isobit_real_abs(x), 1021.0, isobit_paired_power(x, rounded, r));
}

/* The r of x = 2^e (1 + r) / c, where c has so few bits that r is exact. `rounded` gets c's row. */
ISOBIT_INLINE isobit_real isobit_log_step(isobit_real x, isobit_real* rounded) {
  const isobit_real m = isobit_significand_of(x);
  *rounded = isobit_quotient(512.0, m) + (ISOBIT_ROUNDER - 362);
  const isobit_real_pair near_one =
      isobit_pair_product(m, (*rounded - (ISOBIT_ROUNDER - 362)) * (1.0 / 512));
  return near_one.high - 1.0 + near_one.low;
}

ISOBIT_INLINE isobit_paired isobit_paired_log(isobit_real x) {
  const isobit_real e = isobit_exponent_of(x);
  isobit_real rounded;
  const isobit_real r = isobit_log_step(x, &rounded);
  const isobit_real_pair value = isobit_pair_at(isobit_log_table, rounded, 511);
  const isobit_real tail = r * r * isobit_log_tail_polynomial(r);
  isobit_real_pair sum = isobit_sum_as_pair(isobit_mul_add(e, ISOBIT_LN2_PIECE_0, value.high), r);
  sum.low = sum.low + isobit_mul_add(e, ISOBIT_LN2_PIECE_1, value.low) + tail;
  const isobit_real rest = isobit_real_abs(sum.high) * ISOBIT_TWO_TO(-80);
  const isobit_paired y = {sum, isobit_tail_error(tail, rest), 1.0};
  /* x * 0 is NaN for an infinity. */
  return isobit_only_if_less(x * 0.0 + ISOBIT_TWO_TO(-1022), x, y);
}

ISOBIT_INLINE isobit_paired isobit_paired_log2(isobit_real x) {
  isobit_paired y = isobit_paired_log(x);
  const isobit_real_pair product = isobit_pair_product(y.pair.high, ISOBIT_LOG2_E_0);
  const isobit_real small = isobit_mul_add(y.pair.high, ISOBIT_LOG2_E_1, product.low);
  y.pair = isobit_pair_of(product.high, isobit_mul_add(y.pair.low, ISOBIT_LOG2_E_0, small));
  y.error = y.error * 1.5;
  return y;
}

/* The r of a = k pi / 512 + r. `rounded` gets k + steps. */
ISOBIT_INLINE isobit_real_pair isobit_sin_step(isobit_real a, double steps, isobit_real* rounded) {
  *rounded = isobit_mul_add(a, 512 * ISOBIT_INVERSE_PI_0, ISOBIT_ROUNDER + steps);
  const isobit_real k = *rounded - (ISOBIT_ROUNDER + steps);
  return isobit_sum_as_pair(
      isobit_mul_add(k, -ISOBIT_SIN_STEP_1, isobit_mul_add(k, -ISOBIT_SIN_STEP_0, a)),
      k * -ISOBIT_SIN_STEP_2);
}

/* sin(a + steps * pi / 512), for a >= 0. */
ISOBIT_INLINE isobit_paired isobit_paired_sin(isobit_real a, double steps) {
  isobit_real rounded;
  const isobit_real_pair r = isobit_sin_step(a, steps, &rounded);
  const isobit_real_pair value = isobit_pair_at(isobit_sin_table, rounded, 511);
  const isobit_real_pair slope = isobit_pair_at(isobit_sin_table + 512, rounded, 511);
  const isobit_real z = r.high * r.high;
  const isobit_real tail = z * isobit_mul_add(value.high, isobit_cos_tail_polynomial(z),
                                              slope.high * r.high * isobit_sin_tail_polynomial(z));
  const isobit_real error = isobit_mul_add(
      value.high + isobit_real_abs(r.high),
      isobit_mul_add(z, ISOBIT_TWO_TO(-50), ISOBIT_TWO_TO(-98)), a * ISOBIT_TWO_TO(-100));
  const isobit_paired y = {isobit_pair_step(value, slope, r, tail), error,
                           isobit_flip_sign(1.0, rounded, 9)};
  return isobit_only_if_less(a, ISOBIT_TWO_TO(20), y);
}

/* (E - 1) / (E + 1), with E = exp(2a) and a >= 0. */
ISOBIT_INLINE isobit_paired isobit_paired_tanh(isobit_real a) {
  const isobit_paired power = isobit_paired_exp(2.0 * isobit_at_most(a, 20.0));
  const isobit_real_pair grown =
      isobit_sum_as_pair(power.pair.high * power.scale, power.pair.low * power.scale);
  const isobit_real_pair above = isobit_sum_as_pair(grown.high, -1.0);
  const isobit_real_pair below = isobit_sum_as_pair(grown.high, 1.0);
  const isobit_real inverse = isobit_quotient(1.0, below.high);
  const isobit_real quotient = above.high * inverse;
  const isobit_real_pair back = isobit_pair_product(quotient, below.high);
  const isobit_real left = above.high - back.high - back.low + (above.low + grown.low) -
                           quotient * (below.low + grown.low);
  const isobit_real error =
      isobit_mul_add(power.error * power.scale, 2.0 * inverse * inverse, ISOBIT_TWO_TO(-96));
  const isobit_paired y = {isobit_pair_of(quotient, left * inverse), error, 1.0};
  return y;
}

/* erf(c + r) = erf(c) + erf'(c) r G(cr, r^2). */
ISOBIT_INLINE isobit_paired isobit_paired_erf(isobit_real x) {
  const isobit_real a = isobit_at_most(isobit_real_abs(x), 6.0);
  const isobit_real rounded = isobit_mul_add(a, 128.0, ISOBIT_ROUNDER);
  const isobit_real centre = (rounded - ISOBIT_ROUNDER) * (1.0 / 128);
  const isobit_real r = a - centre;
  const isobit_real w = centre * r;
  const isobit_real z = r * r;
  isobit_real sum = isobit_erf_step3_polynomial(w);
  sum = isobit_mul_add(sum, z, isobit_erf_step2_polynomial(w));
  sum = isobit_mul_add(sum, z, isobit_erf_step1_polynomial(w));
  sum = isobit_mul_add(sum, z, w * isobit_erf_step0_polynomial(w));
  const isobit_real_pair slope = isobit_pair_at(isobit_erf_slope_table, rounded, 1023);
  const isobit_real rise = slope.high * r;
  const isobit_real_pair pair = isobit_pair_step(isobit_pair_at(isobit_erf_table, rounded, 1023),
                                                 slope, isobit_pair_of(r, 0.0), rise * sum);
  const isobit_real error =
      isobit_tail_error(rise * (isobit_real_abs(w) + z), pair.high * ISOBIT_TWO_TO(-96));
  /* GCC would copy a whole pair of vectors in pieces of 16 bytes, and halve the speed. */
  const isobit_paired y = {isobit_pair_of(pair.high, pair.low),
                           isobit_if_less(ISOBIT_TWO_TO(-900), a, error, ISOBIT_NOT_A_NUMBER),
                           isobit_flip_sign(1.0, x, 63)};
  return y;
}

ISOBIT_INLINE isobit_paired isobit_paired_estimate(int function, isobit_real x) {
  switch (function) {
    case ISOBIT_FUNCTION_SQRT: return isobit_paired_root(x, false);
    case ISOBIT_FUNCTION_RSQRT: return isobit_paired_root(x, true);
    case ISOBIT_FUNCTION_EXP: return isobit_paired_exp(x);
    case ISOBIT_FUNCTION_EXP2: return isobit_paired_exp2(x);
    case ISOBIT_FUNCTION_LOG: return isobit_paired_log(x);
    case ISOBIT_FUNCTION_LOG2: return isobit_paired_log2(x);
    case ISOBIT_FUNCTION_SIN:
      return isobit_odd_identity(x, isobit_paired_sin(isobit_real_abs(x), 0.0));
    case ISOBIT_FUNCTION_COS: return isobit_paired_sin(isobit_real_abs(x), 256.0);
    case ISOBIT_FUNCTION_TANH:
      return isobit_odd_identity(x, isobit_paired_tanh(isobit_real_abs(x)));
    default: return isobit_paired_erf(x);
  }
}

/* The ends of the interval, rounded. If they are equal, that times the scale is the result. */
ISOBIT_INLINE isobit_real_pair isobit_paired_ends(isobit_paired y) {
  return isobit_pair_of(y.pair.high + (y.pair.low + y.error), y.pair.high + (y.pair.low - y.error));
}

#endif
