/* The codes of the elementary functions, and what all their tiers share. */
#ifndef ISOBIT_ARITHMETIC_FUNCTIONS_FUNCTION_H
#define ISOBIT_ARITHMETIC_FUNCTIONS_FUNCTION_H

#include <isobit/arithmetic/portable.h>

#define ISOBIT_FUNCTION_SQRT 0
#define ISOBIT_FUNCTION_RSQRT 1
#define ISOBIT_FUNCTION_EXP 2
#define ISOBIT_FUNCTION_EXP2 3
#define ISOBIT_FUNCTION_LOG 4
#define ISOBIT_FUNCTION_LOG2 5
#define ISOBIT_FUNCTION_SIN 6
#define ISOBIT_FUNCTION_COS 7
#define ISOBIT_FUNCTION_TANH 8
#define ISOBIT_FUNCTION_ERF 9
/* These two do not take f64. */
#define ISOBIT_FUNCTION_SIGMOID 10
#define ISOBIT_FUNCTION_GELU 11
#define ISOBIT_FUNCTION_COUNT 12

/* What a tier returns in place of a result that it cannot round. No result has these bits. */
#define ISOBIT_UNDECIDED (~(uint64_t)0)

#if defined(__OPENCL_C_VERSION__)
#define ISOBIT_TABLE static __constant
#define ISOBIT_IN_TABLE __constant
#elif defined(__CUDACC__)
#define ISOBIT_TABLE static __device__ __align__(16) const
#define ISOBIT_IN_TABLE const
#else
#define ISOBIT_TABLE static const
#define ISOBIT_IN_TABLE const
#endif

#endif
