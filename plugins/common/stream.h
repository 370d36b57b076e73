/* Where the elements of a random op lie among the blocks of Philox. */
#ifndef ISOBIT_PLUGINS_COMMON_STREAM_H
#define ISOBIT_PLUGINS_COMMON_STREAM_H

#include <isobit/arithmetic/portable.h>

/* An element's index can pass 2^64, but that of its block cannot. */
typedef struct StreamPlace {
  uint64_t block;
  int64_t element; /* In that block. */
} StreamPlace;

ISOBIT_INLINE int elements_per_block(isobit_dtype dtype) { return dtype == ISOBIT_F64 ? 2 : 4; }

ISOBIT_INLINE StreamPlace place_in_stream(isobit_dtype dtype, uint64_t index) {
  const uint64_t per_block = (uint64_t)elements_per_block(dtype);
  const StreamPlace place = {index / per_block, (int64_t)(index % per_block)};
  return place;
}

#endif
