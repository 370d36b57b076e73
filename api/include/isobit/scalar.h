/* Exact mode's arithmetic on single elements, for backends to use or to test themselves against.
 *
 * It is plain C99 in headers alone, and compiles as C++, CUDA and OpenCL C 1.2 too. An element is
 * its bits, extended with zeros, and a dtype is any but a complex one. Link the C maths library.
 *
 * The compiler must not fuse a * b + c: pass -ffp-contract=off, as the pkg-config file and the
 * CMake target do, or --fmad=false to nvcc. Define ISOBIT_NO_F64 for a device that has no f64. */
#ifndef ISOBIT_SCALAR_H
#define ISOBIT_SCALAR_H

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "<isobit/scalar.h> cannot round correctly under -ffast-math or -ffinite-math-only"
#endif

#include <isobit/scalar/arithmetic.h>
#include <isobit/scalar/comparisons.h>
#include <isobit/scalar/conversions.h>
#include <isobit/scalar/functions.h>
#include <isobit/scalar/sum.h>

#endif
