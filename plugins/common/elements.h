/* Elements as bits, and as words: 64 bits of f64, i64 or u64 that hold any real value. */
#ifndef ISOBIT_PLUGINS_COMMON_ELEMENTS_H
#define ISOBIT_PLUGINS_COMMON_ELEMENTS_H

#include <isobit/arithmetic/any_format.h>
#include <isobit/arithmetic/hops.h>

#include "plugins/common/walk.h"

ISOBIT_INLINE uint64_t load_element(int bytes, GLOBAL const uint8_t* base, int64_t index) {
  if (bytes == 4) return ((GLOBAL const uint32_t*)base)[index];
  if (bytes == 2) return ((GLOBAL const uint16_t*)base)[index];
  if (bytes == 8) return ((GLOBAL const uint64_t*)base)[index];
  return base[index];
}

ISOBIT_INLINE void store_element(int bytes, GLOBAL uint8_t* base, int64_t index, uint64_t bits) {
  if (bytes == 4) ((GLOBAL uint32_t*)base)[index] = (uint32_t)bits;
  if (bytes == 2) ((GLOBAL uint16_t*)base)[index] = (uint16_t)bits;
  if (bytes == 8) ((GLOBAL uint64_t*)base)[index] = bits;
  if (bytes == 1) base[index] = (uint8_t)bits;
}

/* Of a real dtype, with a byte for f4e2m1. */
ISOBIT_INLINE int real_bytes(isobit_dtype dtype) {
  if (!isobit_is_float(dtype)) return isobit_integer_bits(dtype) / 8;
  return dtype == ISOBIT_F64 ? 8 : dtype == ISOBIT_F32 ? 4 : dtype <= ISOBIT_BF16 ? 2 : 1;
}

ISOBIT_INLINE isobit_dtype word_dtype_of(isobit_dtype dtype) {
  return isobit_is_float(dtype) ? ISOBIT_F64 : dtype == ISOBIT_U64 ? ISOBIT_U64 : ISOBIT_I64;
}

ISOBIT_RARE uint64_t word_of_narrow_float(isobit_dtype dtype, uint32_t bits) {
  return isobit_bits_of_wide(isobit_widen(dtype, bits));
}

ISOBIT_INLINE uint64_t word_of(isobit_dtype dtype, uint64_t bits) {
  if (dtype == ISOBIT_F64) return bits;
  if (dtype == ISOBIT_F32) return isobit_bits_of_wide(isobit_widen(ISOBIT_F32, (uint32_t)bits));
  if (isobit_is_float(dtype)) return word_of_narrow_float(dtype, (uint32_t)bits);
  if (dtype == ISOBIT_BOOL) return bits != 0 ? 1 : 0;
  const uint64_t sign = isobit_is_signed(dtype) ? isobit_highest_integer(dtype) + 1 : 0;
  return (bits ^ sign) - sign;
}

/* As a cast, but an integer is left for the store to wrap. A float must go to a float. */
ISOBIT_INLINE uint64_t element_of_word(isobit_dtype word_dtype, isobit_dtype dtype, uint64_t word) {
  if (word_dtype == ISOBIT_F64) return isobit_round_wide(dtype, isobit_wide_of_bits(word));
  return isobit_is_float(dtype) ? isobit_round_any(dtype, isobit_parts_of(word_dtype, word)) : word;
}

#endif
