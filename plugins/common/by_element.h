/* The passes that take one element at a time, for the CPU and the GPUs alike. */
#ifndef ISOBIT_PLUGINS_COMMON_BY_ELEMENT_H
#define ISOBIT_PLUGINS_COMMON_BY_ELEMENT_H

#include <isobit/arithmetic/cast.h>

/* The place that an index of `take` stands for, or -1 if it is out of range. */
ISOBIT_INLINE int64_t place_of_index(isobit_dtype dtype, uint64_t bits, int64_t limit) {
  const isobit_parts index = isobit_parts_of(dtype, bits);
  const uint64_t place = index.negative ? (uint64_t)limit - index.significand : index.significand;
  return place < (uint64_t)limit ? (int64_t)place : -1;
}

#endif
