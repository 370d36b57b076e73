/* Which tile of 64 by 64 outputs a group takes, how its lines are measured, and what becomes of its
 * sums. */
#ifndef ISOBIT_PLUGINS_GPU_TILE_OUTPUTS_H
#define ISOBIT_PLUGINS_GPU_TILE_OUTPUTS_H

#include "plugins/gpu/kernels/deciding.h"

#define TILE 64

ISOBIT_INLINE int64_t segment_of(PARAMETER TileParameters* p, Launch launch) {
  return launch.group - quotient_of(launch.group, p->segments.count) * p->segments.count;
}

ISOBIT_INLINE Place corner_of(PARAMETER TileParameters* p, Launch launch) {
  PARAMETER Panel* panel = &p->product.panel;
  Place corner =
      place_of(quotient_of(launch.group, p->segments.count), pieces_of(panel->rows.count, TILE),
               pieces_of(panel->columns.count, TILE));
  corner.row *= TILE;
  corner.column *= TILE;
  return corner;
}

/* A grain is kept as the bits, less one, of an f32 no coarser than any term's lowest bit. */
#define NO_GRAIN (~0u)

ISOBIT_INLINE uint32_t finer_grain(uint32_t a, uint32_t b) { return a < b ? a : b; }

/* Clearing the lowest set bit takes away the grain, or at least half of a power of two. */
ISOBIT_INLINE uint32_t grain_of(float term) {
  const uint32_t bits = isobit_bits_of_f32(term);
  return isobit_bits_of_f32(fabs(term) - fabs(isobit_f32_of_bits(bits & (bits - 1)))) - 1;
}

ISOBIT_INLINE isobit_line line_of_grain(double squares, uint32_t grain) {
  grain += 1;
  const int exponent =
      grain >> 23 != 0 ? (int)(grain >> 23) - 127 : -118 - isobit_leading_zeros32(grain | 1);
  return isobit_line_of(squares, grain == 0 ? ISOBIT_COARSEST_GRAIN : exponent);
}

/* The first tile of each row and column of tiles keeps its measures for kernels/redo.cl. */
ISOBIT_INLINE void keep_measure(PARAMETER Panel* panel, Launch launch, Place corner,
                                isobit_line line) {
  const bool is_column = thread_index() >= TILE;
  PARAMETER PackedLines* side = is_column ? &panel->columns : &panel->rows;
  const int64_t index = (is_column ? corner.column : corner.row) + thread_index() % TILE;
  const Measure measure = {line, 0};
  if (index < side->count && (is_column ? corner.row : corner.column) == 0) {
    *measure_of(panel, side, launch, corner.batch, index) = measure;
  }
}

/* In the norm bound, for blocks of so many terms. */
ISOBIT_INLINE double weight_of_blocks(PARAMETER TileParameters* p, int block) {
  const int terms = (int)p->segments.terms;
  return terms <= block ? terms / 2 + 1 : block + terms / block + 1;
}

ISOBIT_INLINE void leave_estimates(PARAMETER TileParameters* p, Launch launch, Place place,
                                   int64_t segment, const isobit_estimate* estimates,
                                   uint32_t wanted) {
  PARAMETER Sums* sums = &p->product.sums;
  EACH_OF(4, at) {
    if ((wanted >> at & 1) == 0) break;
    const int64_t output = sum_index(&p->product.panel, place);
    const bool adds_bias = segment == 0 && has_bias(sums);
    ((GLOBAL isobit_estimate*)(launch.workspace +
                               p->segments.partials))[output * p->segments.count + segment] =
        adds_bias ? isobit_estimate_add_tightly(estimates[at], load_bias(sums, launch, place))
                  : estimates[at];
    const OpenList empty = {0, 1};
    if (segment == 0 && output == 0) *(GLOBAL OpenList*)(launch.workspace + p->pending) = empty;
    ++place.column;
  }
}

/* Returns those that it marked as open. */
ISOBIT_INLINE uint32_t finish_four(PARAMETER TileParameters* p, Launch launch, Place place,
                                   int64_t segment, isobit_estimate* estimates, uint32_t wanted) {
  if (wanted == 0) return 0;
  if (p->segments.count > 1) {
    leave_estimates(p, launch, place, segment, estimates, wanted);
    return 0;
  }
  const uint32_t open = decide_four(&p->product, launch, place, estimates, wanted);
  *marks_at(&p->product.panel, launch, place) = (uint8_t)open;
  return open;
}

#endif
