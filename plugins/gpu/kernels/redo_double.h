/* The last steps of the ladder for f64: a pair sum, and then the full sum. */
#ifndef ISOBIT_PLUGINS_GPU_REDO_DOUBLE_H
#define ISOBIT_PLUGINS_GPU_REDO_DOUBLE_H

#include "plugins/gpu/kernels/ladder.h"
#include "plugins/gpu/kernels/tallies.h"

/* A full sum is too long for local memory. */
typedef struct OwnMemory {
  int unused;
} OwnMemory;

ISOBIT_RARE uint64_t sum_in_full(GLOBAL const uint8_t* a, GLOBAL const uint8_t* b, int64_t terms,
                                 uint64_t bias) {
  isobit_full_sum sum;
  isobit_full_clear(&sum);
  isobit_full_add(&sum, bias);
  ISOBIT_ROLLED for (int64_t at = 0; at < terms; ++at) {
    isobit_full_add_product(&sum, load_element(8, a, at), load_element(8, b, at));
  }
  return isobit_full_round(ISOBIT_F64, &sum, 1);
}

/* These two are as in kernels/redo_single.h. */
ISOBIT_INLINE void redo_special(PARAMETER ProductParameters* p, Launch launch, Dot dot) {
  store_result(p, launch, dot.place,
               sum_in_full(dot.row.start, dot.column.start, p->sums.terms,
                           isobit_bits_of_wide(bias_at(p, launch, dot.place))));
}

ISOBIT_INLINE void redo_alone(PARAMETER ProductParameters* p, Launch launch, Dot dot,
                              LOCAL OwnMemory* own) {
  if (!decide_scaled(p, launch, dot.place, pair_of_terms(p, dot, 0, 1), 0))
    redo_special(p, launch, dot);
}

#endif
