/* How a fold or a scan makes an output of its terms. */
#ifndef ISOBIT_PLUGINS_COMMON_FOLD_RULE_H
#define ISOBIT_PLUGINS_COMMON_FOLD_RULE_H

#include "plugins/common/walk.h"

typedef enum FoldRule {
  FOLD_SUM,         /* Exact, and rounded once to a float. */
  FOLD_WRAPPED_SUM, /* Of integers, modulo 2^64. */
  FOLD_MAXIMUM,
  FOLD_MINIMUM,
  FOLD_PLACE /* Of the first NaN, or else of the first maximum. */
} FoldRule;

typedef struct Folding {
  int64_t rule;
  int64_t dtype;     /* Any real one but f4e2m1. */
  int64_t out_dtype; /* Any real one, with a byte for each f4e2m1. */
  int64_t divisor;   /* Of a sum; 0 for the mean of nothing. */
  /* Each term has a factor. A wrapped sum is then that of an i8 product. */
  int64_t multiplies;
  int64_t relu;
  int64_t shift;
  int64_t saturate;
} Folding;

/* The sums of all prefixes of some lines, each of which is cut into segments. */
typedef struct ScanParameters {
  Folding folding;
  int64_t lines;
  int64_t length;
  int64_t exclusive;
  int64_t segments;
  int64_t segment_terms;
  /* The workspace holds, for each line and segment but the last, so many words of its sum. */
  int64_t words;
  int64_t first_digit;
  int64_t stride;
  int64_t out_stride;
  Walk starts;
  Walk out_starts;
} ScanParameters;

#endif
