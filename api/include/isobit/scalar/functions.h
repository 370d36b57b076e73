/* Part of <isobit/scalar.h>: the elementary functions of f64, f32, f16 and bf16.
 *
 * Each returns ISOBIT_UNDECIDED if it cannot round its result. No input is known to do that; a
 * backend that meets one fails with ISOBIT_NUMERICAL. */
#ifndef ISOBIT_SCALAR_FUNCTIONS_H
#define ISOBIT_SCALAR_FUNCTIONS_H

#include <isobit/arithmetic/functions.h>

ISOBIT_INLINE uint64_t isobit_scalar_sqrt(isobit_dtype dtype, uint64_t x) {
  return isobit_function(ISOBIT_FUNCTION_SQRT, dtype, x);
}

ISOBIT_INLINE uint64_t isobit_scalar_rsqrt(isobit_dtype dtype, uint64_t x) {
  return isobit_function(ISOBIT_FUNCTION_RSQRT, dtype, x);
}

ISOBIT_INLINE uint64_t isobit_scalar_exp(isobit_dtype dtype, uint64_t x) {
  return isobit_function(ISOBIT_FUNCTION_EXP, dtype, x);
}

ISOBIT_INLINE uint64_t isobit_scalar_exp2(isobit_dtype dtype, uint64_t x) {
  return isobit_function(ISOBIT_FUNCTION_EXP2, dtype, x);
}

ISOBIT_INLINE uint64_t isobit_scalar_log(isobit_dtype dtype, uint64_t x) {
  return isobit_function(ISOBIT_FUNCTION_LOG, dtype, x);
}

ISOBIT_INLINE uint64_t isobit_scalar_log2(isobit_dtype dtype, uint64_t x) {
  return isobit_function(ISOBIT_FUNCTION_LOG2, dtype, x);
}

ISOBIT_INLINE uint64_t isobit_scalar_sin(isobit_dtype dtype, uint64_t x) {
  return isobit_function(ISOBIT_FUNCTION_SIN, dtype, x);
}

ISOBIT_INLINE uint64_t isobit_scalar_cos(isobit_dtype dtype, uint64_t x) {
  return isobit_function(ISOBIT_FUNCTION_COS, dtype, x);
}

ISOBIT_INLINE uint64_t isobit_scalar_tanh(isobit_dtype dtype, uint64_t x) {
  return isobit_function(ISOBIT_FUNCTION_TANH, dtype, x);
}

ISOBIT_INLINE uint64_t isobit_scalar_erf(isobit_dtype dtype, uint64_t x) {
  return isobit_function(ISOBIT_FUNCTION_ERF, dtype, x);
}

/* These two do not take f64. */
ISOBIT_INLINE uint64_t isobit_scalar_sigmoid(isobit_dtype dtype, uint64_t x) {
  return isobit_function(ISOBIT_FUNCTION_SIGMOID, dtype, x);
}

ISOBIT_INLINE uint64_t isobit_scalar_gelu(isobit_dtype dtype, uint64_t x) {
  return isobit_function(ISOBIT_FUNCTION_GELU, dtype, x);
}

#endif
