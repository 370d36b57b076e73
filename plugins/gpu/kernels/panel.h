/* Where a panel's arrays lie in memory. */
#ifndef ISOBIT_PLUGINS_GPU_PANEL_H
#define ISOBIT_PLUGINS_GPU_PANEL_H

#include "plugins/gpu/kernels/operands.h"
#include "plugins/gpu/kernels/product_parameters.h"

ISOBIT_INLINE int64_t packed_index(PARAMETER PackedLines* side, int64_t batch, int64_t line) {
  return (side->batches == 1 ? 0 : batch * side->count) + line;
}

ISOBIT_INLINE GLOBAL const uint8_t* base_of(PARAMETER PackedLines* side, Launch launch) {
  return side->is_columns != 0 ? launch.b : launch.a;
}

ISOBIT_INLINE GLOBAL const uint32_t* packed_terms(PARAMETER Panel* panel,
                                                  PARAMETER PackedLines* side, Launch launch,
                                                  int64_t index) {
  return (GLOBAL const uint32_t*)(base_of(side, launch) + side->terms) +
         index * panel->padded_terms;
}

ISOBIT_INLINE GLOBAL Measure* measure_of(PARAMETER Panel* panel, PARAMETER PackedLines* side,
                                         Launch launch, int64_t batch, int64_t line) {
  GLOBAL uint8_t* base =
      panel->is_packed != 0 ? (GLOBAL uint8_t*)base_of(side, launch) : launch.workspace;
  return (GLOBAL Measure*)(base + side->lines) + packed_index(side, batch, line);
}

/* In these two, `place` counts from the panel's corner. */
ISOBIT_INLINE int64_t sum_index(PARAMETER Panel* panel, Place place) {
  return (place.batch * panel->rows.count + place.row) * panel->columns.count + place.column;
}

ISOBIT_INLINE Place place_in_output(PARAMETER Panel* panel, Place place) {
  place.batch += panel->first_batch;
  place.row += panel->rows.first;
  place.column += panel->columns.first;
  return place;
}

ISOBIT_INLINE int64_t pieces_of(int64_t total, int64_t size) {
  return quotient_of(total + size - 1, size);
}

#endif
