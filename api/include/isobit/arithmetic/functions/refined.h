/* The second tier: the steps of paired.h again, but with every term a pair, so that the error is
 * about 2^-90. It takes one value at a time, and is written to be short. The proofs are in
 * docs/functions.md. */
#ifndef ISOBIT_ARITHMETIC_FUNCTIONS_REFINED_H
#define ISOBIT_ARITHMETIC_FUNCTIONS_REFINED_H

#include <isobit/arithmetic/functions/paired.h>

ISOBIT_INLINE isobit_real_pair isobit_add_pairs(isobit_real_pair a, isobit_real_pair b) {
  const isobit_real_pair sum = isobit_sum_as_pair(a.high, b.high);
  return isobit_sum_as_pair(sum.high, sum.low + (a.low + b.low));
}

ISOBIT_INLINE isobit_real_pair isobit_multiply_pairs(isobit_real_pair a, isobit_real_pair b) {
  const isobit_real_pair product = isobit_pair_product(a.high, b.high);
  const double low = isobit_mul_add(a.high, b.low, isobit_mul_add(a.low, b.high, product.low));
  const double high = product.high + low;
  return isobit_pair_of(high, low - (high - product.high));
}

ISOBIT_INLINE isobit_real_pair isobit_divide_pairs(isobit_real_pair a, isobit_real_pair b) {
  const double inverse = 1.0 / b.high;
  const double quotient = a.high * inverse;
  const isobit_real_pair left =
      isobit_add_pairs(a, isobit_multiply_pairs(b, isobit_pair_of(-quotient, 0.0)));
  return isobit_sum_as_pair(quotient, left.high * inverse);
}

/* `power` is a power of two, of either sign. */
ISOBIT_INLINE isobit_real_pair isobit_pair_scale(isobit_real_pair a, double power) {
  return isobit_pair_of(a.high * power, a.low * power);
}

ISOBIT_INLINE isobit_real_pair isobit_pair_over(int n, isobit_real_pair a) {
  return isobit_multiply_pairs(
      a, isobit_pair_of(isobit_inverse_table[2 * n - 2], isobit_inverse_table[2 * n - 1]));
}

/* The terms of a slope's Taylor series over a step. The one after term n is `last_factor` times
 * that, plus `earlier_factor` times the one before, over `divisors` of the numbers n + 1 and n. */
typedef struct isobit_slope {
  isobit_real_pair first;
  isobit_real_pair second;
  isobit_real_pair last_factor;
  isobit_real_pair earlier_factor;
  int divisors;
  int terms;
} isobit_slope;

/* value + r * (the slope's mean over the step). */
ISOBIT_INLINE isobit_real_pair isobit_integrate(isobit_real_pair value, isobit_real_pair r,
                                                isobit_slope slope) {
  isobit_real_pair mean = slope.first;
  isobit_real_pair earlier = slope.first;
  isobit_real_pair last = slope.second;
  ISOBIT_ROLLED for (int n = 1; n < slope.terms; ++n) {
    mean = isobit_add_pairs(mean, isobit_pair_over(n + 1, last));
    const isobit_real_pair next =
        isobit_add_pairs(isobit_multiply_pairs(slope.last_factor, last),
                         isobit_multiply_pairs(slope.earlier_factor, earlier));
    earlier = last;
    last = slope.divisors > 0 ? isobit_pair_over(n + 1, next) : next;
    if (slope.divisors > 1) last = isobit_pair_over(n, last);
  }
  return isobit_add_pairs(value, isobit_multiply_pairs(r, mean));
}

/* 2^t - less, where `less` is 0, or 1 for a positive t. */
ISOBIT_RARE isobit_real_pair isobit_refined_power(isobit_real_pair t, double less) {
  const double rounded = isobit_mul_add(t.high, 256.0, ISOBIT_ROUNDER);
  const isobit_real_pair r = isobit_multiply_pairs(
      isobit_sum_as_pair(isobit_mul_add(rounded - ISOBIT_ROUNDER, -1.0 / 256, t.high), t.low),
      isobit_pair_of(ISOBIT_LN2_0, ISOBIT_LN2_1));
  const isobit_real_pair value = isobit_pair_scale(isobit_pair_at(isobit_exp_table, rounded, 255),
                                                   isobit_power_of(rounded, 8));
  const isobit_slope slope = {value, isobit_multiply_pairs(value, r), r, {0.0, 0.0}, 1, 9};
  return isobit_integrate(isobit_add_pairs(value, isobit_pair_of(-less, 0.0)), r, slope);
}

