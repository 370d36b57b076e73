/* Exact mode's arithmetic on single elements, for backends to use or to test themselves against.
 *
 * It is plain C99 in headers alone, and compiles as C++, CUDA and OpenCL C 1.2 too. An element is
 * its bits, extended with zeros, and a dtype is any real one that the op takes. Link the C maths
 * library.
 *
 * No part of -ffast-math may be on. The compiler must not fuse a * b + c: pass -ffp-contract=off,
 * as the pkg-config file and the CMake target do, or --fmad=false to nvcc. Define ISOBIT_NO_F64 for
 * a device that has no f64. */
#ifndef ISOBIT_SCALAR_H
#define ISOBIT_SCALAR_H

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) || \
    defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || defined(__NO_SIGNED_ZEROS__)
#error "<isobit/scalar.h> cannot round correctly under -ffast-math, or any of its parts"
#endif

/* Clang does not tell of those parts, but can turn them off. */
#if defined(__clang__) && defined(__x86_64__) && !defined(__CUDACC__)
#define ISOBIT_SETS_FLOAT_CONTROL
#pragma float_control(precise, on, push)
#pragma clang fp contract(off)
#endif

#include <isobit/scalar/arithmetic.h>
#include <isobit/scalar/comparisons.h>
#include <isobit/scalar/conversions.h>
#include <isobit/scalar/functions.h>
#include <isobit/scalar/sum.h>

#ifdef ISOBIT_SETS_FLOAT_CONTROL
#pragma float_control(pop)
#endif

#endif
