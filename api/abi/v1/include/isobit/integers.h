/* Fixed-width integers, under the same names in C, C++, CUDA and OpenCL C. */
#ifndef ISOBIT_INTEGERS_H
#define ISOBIT_INTEGERS_H

#ifdef __OPENCL_C_VERSION__
typedef uchar uint8_t;
typedef ushort uint16_t;
typedef uint uint32_t;
typedef ulong uint64_t;
typedef int int32_t;
typedef long int64_t;
#else
#include <stdint.h>
#endif

#endif
