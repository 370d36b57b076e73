/* The table of element types. It needs no library, so plugins can use it too. */
#ifndef ISOBIT_DTYPE_INFO_H
#define ISOBIT_DTYPE_INFO_H

#include <isobit/base.h>
#include <isobit/dtype.h>

#define ISOBIT_CLASS_FLOAT 1u
#define ISOBIT_CLASS_SIGNED 2u
#define ISOBIT_CLASS_UNSIGNED 3u
#define ISOBIT_CLASS_BOOL 4u
#define ISOBIT_CLASS_COMPLEX 5u

/* Compiled into its user; it never crosses the ABI. Values are bits, of one part if the type is
 * complex. Zero has no bit set, in every type. */
typedef struct isobit_dtype_info {
  const char* name;
  const char* numpy_name; /* In NumPy or ml_dtypes. */
  uint32_t bits;
  uint32_t type_class;
  isobit_dtype part;    /* Of a complex type; otherwise the type itself. */
  isobit_dtype scale;   /* Of a scalar that multiplies it, as alpha does in a BLAS. */
  uint32_t dlpack_code; /* With `bits` and one lane, its DLDataType. */
  uint64_t one;
  uint64_t lowest; /* These two are finite. */
  uint64_t highest;
  uint64_t infinity; /* These two are 0 where there is none. */
  uint64_t nan;
} isobit_dtype_info;

/* The rows, in the order of the codes. */
/* clang-format off */
#define ISOBIT_DTYPE_TABLE {                                                                       \
  {"f64", "float64", 64, ISOBIT_CLASS_FLOAT, ISOBIT_F64, ISOBIT_F64, 2, 0x3FF0000000000000u,       \
   0xFFEFFFFFFFFFFFFFu, 0x7FEFFFFFFFFFFFFFu, 0x7FF0000000000000u, 0x7FF8000000000000u},            \
  {"f32", "float32", 32, ISOBIT_CLASS_FLOAT, ISOBIT_F32, ISOBIT_F32, 2, 0x3F800000,                \
   0xFF7FFFFFu, 0x7F7FFFFF, 0x7F800000, 0x7FC00000},                                               \
  {"f16", "float16", 16, ISOBIT_CLASS_FLOAT, ISOBIT_F16, ISOBIT_F32, 2, 0x3C00,                    \
   0xFBFF, 0x7BFF, 0x7C00, 0x7E00},                                                                \
  {"bf16", "bfloat16", 16, ISOBIT_CLASS_FLOAT, ISOBIT_BF16, ISOBIT_F32, 4, 0x3F80,                 \
   0xFF7F, 0x7F7F, 0x7F80, 0x7FC0},                                                                \
  {"f8e4m3", "float8_e4m3fn", 8, ISOBIT_CLASS_FLOAT, ISOBIT_F8E4M3, ISOBIT_F32, 10, 0x38,          \
   0xFE, 0x7E, 0, 0x7F},                                                                           \
  {"f8e5m2", "float8_e5m2", 8, ISOBIT_CLASS_FLOAT, ISOBIT_F8E5M2, ISOBIT_F32, 12, 0x3C,            \
   0xFB, 0x7B, 0x7C, 0x7E},                                                                        \
  {"f4e2m1", "float4_e2m1fn", 4, ISOBIT_CLASS_FLOAT, ISOBIT_F4E2M1, ISOBIT_F32, 17, 0x2,           \
   0xF, 0x7, 0, 0},                                                                                \
  {"i8", "int8", 8, ISOBIT_CLASS_SIGNED, ISOBIT_I8, ISOBIT_I32, 0, 1, 0x80, 0x7F, 0, 0},           \
  {"i16", "int16", 16, ISOBIT_CLASS_SIGNED, ISOBIT_I16, ISOBIT_I32, 0, 1, 0x8000, 0x7FFF, 0, 0},   \
  {"i32", "int32", 32, ISOBIT_CLASS_SIGNED, ISOBIT_I32, ISOBIT_I32, 0, 1,                          \
   0x80000000u, 0x7FFFFFFF, 0, 0},                                                                 \
  {"i64", "int64", 64, ISOBIT_CLASS_SIGNED, ISOBIT_I64, ISOBIT_I64, 0, 1,                          \
   0x8000000000000000u, 0x7FFFFFFFFFFFFFFFu, 0, 0},                                                \
  {"u8", "uint8", 8, ISOBIT_CLASS_UNSIGNED, ISOBIT_U8, ISOBIT_U32, 1, 1, 0, 0xFF, 0, 0},           \
  {"u16", "uint16", 16, ISOBIT_CLASS_UNSIGNED, ISOBIT_U16, ISOBIT_U32, 1, 1, 0, 0xFFFF, 0, 0},     \
  {"u32", "uint32", 32, ISOBIT_CLASS_UNSIGNED, ISOBIT_U32, ISOBIT_U32, 1, 1, 0, 0xFFFFFFFFu, 0, 0},\
  {"u64", "uint64", 64, ISOBIT_CLASS_UNSIGNED, ISOBIT_U64, ISOBIT_U64, 1, 1,                       \
   0, 0xFFFFFFFFFFFFFFFFu, 0, 0},                                                                  \
  {"bool", "bool_", 8, ISOBIT_CLASS_BOOL, ISOBIT_BOOL, ISOBIT_BOOL, 6, 1, 0, 1, 0, 0},             \
  {"c64", "complex64", 64, ISOBIT_CLASS_COMPLEX, ISOBIT_F32, ISOBIT_C64, 5, 0x3F800000,            \
   0xFF7FFFFFu, 0x7F7FFFFF, 0x7F800000, 0x7FC00000},                                               \
  {"c128", "complex128", 128, ISOBIT_CLASS_COMPLEX, ISOBIT_F64, ISOBIT_C128, 5,                    \
   0x3FF0000000000000u,                                                                            \
   0xFFEFFFFFFFFFFFFFu, 0x7FEFFFFFFFFFFFFFu, 0x7FF0000000000000u, 0x7FF8000000000000u}}
/* clang-format on */

/* The table's row, or NULL for an unknown code. Codes count up from 1 without gaps. */
static inline const isobit_dtype_info* isobit_describe_dtype(isobit_dtype dtype) {
  static const isobit_dtype_info table[] = ISOBIT_DTYPE_TABLE;
  return dtype >= 1 && dtype <= sizeof table / sizeof table[0] ? &table[dtype - 1] : NULL;
}

/* From the fields of a DLDataType. ISOBIT_NO_DTYPE if isobit has no such type. */
static inline isobit_dtype isobit_dtype_of_dlpack(uint32_t code, uint32_t bits, uint32_t lanes) {
  const isobit_dtype_info* info;
  for (isobit_dtype dtype = 1; (info = isobit_describe_dtype(dtype)) != NULL; ++dtype) {
    if (info->dlpack_code == code && info->bits == bits && lanes == 1) return dtype;
  }
  return ISOBIT_NO_DTYPE;
}

#endif
