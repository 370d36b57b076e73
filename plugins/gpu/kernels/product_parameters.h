/* What the launch plans tell the kernels of matmul and conv2d, by the rules of parameters.h. */
#ifndef ISOBIT_PLUGINS_GPU_PRODUCT_PARAMETERS_H
#define ISOBIT_PLUGINS_GPU_PRODUCT_PARAMETERS_H

#include <isobit/arithmetic/estimate.h>

#include "plugins/common/moduli.h"
#include "plugins/gpu/kernels/parameters.h"

/* A line's norm is line.norm * 2^exponent. That is 0 but for f64. */
typedef struct Measure {
  isobit_line line;
  int64_t exponent;
} Measure;

/* The terms of a line that rounding to integers changed; only their number, if they are too many.
 */
#define MOST_ROUNDINGS 31
typedef struct Roundings {
  int32_t count;
  int32_t terms[MOST_ROUNDINGS];
} Roundings;

/* The rows or the columns that a panel of the product needs. Once packed, their arrays lie at these
 * places in the slot a or b. */
typedef struct PackedLines {
  int64_t is_columns;
  int64_t first;
  int64_t count;
  int64_t batches;    /* 1 if the whole batch shares them. */
  int64_t are_closer; /* Than their terms, where they are read after the first step. */
  int64_t groups;     /* That pack them. */
  TeamShape team;
  int64_t terms; /* As f32, or f64 if the inputs are. */
  int64_t wide;  /* The terms as f64, if the panel keeps them. */
  int64_t lines; /* Their measures; in the workspace if the panel is not packed. */
  int64_t padded_count;
  int64_t residues; /* By modulus, batch, padded line and term. */
  int64_t certificates;
  int64_t roundings; /* Not for f64. */
} PackedLines;

/* A thread of `multiply` holds this many rows and columns of sums. */
#define MULTIPLY_SPAN 8
#define FIXED_MULTIPLY_SPAN 4
/* The terms of a packed line are padded with zeros to a multiple of this. */
#define MULTIPLY_TERMS 8
/* The packed terms in 16 bytes. */
#define PACK_TERMS 4
/* The terms whose residues a thread takes at once. */
#define RESIDUE_RUN 8
/* Where the sums of residues are bytes, the lines are padded to a multiple of this. */
#define BYTE_SUM_LINES 64
/* The bytes of marks that a thread of `correct` takes. */
#define CORRECT_SPAN 16
/* A group of `ring_tiles`, and the most taps along an axis that it takes. */
#define RING_THREADS 128
#define RING_BYTES (69 << 10)
#define RING_TAPS 15
/* The outputs of a thread of `short_windows`. */
#define WINDOW_SPAN 6

typedef struct Panel {
  int64_t first_batch;
  int64_t batches;
  int64_t padded_terms;
  int64_t is_packed;
  int64_t keeps_wide;  /* For a vendor's product in f64. */
  int64_t is_all_open; /* So there are no marks. */
  PackedLines rows;
  PackedLines columns;
  /* In the workspace, by batch, row and column. Those of residues come by segment and modulus
   * first, and have padded rows and columns. */
  int64_t sums;
  int64_t marks;       /* In the workspace: a byte for each four outputs of a row. */
  int64_t calm_words;  /* None, one, or one for each tile. */
  int64_t calm;        /* In the workspace. */
  int64_t redo_groups; /* On CUDA, fewer than the tiles will do. */
} Panel;

typedef struct ProductParameters {
  Panel panel;
  Sums sums;
} ProductParameters;

typedef struct TileParameters {
  ProductParameters product;
  int64_t follows; /* It takes only what earlier steps marked. */
  Segments segments;
  int64_t pending; /* In the workspace: an OpenList. */
} TileParameters;

/* A word for each open output follows. */
typedef struct OpenList {
  uint32_t length;
  uint32_t are_finite; /* All the outputs. An exact sum takes no others. */
} OpenList;

/* For kernels/tile_segments.h. `pending` is an OpenList, and there
 * is room for `exact.count` long sums. */
typedef struct ListParameters {
  ReduceParameters reduce;
  int64_t groups; /* That redo. */
  int64_t width;  /* The outputs that a group takes side by side, unless few are open. */
} ListParameters;

typedef struct WindowParameters {
  int64_t threads;
  Sums sums;
} WindowParameters;

typedef struct ResidueParameters {
  ProductParameters product;
  Moduli moduli;
  int64_t segments;
  int64_t sum_bytes; /* 1 or 4. */
  int64_t span;      /* The rows that a thread of `rebuild` takes. */
  /* One segment, output rows that are dense and a multiple of four apart, and one bias for all. */
  int64_t is_plain;
  int64_t takes_columns; /* These two are for take_residues. */
  TeamShape team;
} ResidueParameters;

#endif
