/* softmax or layer_norm along dense rows of f32, f16 or bf16. */
#ifndef ISOBIT_PLUGINS_COMMON_ROWS_H
#define ISOBIT_PLUGINS_COMMON_ROWS_H

#include "plugins/common/walk.h"

typedef struct Rows {
  int64_t is_softmax;
  int64_t dtype;
  int64_t count;
  int64_t length;
  uint64_t epsilon; /* As f32. */
  Walk starts;
  Walk out_starts;
} Rows;

#endif