ISOBIT_INLINE isobit_real_pair isobit_times_log2_e(isobit_real_pair a) {
  return isobit_multiply_pairs(a, isobit_pair_of(ISOBIT_LOG2_E_0, ISOBIT_LOG2_E_1));
}

/* `rest` is the error that does not shrink with the value. */
ISOBIT_INLINE isobit_paired isobit_refined_as(isobit_real_pair value, double rest, double scale) {
  const isobit_paired y = {value, isobit_mul_add(fabs(value.high), ISOBIT_TWO_TO(-90), rest),
                           scale};
  return y;
}

ISOBIT_INLINE isobit_paired isobit_refined_exp(double x, bool natural) {
  const isobit_real_pair exact = isobit_pair_of(x, 0.0);
  const isobit_real_pair t = natural ? isobit_times_log2_e(exact) : exact;
  const double rounded = t.high + ISOBIT_ROUNDER;
  const isobit_real_pair fraction = isobit_sum_as_pair(t.high - (rounded - ISOBIT_ROUNDER), t.low);
  return isobit_refined_as(isobit_refined_power(fraction, 0.0), 0.0, isobit_power_of(rounded, 0));
}

/* tanh(a) = D / (D + 2) with D = exp(2a) - 1, and sigmoid(x) = 1 / (exp(-x) + 1). */
ISOBIT_INLINE isobit_paired isobit_refined_logistic(double x, bool is_tanh) {
  const isobit_real_pair power = isobit_refined_power(
      isobit_times_log2_e(isobit_pair_of(is_tanh ? 2.0 * fabs(x) : -x, 0.0)), is_tanh ? 1.0 : 0.0);
  const isobit_real_pair y =
      isobit_divide_pairs(is_tanh ? power : isobit_pair_of(1.0, 0.0),
                          isobit_add_pairs(power, isobit_pair_of(is_tanh ? 2.0 : 1.0, 0.0)));
  return isobit_refined_as(y, 0.0, is_tanh && x < 0 ? -1.0 : 1.0);
}

ISOBIT_INLINE isobit_paired isobit_refined_log(double x, bool natural) {
  const double e = isobit_exponent_of(x);
  double rounded;
  const double r = isobit_log_step(x, &rounded);
  const isobit_real_pair point = isobit_pair_at(isobit_log_table, rounded, 511);
  const isobit_real_pair value = isobit_add_pairs(
      isobit_sum_as_pair(isobit_mul_add(e, ISOBIT_LN2_PIECE_0, point.high), point.low),
      isobit_pair_product(e, ISOBIT_LN2_PIECE_1));
  const isobit_slope slope = {{1.0, 0.0}, {-r, 0.0}, {-r, 0.0}, {0.0, 0.0}, 0, 11};
  const isobit_real_pair y = isobit_integrate(value, isobit_pair_of(r, 0.0), slope);
  return isobit_refined_as(natural ? y : isobit_times_log2_e(y),
                           fabs(point.low) * ISOBIT_TWO_TO(-52), 1.0);
}

ISOBIT_INLINE isobit_paired isobit_refined_sin(double x, bool cosine) {
  double rounded;
  const isobit_real_pair r = isobit_sin_step(fabs(x), cosine ? 256.0 : 0.0, &rounded);
  const isobit_real_pair back = isobit_pair_scale(r, -1.0);
  const isobit_real_pair value = isobit_pair_at(isobit_sin_table, rounded, 511);
  const isobit_slope slope = {isobit_pair_at(isobit_sin_table + 512, rounded, 511),
                              isobit_multiply_pairs(back, value),
                              {0.0, 0.0},
                              isobit_multiply_pairs(back, r),
                              2,
                              10};
  return isobit_refined_as(isobit_integrate(value, r, slope), fabs(x) * ISOBIT_TWO_TO(-100),
                           isobit_flip_sign(!cosine && x < 0 ? -1.0 : 1.0, rounded, 9));
}

