/* The transcendental functions by Taylor series, in fixed point of any number of limbs. Each leaves
 * in `y` the magnitude of its result, over a power of two, within 2^24 units of the last limb.
 * Cancellation is left to a longer attempt. The proofs are in docs/functions.md. */
#ifndef ISOBIT_ARITHMETIC_FUNCTIONS_SERIES_H
#define ISOBIT_ARITHMETIC_FUNCTIONS_SERIES_H

#include <isobit/arithmetic/functions/limbs.h>
#include <isobit/arithmetic/soft.h>

/* Each series starts at 1, and its term k is the one before times the ratio given here. */
#define ISOBIT_SERIES_EXP 0   /* z / k */
#define ISOBIT_SERIES_SIN 1   /* -z / (2k (2k + 1)) */
#define ISOBIT_SERIES_ATANH 2 /* z (2k - 1) / (2k + 1) */
#define ISOBIT_SERIES_GAUSS 3 /* z / (2k + 1) */

/* The numbers that an attempt works on. */
typedef struct isobit_registers {
  uint32_t y[ISOBIT_MOST_LIMBS];
  uint32_t a[ISOBIT_MOST_LIMBS];
  uint32_t b[ISOBIT_MOST_LIMBS];
  uint32_t spare[ISOBIT_MOST_LIMBS];
  int n;
  int exponent; /* The result is y times 2 to this power. */
  bool negative;
} isobit_registers;

/* Sums the series at z = a into `sum`, over a power of two that is added to the exponent. */
ISOBIT_RARE void isobit_sum_series(isobit_registers* r, uint32_t* sum, int series) {
  const int n = r->n;
  uint32_t* term = r->spare;
  isobit_limbs_set(n, sum, 1, 0);
  isobit_limbs_set(n, term, 1, 0);
  ISOBIT_ROLLED for (uint32_t k = 1;; ++k) {
    isobit_limbs_multiply(n, term, r->a);
    if (series == ISOBIT_SERIES_ATANH) isobit_limbs_times(n, term, 2 * k - 1);
    const uint32_t odd = (2 * k + 1) * (series == ISOBIT_SERIES_SIN ? 2 * k : 1);
    if (!isobit_limbs_over(n, term, series == ISOBIT_SERIES_EXP ? k : odd)) return;
    isobit_limbs_add(n, sum, term, series == ISOBIT_SERIES_SIN && k % 2 == 1);
    if (sum[0] >> 16 != 0) {
      isobit_limbs_over(n, sum, 1u << 16);
      isobit_limbs_over(n, term, 1u << 16);
      r->exponent += 16;
    }
  }
}

/* e or 2 to the power of a or -a, as y in [1, 2) and a term of the exponent. It keeps b. */
ISOBIT_RARE void isobit_series_exp(isobit_registers* r, bool natural, bool negative) {
  if (natural) isobit_limbs_multiply_by(r->n, r->a, ISOBIT_DIGITS_OF_LOG2_E, r->spare);
  if (negative) isobit_limbs_negate(r->n, r->a);
  r->exponent += (int32_t)r->a[0];
  r->a[0] = 0;
  isobit_limbs_multiply_by(r->n, r->a, ISOBIT_DIGITS_OF_LN2, r->spare);
  isobit_sum_series(r, r->y, ISOBIT_SERIES_EXP);
}

/* log2(m * 2^e) = e + 2 log2(e) atanh((m - 1) / (m + 1)). Here and below, x has 53 bits. */
ISOBIT_INLINE void isobit_series_log(isobit_registers* r, isobit_parts x, bool natural) {
  const int n = r->n;
  isobit_limbs_set(n, r->a, x.significand - ((uint64_t)1 << 52), -52);
  isobit_limbs_set(n, r->spare, x.significand + ((uint64_t)1 << 52), -52);
  isobit_limbs_divide(n, r->b, r->a, r->spare);
  ISOBIT_ROLLED for (int at = 0; at < n; ++at) r->a[at] = r->b[at];
  isobit_limbs_multiply(n, r->a, r->a);
  isobit_sum_series(r, r->y, ISOBIT_SERIES_ATANH);
  isobit_limbs_multiply(n, r->y, r->b);
  isobit_limbs_times(n, r->y, 2);
  isobit_limbs_multiply_by(n, r->y, ISOBIT_DIGITS_OF_LOG2_E, r->spare);
  r->y[0] += (uint32_t)(x.exponent + 52);
  r->negative = isobit_limbs_are_negative(r->y);
  if (r->negative) isobit_limbs_negate(n, r->y);
  if (natural) isobit_limbs_multiply_by(n, r->y, ISOBIT_DIGITS_OF_LN2, r->spare);
}

/* Counts quarter turns as Payne and Hanek do: whole turns fall out of the top limb. */
ISOBIT_INLINE void isobit_series_sin(isobit_registers* r, isobit_parts x, bool cosine) {
  const int n = r->n;
  isobit_limbs_set(n, r->b, cosine ? 1 : 0, 0);
  ISOBIT_ROLLED for (int place = 0; place < 54; place += 18) {
    isobit_limbs_load(n, r->a, ISOBIT_DIGITS_OF_TWO_OVER_PI, x.exponent + place);
    isobit_limbs_times(n, r->a, (uint32_t)(x.significand >> place) & 0x3FFFF);
    isobit_limbs_add(n, r->b, r->a, false);
  }
  const uint32_t quadrant = r->b[0];
  r->negative = ((quadrant & 2) != 0) != (x.negative && !cosine);
  r->b[0] = 0;
  if (quadrant % 2 == 1) {
    isobit_limbs_negate(n, r->b);
    r->b[0] += 1;
  }
  isobit_limbs_multiply_by(n, r->b, ISOBIT_DIGITS_OF_HALF_PI, r->spare);
  ISOBIT_ROLLED for (int at = 0; at < n; ++at) r->a[at] = r->b[at];
  isobit_limbs_multiply(n, r->a, r->a);
  isobit_sum_series(r, r->y, ISOBIT_SERIES_SIN);
  isobit_limbs_multiply(n, r->y, r->b);
}

