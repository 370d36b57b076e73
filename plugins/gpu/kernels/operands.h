/* Reading the terms of Sums, and writing its outputs. */
#ifndef ISOBIT_PLUGINS_GPU_OPERANDS_H
#define ISOBIT_PLUGINS_GPU_OPERANDS_H

#include <isobit/arithmetic/wide.h>

#include "plugins/gpu/kernels/elements.h"

/* Kernels for any dtype set this themselves. */
#ifndef TERM_BYTES
#define TERM_BYTES(sums) bytes_of(TYPE)
#endif

typedef struct Place {
  int64_t batch;
  int64_t row;
  int64_t column;
} Place;

ISOBIT_INLINE Place place_of(int64_t index, int64_t rows, int64_t columns) {
  const int64_t line = quotient_of(index, columns);
  Place place;
  place.column = index - line * columns;
  place.batch = quotient_of(line, rows);
  place.row = line - place.batch * rows;
  return place;
}

ISOBIT_INLINE int64_t offset_in(PARAMETER Matrices* matrices, Place place) {
  return walk_offset(&matrices->batch, place.batch) + walk_offset(&matrices->rows, place.row) +
         walk_offset(&matrices->columns, place.column);
}

/* One line of an operand. */
typedef struct Line {
  GLOBAL const uint8_t* start;
  int64_t y; /* A patch's place among the outputs. */
  int64_t x;
} Line;

ISOBIT_INLINE Line find_line(PARAMETER Sums* sums, PARAMETER Operand* operand,
                             GLOBAL const uint8_t* base, int64_t batch, int64_t index) {
  Line line = {base + walk_offset(&operand->batch, batch) * TERM_BYTES(sums), 0, 0};
  if (operand->windowed != 0) {
    line.y = quotient_of(index, sums->window.x.outputs);
    line.x = index - line.y * sums->window.x.outputs;
  } else {
    line.start += walk_offset(&operand->lines, index) * TERM_BYTES(sums);
  }
  return line;
}

/* Whether terms can be read with load_even. */
ISOBIT_INLINE bool is_even(PARAMETER Operand* operand) {
  return operand->windowed == 0 && operand->terms.rank == 1;
}

ISOBIT_INLINE uint32_t load_even(PARAMETER Operand* operand, Line line, int64_t term) {
  return (uint32_t)load_element(bytes_of(TYPE), line.start, term * operand->terms.strides[0]);
}

/* In place of an offset, for a term that is zero and not stored. */
#define NO_OFFSET ((int64_t)1 << 62)

ISOBIT_INLINE int64_t patch_offset(PARAMETER Window* window, Line line, int64_t term) {
  const Place tap = place_of(term, window->y.taps, window->x.taps);
  const int64_t y = window_position(&window->y, line.y, tap.row);
  const int64_t x = window_position(&window->x, line.x, tap.column);
  if (y < 0 || y >= window->y.image_size || x < 0 || x >= window->x.image_size) return NO_OFFSET;
  return tap.batch * window->channel_stride + y * window->y.image_stride +
         x * window->x.image_stride;
}

ISOBIT_INLINE uint64_t load_bits(PARAMETER Sums* sums, PARAMETER Operand* operand, Line line,
                                 int64_t term) {
  if (operand->windowed == 0) {
    return load_element(TERM_BYTES(sums), line.start, walk_offset(&operand->terms, term));
  }
  const int64_t offset = patch_offset(&sums->window, line, term);
  return offset == NO_OFFSET ? 0 : load_element(TERM_BYTES(sums), line.start, offset);
}

ISOBIT_INLINE uint32_t load_term(PARAMETER Sums* sums, PARAMETER Operand* operand, Line line,
                                 int64_t term) {
  return (uint32_t)load_bits(sums, operand, line, term);
}

ISOBIT_INLINE bool has_bias(PARAMETER Sums* sums) { return sums->bias_dtype != ISOBIT_NO_DTYPE; }

ISOBIT_INLINE uint32_t load_bias_bits(PARAMETER Sums* sums, Launch launch, Place place) {
  return (uint32_t)load_element(bytes_of((isobit_dtype)sums->bias_dtype), launch.c,
                                offset_in(&sums->bias, place));
}

ISOBIT_INLINE isobit_wide load_bias(PARAMETER Sums* sums, Launch launch, Place place) {
  return isobit_widen((isobit_dtype)sums->bias_dtype, load_bias_bits(sums, launch, place));
}

ISOBIT_INLINE void store_at(PARAMETER Sums* sums, Launch launch, int64_t offset, uint32_t bits) {
  const isobit_dtype dtype = (isobit_dtype)sums->folding.out_dtype;
  store_element(bytes_of(dtype), launch.output, offset,
                sums->folding.relu != 0 ? isobit_relu(dtype, bits) : bits);
}

ISOBIT_INLINE void store_output(PARAMETER Sums* sums, Launch launch, Place place, uint32_t bits) {
  store_at(sums, launch, offset_in(&sums->output, place), bits);
}

#endif
