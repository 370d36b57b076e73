/* The series of random_normal, in f64 or f32.
 * Written by scripts/functions/generate.py; do not edit. */
#ifndef ISOBIT_ARITHMETIC_FUNCTIONS_TAYLOR_H
#define ISOBIT_ARITHMETIC_FUNCTIONS_TAYLOR_H

#include <isobit/arithmetic/steps.h>

/* clang-format off */
ISOBIT_INLINE uint64_t isobit_log_four(isobit_dtype dtype) {
  return dtype == ISOBIT_F64 ? 0x3FF62E42FEFA39EFu : 0x3FB17218u;
}

/* -4 atanh(s) / s, with y = s^2. */
ISOBIT_INLINE uint64_t isobit_radius_series(isobit_dtype dtype, uint64_t y) {
  uint64_t sum;
  if (dtype == ISOBIT_F64) {
    sum = 0xBFCAF286BCA1AF28u;
    sum = isobit_step_horner(dtype, sum, y, 0xBFCE1E1E1E1E1E1Eu);
    sum = isobit_step_horner(dtype, sum, y, 0xBFD1111111111111u);
    sum = isobit_step_horner(dtype, sum, y, 0xBFD3B13B13B13B14u);
    sum = isobit_step_horner(dtype, sum, y, 0xBFD745D1745D1746u);
    sum = isobit_step_horner(dtype, sum, y, 0xBFDC71C71C71C71Cu);
    sum = isobit_step_horner(dtype, sum, y, 0xBFE2492492492492u);
    sum = isobit_step_horner(dtype, sum, y, 0xBFE999999999999Au);
    sum = isobit_step_horner(dtype, sum, y, 0xBFF5555555555555u);
    sum = isobit_step_horner(dtype, sum, y, 0xC010000000000000u);
  } else {
    sum = 0xBEE38E39u;
    sum = isobit_step_horner(dtype, sum, y, 0xBF124925u);
    sum = isobit_step_horner(dtype, sum, y, 0xBF4CCCCDu);
    sum = isobit_step_horner(dtype, sum, y, 0xBFAAAAABu);
    sum = isobit_step_horner(dtype, sum, y, 0xC0800000u);
  }
  return sum;
}

/* cos(x pi / 2), with y = x^2. */
ISOBIT_INLINE uint64_t isobit_cosine_series(isobit_dtype dtype, uint64_t y) {
  uint64_t sum;
  if (dtype == ISOBIT_F64) {
    sum = 0x3DD20C62C2F2D7F5u;
    sum = isobit_step_horner(dtype, sum, y, 0xBE3B6E24F44B128Fu);
    sum = isobit_step_horner(dtype, sum, y, 0x3E9F9D38A3763CC3u);
    sum = isobit_step_horner(dtype, sum, y, 0xBEFA6D1F2A204A8Cu);
    sum = isobit_step_horner(dtype, sum, y, 0x3F4E1F506891BABBu);
    sum = isobit_step_horner(dtype, sum, y, 0xBF955D3C7E3CBFFAu);
    sum = isobit_step_horner(dtype, sum, y, 0x3FD03C1F081B5AC4u);
    sum = isobit_step_horner(dtype, sum, y, 0xBFF3BD3CC9BE45DEu);
    sum = isobit_step_horner(dtype, sum, y, 0x3FF0000000000000u);
  } else {
    sum = 0x3A70FA83u;
    sum = isobit_step_horner(dtype, sum, y, 0xBCAAE9E4u);
    sum = isobit_step_horner(dtype, sum, y, 0x3E81E0F8u);
    sum = isobit_step_horner(dtype, sum, y, 0xBF9DE9E6u);
    sum = isobit_step_horner(dtype, sum, y, 0x3F800000u);
  }
  return sum;
}

/* sin(x pi / 2) / x, with y = x^2. */
ISOBIT_INLINE uint64_t isobit_sine_series(isobit_dtype dtype, uint64_t y) {
  uint64_t sum;
  if (dtype == ISOBIT_F64) {
    sum = 0x3D9AAEC32AF93359u;
    sum = isobit_step_horner(dtype, sum, y, 0xBE06FADB9F155744u);
    sum = isobit_step_horner(dtype, sum, y, 0x3E6E8F434D018D63u);
    sum = isobit_step_horner(dtype, sum, y, 0xBECE3074FDE8871Fu);
    sum = isobit_step_horner(dtype, sum, y, 0x3F250783487EE782u);
    sum = isobit_step_horner(dtype, sum, y, 0xBF732D2CCE62BD86u);
    sum = isobit_step_horner(dtype, sum, y, 0x3FB466BC6775AAE2u);
    sum = isobit_step_horner(dtype, sum, y, 0xBFE4ABBCE625BE53u);
    sum = isobit_step_horner(dtype, sum, y, 0x3FF921FB54442D18u);
  } else {
    sum = 0x39283C1Au;
    sum = isobit_step_horner(dtype, sum, y, 0xBB996966u);
    sum = isobit_step_horner(dtype, sum, y, 0x3DA335E3u);
    sum = isobit_step_horner(dtype, sum, y, 0xBF255DE7u);
    sum = isobit_step_horner(dtype, sum, y, 0x3FC90FDBu);
  }
  return sum;
}
/* clang-format on */

#endif
