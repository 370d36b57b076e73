/* Which of a matrix's entries go into another, for the CPU and the GPUs alike. */
#ifndef ISOBIT_PLUGINS_COMMON_SPARSE_PORTION_H
#define ISOBIT_PLUGINS_COMMON_SPARSE_PORTION_H

#include "plugins/common/elements.h"

/* Each field is 0 or 1. What is kept of a row is one run. */
typedef struct Portion {
  int64_t below;
  int64_t diagonal;
  int64_t above;
  /* A factor starts with +0 on each absent diagonal, and with each value as a sum of one term. */
  int64_t starts_factor;
} Portion;

typedef struct KeptRun {
  int64_t begin;
  int64_t end;
  int64_t gap; /* The entry before which a diagonal is added, or -1. */
} KeptRun;

/* For a row's entries [begin, end), of which `middle` is the first not below the diagonal. */
ISOBIT_INLINE KeptRun kept_run(Portion portion, int64_t begin, int64_t middle, bool has_diagonal,
                               int64_t end) {
  const int64_t past = middle + (has_diagonal ? 1 : 0);
  KeptRun run;
  run.begin = portion.below != 0 ? begin : portion.diagonal != 0 ? middle : past;
  run.end = portion.above != 0 ? end : portion.diagonal != 0 ? past : middle;
  run.gap = portion.starts_factor != 0 && !has_diagonal ? middle : -1;
  return run;
}

ISOBIT_INLINE int64_t kept_count(KeptRun run) {
  return run.end - run.begin + (run.gap >= 0 ? 1 : 0);
}

ISOBIT_INLINE uint64_t sum_of_one(isobit_dtype dtype, uint64_t bits) {
  const uint64_t magnitude = isobit_magnitude(dtype, bits);
  return magnitude > isobit_infinity(dtype) ? isobit_nan(dtype) : magnitude == 0 ? 0 : bits;
}

#endif
