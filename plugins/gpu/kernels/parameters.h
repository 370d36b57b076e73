/* What the launch plans tell the kernels. Every field has 64 bits, so that all compilers lay the
 * structs out alike. Places in the workspace are offsets in bytes. */
#ifndef ISOBIT_PLUGINS_GPU_PARAMETERS_H
#define ISOBIT_PLUGINS_GPU_PARAMETERS_H

#include "plugins/common/fold_rule.h"
#include "plugins/common/rows.h"
#include "plugins/common/stream.h"
#include "plugins/common/walk.h"

/* A thread of an elementwise kernel takes runs of neighbouring elements: as many as its registers
 * hold, to keep loads in flight. They lengthen the build, and only GPUs have large groups. */
#define MAP_RUN 4
#define MAP_RUNS(group_size, lean, long_words) \
  ((group_size) < 256 ? 1 : ((lean) ? 4 : 2) / ((long_words) ? 2 : 1))
#define MAP_INPUTS 3
/* The blocks of Philox that a thread takes. */
#define RANDOM_BLOCKS 4

#define HOP_CODE(from, to) ((from) << 8 | (to))

typedef struct Stream {
  int64_t dtype;
  int64_t bytes;
  Walk walk;
} Stream;

/* A plugin::Pass. */
typedef struct MapParameters {
  int64_t map;
  int64_t count;
  int64_t input_count;
  int64_t plain_groups; /* So many, from the first, are full, if all the walks are dense. */
  uint64_t hops;        /* A HOP_CODE in each 16 bits, from the lowest. */
  int64_t saturate;
  uint64_t keep;
  uint64_t flip;
  int64_t limit;
  int64_t fault; /* In the workspace. */
  Stream inputs[MAP_INPUTS];
  Stream output;
  Walk taken;
  uint64_t seed;
  StreamPlace start;
} MapParameters;

/* The same, where each walk has one axis. */
typedef struct SinglyParameters {
  int64_t map;
  int64_t count;
  int64_t input_count;
  int64_t strides[MAP_INPUTS];
  int64_t output_stride;
  int64_t output_bytes;
} SinglyParameters;

/* The lines whose terms are summed, or multiplied with another operand's and summed. */
typedef struct Operand {
  Walk batch;
  Walk lines;
  Walk terms;
  int64_t windowed; /* The lines are an image's patches, and only `batch` is used. */
} Operand;

/* output = (sum of a's terms [times b's] + bias) / divisor, for each batch, row and column. */
typedef struct Sums {
  int64_t outputs;
  int64_t rows;
  int64_t columns;
  int64_t terms;
  Folding folding;
  int64_t bias_dtype;
  Operand a;
  Matrices output;
  Operand b;
  Matrices bias;
  Window window;
} Sums;

/* A group splits into teams of `size` threads that lie `spacing` apart. Both are powers of two. */
typedef struct TeamShape {
  int64_t size;
  int64_t spacing;
} TeamShape;

/* The terms of each output, cut into `count` pieces of `terms`. */
typedef struct Segments {
  int64_t count;
  int64_t terms;
  int64_t partials; /* In the workspace. */
} Segments;

typedef struct ReduceParameters {
  TeamShape team;
  Segments estimated;
  Segments exact;
  int64_t pending; /* In the workspace: a word for each output. */
  Sums sums;
} ReduceParameters;

/* A thread of `rows` holds this many elements. */
#define ROW_SPAN 24

typedef struct RowsParameters {
  TeamShape team;
  Rows rows;
} RowsParameters;

#endif
