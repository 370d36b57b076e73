/* Complex numbers whose every real operation rounds once, as IEEE 754 says. Where the device cannot
 * do that, the parts are bits and the operations work in integers: for f64 without f64, and for f32
 * on a device that flushes subnormals, which takes the TYPE u32. */
#ifndef ISOBIT_PLUGINS_GPU_COMPLEX_H
#define ISOBIT_PLUGINS_GPU_COMPLEX_H

#include <isobit/arithmetic/wide.h>

#include "plugins/gpu/kernels/device.h"

#if TYPE == ISOBIT_F32
typedef float Real;
#if defined(__OPENCL_C_VERSION__) || defined(__CUDACC__)
typedef float2 Complex;
#else
struct Complex {
  float x, y;
};
#endif
#define PART ISOBIT_F32
ISOBIT_INLINE Real real_of_bits(uint64_t bits) { return isobit_f32_of_bits((uint32_t)bits); }
#elif TYPE == ISOBIT_F64 && !defined(ISOBIT_NO_F64)
typedef double Real;
typedef double2 Complex;
#define PART ISOBIT_F64
ISOBIT_INLINE Real real_of_bits(uint64_t bits) { return isobit_wide_of_bits(bits); }
#elif TYPE == ISOBIT_F64
typedef uint64_t Real;
typedef ulong2 Complex;
#define PART ISOBIT_F64
#define IN_INTEGERS
#else
typedef uint32_t Real;
typedef uint2 Complex;
#define PART ISOBIT_F32
#define IN_INTEGERS
#endif

#ifdef IN_INTEGERS
ISOBIT_INLINE Real real_of_bits(uint64_t bits) { return (Real)bits; }
ISOBIT_INLINE Real negated(Real x) { return x ^ (Real)isobit_sign_bit(PART); }
ISOBIT_RARE Real sum_of(Real a, Real b) { return (Real)isobit_soft_add(PART, a, b); }
ISOBIT_RARE Real product_of(Real a, Real b) { return (Real)isobit_soft_mul(PART, a, b); }
ISOBIT_INLINE bool is_nan(Real x) { return isobit_is_nan(PART, x); }
#else
ISOBIT_INLINE Real negated(Real x) { return -x; }
ISOBIT_INLINE Real sum_of(Real a, Real b) { return a + b; }
ISOBIT_INLINE Real product_of(Real a, Real b) { return a * b; }
ISOBIT_INLINE bool is_nan(Real x) { return isnan(x); }
#endif

ISOBIT_INLINE Real difference_of(Real a, Real b) { return sum_of(a, negated(b)); }

ISOBIT_INLINE Complex complex_of(Real re, Real im) {
  Complex z;
  z.x = re;
  z.y = im;
  return z;
}

ISOBIT_INLINE Complex plus(Complex a, Complex b) {
  return complex_of(sum_of(a.x, b.x), sum_of(a.y, b.y));
}

ISOBIT_INLINE Complex minus(Complex a, Complex b) {
  return complex_of(difference_of(a.x, b.x), difference_of(a.y, b.y));
}

ISOBIT_INLINE Complex times(Complex a, Complex b) {
  return complex_of(difference_of(product_of(a.x, b.x), product_of(a.y, b.y)),
                    sum_of(product_of(a.x, b.y), product_of(a.y, b.x)));
}

ISOBIT_INLINE Complex scaled(Complex z, Real factor) {
  return complex_of(product_of(z.x, factor), product_of(z.y, factor));
}

ISOBIT_INLINE Complex times_i(Complex z) { return complex_of(negated(z.y), z.x); }
ISOBIT_INLINE Complex conjugate(Complex z) { return complex_of(z.x, negated(z.y)); }

ISOBIT_INLINE Complex swapped_if(bool swaps, Complex z) {
  return complex_of(swaps ? z.y : z.x, swaps ? z.x : z.y);
}

ISOBIT_INLINE Complex canonical(Complex z) {
  const Real quiet = real_of_bits(isobit_nan(PART));
  return complex_of(is_nan(z.x) ? quiet : z.x, is_nan(z.y) ? quiet : z.y);
}

#endif
