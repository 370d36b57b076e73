/* How a tensor's elements lie in memory. */
#ifndef ISOBIT_LAYOUT_H
#define ISOBIT_LAYOUT_H

#include <isobit/base.h>
#include <isobit/dtype.h>

#define ISOBIT_MAX_RANK 8

/* Element (i, j, ...) lies i * strides[0] + j * strides[1] + ... elements from the first, as in
 * DLPack. A stride may be negative, and in an input zero. Entries from `rank` on are ignored. */
typedef struct isobit_layout {
  isobit_dtype dtype;
  uint32_t rank;
  int64_t shape[ISOBIT_MAX_RANK];
  int64_t strides[ISOBIT_MAX_RANK];
} isobit_layout;

#endif
