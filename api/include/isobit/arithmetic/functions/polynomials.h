/* The estimates' polynomials, lanewise.
 * Written by scripts/functions/generate.py; do not edit. */
#ifndef ISOBIT_ARITHMETIC_FUNCTIONS_POLYNOMIALS_H
#define ISOBIT_ARITHMETIC_FUNCTIONS_POLYNOMIALS_H

#include <isobit/arithmetic/functions/lanes.h>

/* clang-format off */

/* (2^x - 1) / x, on [-0.5, 0.5].
 * Its relative error is under 2^-43.2, roundings included. */
ISOBIT_INLINE isobit_real isobit_exp2_polynomial(isobit_real x) {
  const isobit_real square = x * x;
  isobit_real even = 1.020590594966105e-07;
  even = isobit_mul_add(even, square, 1.5252672922171308e-05);
  even = isobit_mul_add(even, square, 0.001333355820079878);
  even = isobit_mul_add(even, square, 0.05550410866465165);
  even = isobit_mul_add(even, square, 0.6931471805599462);
  isobit_real odd = 1.325522588388635e-06;
  odd = isobit_mul_add(odd, square, 0.00015403455848056116);
  odd = isobit_mul_add(odd, square, 0.009618129159408056);
  odd = isobit_mul_add(odd, square, 0.24022650695812972);
  return isobit_mul_add(odd, x, even);
}

/* 2 atanh(s) / s, with x = s^2, on [0, 0.0295].
 * Its relative error is under 2^-45.0, roundings included. */
ISOBIT_INLINE isobit_real isobit_log_polynomial(isobit_real x) {
  const isobit_real square = x * x;
  isobit_real even = 0.22173979128538837;
  even = isobit_mul_add(even, square, 0.39999994831186686);
  even = isobit_mul_add(even, square, 1.999999999999946);
  isobit_real odd = 0.19612091965201714;
  odd = isobit_mul_add(odd, square, 0.2857217251830779);
  odd = isobit_mul_add(odd, square, 0.6666666667977896);
  return isobit_mul_add(odd, x, even);
}

/* sin(r) / r, with x = r^2, on [0, 2.4675].
 * Its relative error is under 2^-43.5, roundings included. */
ISOBIT_INLINE isobit_real isobit_sin_polynomial(isobit_real x) {
  const isobit_real square = x * x;
  isobit_real even = 1.5411297843832448e-10;
  even = isobit_mul_add(even, square, 2.755695308211462e-06);
  even = isobit_mul_add(even, square, 0.008333333320371525);
  even = isobit_mul_add(even, square, 0.9999999999999497);
  isobit_real odd = -2.503027412790739e-08;
  odd = isobit_mul_add(odd, square, -0.00019841266685352525);
  odd = isobit_mul_add(odd, square, -0.16666666666466956);
  return isobit_mul_add(odd, x, even);
}

/* erf(a) / a, with x = a^2 - 8, on [-8, 8].
 * Its relative error is under 2^-43.3, roundings included. */
ISOBIT_INLINE isobit_real isobit_erf_polynomial(isobit_real x) {
  const isobit_real square = x * x;
  isobit_real even = 2.0679503574585432e-26;
  even = isobit_mul_add(even, square, 4.218149256948831e-24);
  even = isobit_mul_add(even, square, 2.8314109908710353e-21);
  even = isobit_mul_add(even, square, 9.678673817642976e-19);
  even = isobit_mul_add(even, square, 2.9436167113845577e-16);
  even = isobit_mul_add(even, square, 7.061600151136662e-14);
  even = isobit_mul_add(even, square, 1.336432894736549e-11);
  even = isobit_mul_add(even, square, 1.9705647328635248e-09);
  even = isobit_mul_add(even, square, 2.284504295993863e-07);
  even = isobit_mul_add(even, square, 2.202368014485852e-05);
  even = isobit_mul_add(even, square, 0.0020574237015583076);
  even = isobit_mul_add(even, square, 0.3535309956433874);
  isobit_real odd = -8.265858215551772e-28;
  odd = isobit_mul_add(odd, square, -1.9338121169895232e-25);
  odd = isobit_mul_add(odd, square, -1.3624286154284136e-22);
  odd = isobit_mul_add(odd, square, -5.1750657147600085e-20);
  odd = isobit_mul_add(odd, square, -1.7444241059386474e-17);
  odd = isobit_mul_add(odd, square, -4.6890713829901465e-15);
  odd = isobit_mul_add(odd, square, -1.0019097206997778e-12);
  odd = isobit_mul_add(odd, square, -1.6744095411679543e-10);
  odd = isobit_mul_add(odd, square, -2.1822506635476762e-08);
  odd = isobit_mul_add(odd, square, -2.2805134745306623e-06);
  odd = isobit_mul_add(odd, square, -0.00021037195807705342);
  odd = isobit_mul_add(odd, square, -0.022072029162663154);
  return isobit_mul_add(odd, x, even);
}

/* exp(a^2 / 2) Phi(-a), with x = (a - 4) / (a + 8), on [-0.5001, 0.5001].
 * Its relative error is under 2^-44.6, roundings included. */
