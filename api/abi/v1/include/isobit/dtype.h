/* The codes of the element types. Elements are little-endian. */
#ifndef ISOBIT_DTYPE_H
#define ISOBIT_DTYPE_H

#include <isobit/integers.h>

typedef uint32_t isobit_dtype;

#define ISOBIT_NO_DTYPE 0u
#define ISOBIT_F64 1u
#define ISOBIT_F32 2u
#define ISOBIT_F16 3u
#define ISOBIT_BF16 4u
#define ISOBIT_F8E4M3 5u
#define ISOBIT_F8E5M2 6u
#define ISOBIT_F4E2M1 7u
#define ISOBIT_I8 8u
#define ISOBIT_I16 9u
#define ISOBIT_I32 10u
#define ISOBIT_I64 11u
#define ISOBIT_U8 12u
#define ISOBIT_U16 13u
#define ISOBIT_U32 14u
#define ISOBIT_U64 15u
#define ISOBIT_BOOL 16u
#define ISOBIT_C64 17u
#define ISOBIT_C128 18u

#endif