/* With E = exp(-a): tanh(a / 2) = (1 - E) / (1 + E), sigmoid(a) = 1 / (1 + E), and sigmoid(-a) =
 * E / (1 + E). */
ISOBIT_INLINE void isobit_series_logistic(isobit_registers* r, bool negative, bool is_tanh) {
  const int n = r->n;
  const bool vanishes = negative && !is_tanh;
  isobit_series_exp(r, true, true);
  ISOBIT_ROLLED for (int at = 0; at < n; ++at) r->a[at] = r->b[at] = r->y[at];
  isobit_limbs_shrink(n, r->b, r->exponent);
  if (!vanishes) {
    isobit_limbs_set(n, r->a, 1, 0);
    r->exponent = 0;
  }
  if (is_tanh) isobit_limbs_add(n, r->a, r->b, true);
  r->b[0] += 1;
  isobit_limbs_divide(n, r->y, r->a, r->b);
  r->negative = negative && is_tanh;
}

/* With F(z) = exp(-z / 2) times the Gauss series, whose terms are all positive: erf(x) =
 * erf'(0) x F(2x^2), and Phi(x) = 1/2 + Phi'(0) x F(x^2). */
ISOBIT_INLINE void isobit_series_gauss(isobit_registers* r, isobit_parts x, bool is_gelu) {
  const int n = r->n;
  isobit_limbs_multiply(n, r->a, r->a);
  isobit_limbs_times(n, r->a, is_gelu ? 1 : 2);
  isobit_sum_series(r, r->b, ISOBIT_SERIES_GAUSS);
  isobit_limbs_over(n, r->a, 2);
  isobit_series_exp(r, true, true);
  isobit_limbs_multiply(n, r->y, r->b);
  isobit_limbs_shrink(n, r->y, r->exponent);
  isobit_limbs_multiply_by(
      n, r->y, is_gelu ? ISOBIT_DIGITS_OF_PHI_SLOPE : ISOBIT_DIGITS_OF_ERF_SLOPE, r->spare);
  if (is_gelu) {
    isobit_limbs_set(n, r->a, x.significand, x.exponent);
    isobit_limbs_multiply(n, r->a, r->y);
    isobit_limbs_set(n, r->y, 1, -1);
    isobit_limbs_add(n, r->y, r->a, x.negative);
  }
  /* Far in gelu's tail, the error can take Phi below zero. */
  if (isobit_limbs_are_negative(r->y)) isobit_limbs_set(n, r->y, 0, 0);
  isobit_limbs_set(n, r->a, x.significand, -52);
  isobit_limbs_multiply(n, r->y, r->a);
  r->exponent = x.exponent + 52;
  r->negative = x.negative;
}

/* The result, or ISOBIT_UNDECIDED if n limbs, from 3 up, are too few. `bits` is an input that
 * isobit_plain_result leaves undecided. */
ISOBIT_RARE uint64_t isobit_function_in_limbs(int n, int function, isobit_dtype dtype,
                                              uint64_t bits) {
  const isobit_parts x = isobit_normalize(dtype, bits, 52);
  isobit_registers r;
  r.n = n;
  r.exponent = 0;
  r.negative = false;
  isobit_limbs_set(n, r.a, x.significand, x.exponent + (function == ISOBIT_FUNCTION_TANH ? 1 : 0));
  if (function == ISOBIT_FUNCTION_EXP || function == ISOBIT_FUNCTION_EXP2) {
    isobit_series_exp(&r, function == ISOBIT_FUNCTION_EXP, x.negative);
  } else if (function == ISOBIT_FUNCTION_LOG || function == ISOBIT_FUNCTION_LOG2) {
    isobit_series_log(&r, x, function == ISOBIT_FUNCTION_LOG);
  } else if (function == ISOBIT_FUNCTION_SIN || function == ISOBIT_FUNCTION_COS) {
    isobit_series_sin(&r, x, function == ISOBIT_FUNCTION_COS);
  } else if (function == ISOBIT_FUNCTION_TANH || function == ISOBIT_FUNCTION_SIGMOID) {
    isobit_series_logistic(&r, x.negative, function == ISOBIT_FUNCTION_TANH);
  } else {
    isobit_series_gauss(&r, x, function == ISOBIT_FUNCTION_GELU);
  }
  isobit_limbs_set(n, r.a, 1, 24 + 32 - 32 * n);
  isobit_limbs_add(n, r.y, r.a, true);
  if (isobit_limbs_are_negative(r.y)) return ISOBIT_UNDECIDED;
  const uint64_t low = isobit_limbs_round(n, r.y, r.exponent, dtype);
  r.a[n - 1] *= 2;
  isobit_limbs_add(n, r.y, r.a, false);
  if (isobit_limbs_round(n, r.y, r.exponent, dtype) != low) return ISOBIT_UNDECIDED;
  return low | (r.negative ? isobit_sign_bit(dtype) : 0);
}

#endif