ISOBIT_INLINE isobit_real isobit_mills_polynomial(isobit_real x) {
  const isobit_real square = x * x;
  isobit_real even = -0.00016816242003932048;
  even = isobit_mul_add(even, square, -0.0011424685180430768);
  even = isobit_mul_add(even, square, 0.01824357044456977);
  even = isobit_mul_add(even, square, 0.137374045999819);
  even = isobit_mul_add(even, square, 0.4346841638515379);
  even = isobit_mul_add(even, square, 0.8027137715157735);
  even = isobit_mul_add(even, square, 0.9555884336586398);
  even = isobit_mul_add(even, square, 0.7611113866022262);
  even = isobit_mul_add(even, square, 0.4076516156747496);
  even = isobit_mul_add(even, square, 0.09441064130196886);
  isobit_real odd = 0.0008346794811966926;
  odd = isobit_mul_add(odd, square, -0.002584842159715973);
  odd = isobit_mul_add(odd, square, -0.05840942301676592);
  odd = isobit_mul_add(odd, square, -0.2642145497845185);
  odd = isobit_mul_add(odd, square, -0.6265716880552913);
  odd = isobit_mul_add(odd, square, -0.9222408843938927);
  odd = isobit_mul_add(odd, square, -0.8959131901950456);
  odd = isobit_mul_add(odd, square, -0.5857649698552849);
  odd = isobit_mul_add(odd, square, -0.2555965823226981);
  return isobit_mul_add(odd, x, even);
}

/* (exp(x) - 1 - x) / x^2, on [-0.00136, 0.00136].
 * Its relative error is under 2^-52.9, roundings included. */
ISOBIT_INLINE isobit_real isobit_exp_tail_polynomial(isobit_real x) {
  isobit_real sum = 0.0013888889576984143;
  sum = isobit_mul_add(sum, x, 0.008333333792063505);
  sum = isobit_mul_add(sum, x, 0.041666666666666616);
  sum = isobit_mul_add(sum, x, 0.16666666666666646);
  sum = isobit_mul_add(sum, x, 0.5);
  return sum;
}

/* (log(1 + x) - x) / x^2, on [-0.00139, 0.00139].
 * Its relative error is under 2^-52.1, roundings included. */
ISOBIT_INLINE isobit_real isobit_log_tail_polynomial(isobit_real x) {
  isobit_real sum = -0.16666702893606994;
  sum = isobit_mul_add(sum, x, 0.20000034501840155);
  sum = isobit_mul_add(sum, x, -0.24999999999973752);
  sum = isobit_mul_add(sum, x, 0.33333333333316667);
  sum = isobit_mul_add(sum, x, -0.5);
  return sum;
}

/* (cos(r) - 1) / r^2, with x = r^2, on [0, 9.5e-06].
 * Its relative error is under 2^-52.9, roundings included. */
ISOBIT_INLINE isobit_real isobit_cos_tail_polynomial(isobit_real x) {
  isobit_real sum = -0.0013888885354663134;
  sum = isobit_mul_add(sum, x, 0.04166666666666541);
  sum = isobit_mul_add(sum, x, -0.5);
  return sum;
}

/* (sin(r) - r) / r^3, with x = r^2, on [0, 9.5e-06].
 * Its relative error is under 2^-52.4, roundings included. */
ISOBIT_INLINE isobit_real isobit_sin_tail_polynomial(isobit_real x) {
  isobit_real sum = -0.00019841265914352248;
  sum = isobit_mul_add(sum, x, 0.008333333333333193);
  sum = isobit_mul_add(sum, x, -0.16666666666666666);
  return sum;
}

/* (G(x, 0) - 1) / x, on [-0.0235, 0.0235].
 * Its relative error is under 2^-52.4, roundings included. */
ISOBIT_INLINE isobit_real isobit_erf_step0_polynomial(isobit_real x) {
  isobit_real sum = -0.0031747590160131223;
  sum = isobit_mul_add(sum, x, 0.012699094506139907);
  sum = isobit_mul_add(sum, x, -0.04444444439065438);
  sum = isobit_mul_add(sum, x, 0.13333333314506757);
  sum = isobit_mul_add(sum, x, -0.33333333333333925);
  sum = isobit_mul_add(sum, x, 0.6666666666666796);
  sum = isobit_mul_add(sum, x, -1.0);
  return sum;
}

/* The factor of z^1 in G(x, z), on [-0.0235, 0.0235].
 * Its relative error is under 2^-52.2, roundings included. */
ISOBIT_INLINE isobit_real isobit_erf_step1_polynomial(isobit_real x) {
  isobit_real sum = 0.002539828641408226;
  sum = isobit_mul_add(sum, x, -0.009877180746533442);
  sum = isobit_mul_add(sum, x, 0.033333333272819295);
  sum = isobit_mul_add(sum, x, -0.09523809501804334);
  sum = isobit_mul_add(sum, x, 0.2222222222222315);
  sum = isobit_mul_add(sum, x, -0.4000000000000243);
  sum = isobit_mul_add(sum, x, 0.5);
  sum = isobit_mul_add(sum, x, -0.3333333333333333);
  return sum;
}

/* The factor of z^2 in G(x, z), on [-0.0235, 0.0235].
 * Its relative error is under 2^-42.0, roundings included. */
ISOBIT_INLINE isobit_real isobit_erf_step2_polynomial(isobit_real x) {
  isobit_real sum = -0.013334356053097454;
  sum = isobit_mul_add(sum, x, 0.03704038413707034);
  sum = isobit_mul_add(sum, x, -0.08333333305093166);
  sum = isobit_mul_add(sum, x, 0.14285714216397036);
  sum = isobit_mul_add(sum, x, -0.16666666666668617);
  sum = isobit_mul_add(sum, x, 0.10000000000002127);
  return sum;
}

/* The factor of z^3 in G(x, z), on [-0.0235, 0.0235].
 * Its relative error is under 2^-18.2, roundings included. */
ISOBIT_INLINE isobit_real isobit_erf_step3_polynomial(isobit_real x) {
  isobit_real sum = -0.03704261564570912;
  sum = isobit_mul_add(sum, x, 0.041675871539333546);
  sum = isobit_mul_add(sum, x, -0.023809523424417983);
  return sum;
}
/* clang-format on */

#endif
