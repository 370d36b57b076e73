/* What the launch plans tell the sparse kernels. Their tables lie in the buffer c, at these offsets
 * in bytes. */
#ifndef ISOBIT_PLUGINS_GPU_SPARSE_PARAMETERS_H
#define ISOBIT_PLUGINS_GPU_SPARSE_PARAMETERS_H

#include "plugins/common/sparse/equation.h"
#include "plugins/common/sparse/portion.h"

/* A group takes about so many threads' work at a time, whatever its size. */
#define SPARSE_TILE 256
#define SCATTER_TILE 1024

typedef struct ExtractParameters {
  Portion portion;
  int64_t is_whole;
  int64_t dtype;
  int64_t index_bytes;
  int64_t rows;
  int64_t entries;
  int64_t runs; /* These three are in the workspace. */
  int64_t starts;
  int64_t tile_starts;
} ExtractParameters;

#define SHARE_ROWS 0     /* `count` rows from `first`, with a team of `detail` for each. */
#define SHARE_LISTED 1   /* The same, from the list of rows. */
#define SHARE_SEGMENT 2  /* `count` entries from `first`, which make partial sum `detail`. */
#define SHARE_LONG_ROW 3 /* Row `first`, from `count` partial sums that start at `detail`. */

/* A group's share of a product. */
typedef struct Share {
  uint32_t kind;
  uint32_t first;
  uint32_t count;
  uint32_t detail;
} Share;

typedef struct SparseProductParameters {
  int64_t dtype;
  int64_t shares;
  int64_t listed_rows;
  int64_t offsets;
  int64_t columns;
} SparseProductParameters;

/* Equations of one level, with a team for each of them and each right side. */
typedef struct Round {
  uint32_t first;
  uint32_t count;
  uint32_t team;
} Round;

/* A group's share of a recurrence. A stage is a wide level with a turn for each round, or a run of
 * narrow ones in a single turn. */
typedef struct Turn {
  uint32_t first_round;
  uint32_t end_round;
  uint32_t stage;
  uint32_t turns_before; /* In the stage before. */
} Turn;

/* The workspace has words that start as all ones, and each so far apart that waiting for one does
 * not hold up another: the lowest target that failed, the turns taken, and each stage's turns done.
 */
#define COUNTER_SPACING 32
#define COUNTER_OF_TURNS 1
#define COUNTER_OF_STAGES 2
#define NO_FAILED_TARGET 0xFFFFFFFFu

/* The start of the workspace, once the last kernel has run. */
typedef struct FailedPivot {
  uint32_t target; /* The first counter. */
  uint32_t unused;
  uint64_t bits; /* What is stored at the pivot's place, or 0 if it has none. */
} FailedPivot;

typedef struct RecurrenceParameters {
  Recipe recipe;
  int64_t turns;
  int64_t rounds;
  int64_t equations;
  int64_t searched;
  int64_t keys;
  int64_t places;
  int64_t diagonals; /* For trsv, each row's pivot as in its equation. */
} RecurrenceParameters;

#endif
