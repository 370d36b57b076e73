/* trsv, ilu0 and ic0 as one kind of recurrence, for the CPU and the GPUs alike. Each unknown is
 * RN(RN(given - sum of products) / pivot), and its equation says where those lie (docs/sparse.md).
 *
 * The terms come from a table of keys. For trsv a key is the row of x that a stored value
 * multiplies. For a factor, the terms are the keys that two sorted ranges of the table share. */
#ifndef ISOBIT_PLUGINS_COMMON_SPARSE_EQUATION_H
#define ISOBIT_PLUGINS_COMMON_SPARSE_EQUATION_H

#include "plugins/common/elements.h"

#define RECURRENCE_SOLVE 0
#define RECURRENCE_LU 1
#define RECURRENCE_CHOLESKY 2

/* In place of a pivot's place. */
#define PIVOT_NONE 0xFFFFFFFFu
#define PIVOT_ITSELF 0xFFFFFFFEu /* A factor's diagonal. */
#define PIVOT_ABSENT 0xFFFFFFFDu /* The same, where it must fail; or a zero for trsv to shift. */

typedef struct KeyRange {
  uint32_t begin;
  uint32_t end;
} KeyRange;

typedef struct Equation {
  uint32_t target; /* A row of x, or a place among the factor's values. */
  uint32_t pivot;  /* A place among the values. */
  KeyRange keys;
} Equation;

typedef struct Recipe {
  int64_t kind;
  int64_t dtype;
  uint64_t shift; /* Both are bits of the dtype. */
  uint64_t threshold;
  int64_t right_sides;
  int64_t
      direct_keys; /* Key i is that of value i, below this. Later ones have their places listed. */
} Recipe;

ISOBIT_INLINE uint32_t place_of_key(GLOBAL const uint32_t* places, uint32_t direct_keys,
                                    uint32_t at) {
  return at < direct_keys ? at : places[at - direct_keys];
}

/* Moves the start of both ranges on to the next key that they share, or returns false. The first is
 * walked in steps, and the second searched in strides that double and halve. */
ISOBIT_INLINE bool find_shared_key(GLOBAL const uint32_t* keys, KeyRange* walked, uint32_t step,
                                   KeyRange* searched) {
  ISOBIT_ROLLED for (; walked->begin < walked->end; walked->begin += step) {
    const uint32_t key = keys[walked->begin];
    uint32_t stride = 1;
    ISOBIT_ROLLED while (searched->begin < searched->end && keys[searched->begin] < key) {
      const bool is_short =
          stride < searched->end - searched->begin && keys[searched->begin + stride] < key;
      searched->begin += is_short ? stride + 1 : 1;
      stride = is_short ? 2 * stride : (stride + 1) / 2;
    }
    if (searched->begin == searched->end) return false;
    if (keys[searched->begin] == key) return true;
  }
  return false;
}

ISOBIT_INLINE bool pivot_holds(isobit_dtype dtype, int kind, uint64_t threshold, uint64_t pivot) {
  const uint64_t size = kind == RECURRENCE_CHOLESKY ? pivot : isobit_magnitude(dtype, pivot);
  return size > threshold && size < isobit_infinity(dtype);
}

#endif