/* gelu(x) = x (1 + erf(x / sqrt(2))) / 2. */
ISOBIT_INLINE isobit_paired isobit_refined_gauss(double x, bool is_gelu) {
  const double sign = x < 0 ? -1.0 : 1.0;
  const isobit_real_pair halved = isobit_pair_of(0.5 * fabs(x), 0.0);
  const isobit_real_pair a = isobit_multiply_pairs(
      halved, is_gelu ? isobit_pair_at(isobit_exp_table, ISOBIT_ROUNDER + 128, 255)
                      : isobit_pair_of(2.0, 0.0));
  const double rounded = isobit_mul_add(a.high, 128.0, ISOBIT_ROUNDER);
  const double centre = (rounded - ISOBIT_ROUNDER) * (1.0 / 128);
  const isobit_real_pair r = isobit_sum_as_pair(a.high - centre, a.low);
  const isobit_real_pair back = isobit_pair_scale(r, -2.0);
  const isobit_real_pair factor = isobit_multiply_pairs(back, isobit_pair_of(centre, 0.0));
  const isobit_real_pair first = isobit_pair_at(isobit_erf_slope_table, rounded, 1023);
  const isobit_slope slope = {
      first, isobit_multiply_pairs(first, factor), factor, isobit_multiply_pairs(back, r), 1, 15};
  const isobit_real_pair y =
      isobit_integrate(isobit_pair_at(isobit_erf_table, rounded, 1023), r, slope);
  if (!is_gelu) return isobit_refined_as(y, 0.0, sign);
  const isobit_real_pair twice_phi =
      isobit_add_pairs(isobit_pair_of(1.0, 0.0), isobit_pair_scale(y, sign));
  return isobit_refined_as(isobit_multiply_pairs(halved, twice_phi),
                           halved.high * ISOBIT_TWO_TO(-94), sign);
}

/* Whether isobit_refined_estimate takes x. */
ISOBIT_INLINE bool isobit_can_refine(int function, double x) {
  const double a = fabs(x);
  if (!(a > ISOBIT_TWO_TO(-900))) return false;
  switch (function) {
    case ISOBIT_FUNCTION_EXP: return a < 708.0;
    case ISOBIT_FUNCTION_EXP2: return a < 1021.0;
    case ISOBIT_FUNCTION_LOG:
    case ISOBIT_FUNCTION_LOG2: return x > 0 && x < ISOBIT_TWO_TO(1023);
    case ISOBIT_FUNCTION_SIN:
    case ISOBIT_FUNCTION_COS: return a < ISOBIT_TWO_TO(20);
    case ISOBIT_FUNCTION_TANH:
    case ISOBIT_FUNCTION_SIGMOID: return a < 128.0;
    case ISOBIT_FUNCTION_ERF: return a < 6.0;
    case ISOBIT_FUNCTION_GELU: return a < 8.0;
    default: return false;
  }
}

ISOBIT_INLINE isobit_paired isobit_refined_estimate(int function, double x) {
  switch (function) {
    case ISOBIT_FUNCTION_EXP:
    case ISOBIT_FUNCTION_EXP2: return isobit_refined_exp(x, function == ISOBIT_FUNCTION_EXP);
    case ISOBIT_FUNCTION_LOG:
    case ISOBIT_FUNCTION_LOG2: return isobit_refined_log(x, function == ISOBIT_FUNCTION_LOG);
    case ISOBIT_FUNCTION_SIN:
    case ISOBIT_FUNCTION_COS: return isobit_refined_sin(x, function == ISOBIT_FUNCTION_COS);
    case ISOBIT_FUNCTION_TANH:
    case ISOBIT_FUNCTION_SIGMOID:
      return isobit_refined_logistic(x, function == ISOBIT_FUNCTION_TANH);
    default: return isobit_refined_gauss(x, function == ISOBIT_FUNCTION_GELU);
  }
}

#endif
