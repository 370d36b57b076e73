/* What a plan tells kernels/fourier.cl. As in parameters.h, every field has 64 bits. */
#ifndef ISOBIT_PLUGINS_GPU_FOURIER_PARAMETERS_H
#define ISOBIT_PLUGINS_GPU_FOURIER_PARAMETERS_H

#include "plugins/common/fourier/line.h"

/* The elements of a group's tile, which it holds twice. */
#define FOURIER_TILE(group_size) ((group_size) < 32 ? 128 : 4 * (group_size))
/* The most that 2^10 elements take, as for 2 * 7^3. */
#define FOURIER_ROUNDS 7

/* For dividends and values of up to 2^10: `inverse` is 2^DIVISOR_BITS / value, rounded up. */
#define DIVISOR_BITS 21
typedef struct Divisor {
  int64_t value;
  int64_t inverse;
} Divisor;

/* A thread takes a whole butterfly of a radix up to this. A larger one takes two rounds: the first
 * adds and subtracts its inputs in pairs, and the second sums those. */
#define SMALL_RADIX 5
#define ROUND_OF_BUTTERFLIES 0
#define ROUND_OF_PAIRS 1
#define ROUND_OF_SUMS 2

/* What a group does between two barriers. */
typedef struct FourierRound {
  int64_t kind;
  int64_t radix;
  Divisor span;        /* In a column. */
  int64_t per_column;  /* Butterflies. */
  Divisor inner;       /* That or the columns, whichever neighbouring threads go along. */
  Divisor butterflies; /* Of the tile. */
  int64_t roots;       /* In the tables. */
} FourierRound;

#define FOLD_NONE 0
#define FOLD_BEFORE 1
#define FOLD_AFTER 2

/* How a tile is read or written. On the way an element is folded, swapped, multiplied by its factor
 * and swapped again, as far as those are asked for. */
typedef struct FourierSide {
  FourierLine line;
  int64_t first_row;
  int64_t count;        /* Of a row's elements. The rest are zero, or are not written. */
  int64_t column_step;  /* In a row. */
  int64_t element_step; /* In a row. */
  int64_t across;       /* Whether neighbouring threads take neighbouring columns. */
  Divisor inner;
  /* If it is not 0, the elements are all there, dense, and need only the last swap; and a column
   * lies this many elements from the next. */
  int64_t plain_pitch;
  int64_t fold;
  int64_t swaps_first;
  int64_t factors; /* In the tables, or -1. */
  int64_t swaps_last;
} FourierSide;

/* Some stages of a transform. They fall apart into columns of `height` elements, and a group takes
 * up to `columns` neighbours among a run of `width`. With `whole`, the columns are the rows. Places
 * in the tables count complex elements. */
typedef struct FourierParameters {
  int64_t whole;
  int64_t before; /* The span of the first of the stages. */
  int64_t height;
  int64_t columns;
  int64_t width;
  int64_t groups_per_run;
  int64_t runs; /* Of a row. */
  int64_t fold_length;
  int64_t folds;
  uint64_t scale; /* Its bits. */
  FourierSide source;
  FourierSide target;
  int64_t round_count;
  FourierRound rounds[FOURIER_ROUNDS];
} FourierParameters;

#endif
