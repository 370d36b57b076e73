/* What `multiply` computes with. TYPE is that of its sums: f32 in fast mode, or else f64, for which
 * a device without it uses fixed point. */
#ifndef ISOBIT_PLUGINS_GPU_FACTORS_H
#define ISOBIT_PLUGINS_GPU_FACTORS_H

#include <isobit/arithmetic/fixed.h>

#include "plugins/gpu/kernels/panel.h"

#if TYPE == ISOBIT_F64 && defined(ISOBIT_NO_F64)

#define SPAN FIXED_MULTIPLY_SPAN
typedef isobit_fixed Factor;
typedef isobit_fixed_dot Dot;

ISOBIT_INLINE Dot zero_dot(void) {
  const Dot dot = {0, 0};
  return dot;
}

ISOBIT_INLINE int scale_of(isobit_line line) { return isobit_fixed_scale(line); }

ISOBIT_INLINE Factor factor_of(PARAMETER Panel* panel, uint32_t bits, int scale) {
  return isobit_fixed_of(bits, scale, isobit_fixed_fraction_bits(panel->padded_terms));
}

ISOBIT_INLINE Dot add_product(Dot dot, Factor a, Factor b) {
  return isobit_fixed_add_product(dot, a, b);
}

/* Fixed point has no infinity or NaN, so a line that holds one is read again. */
ISOBIT_RARE void store_dot(PARAMETER Panel* panel, Launch launch, Place place, Dot dot) {
  const int64_t row = packed_index(&panel->rows, place.batch, place.row);
  const int64_t column = packed_index(&panel->columns, place.batch, place.column);
  const isobit_line row_line = measure_of(panel, &panel->rows, launch, 0, row)->line;
  const isobit_line column_line = measure_of(panel, &panel->columns, launch, 0, column)->line;
  isobit_wide sum = isobit_wide_add(row_line.norm, column_line.norm);
  if (isobit_wide_is_finite(sum)) {
    sum = isobit_fixed_sum(dot, scale_of(row_line) + scale_of(column_line),
                           isobit_fixed_fraction_bits(panel->padded_terms));
  } else if (!isobit_is_nan(ISOBIT_F64, isobit_bits_of_wide(sum))) {
    GLOBAL const uint32_t* a = packed_terms(panel, &panel->rows, launch, row);
    GLOBAL const uint32_t* b = packed_terms(panel, &panel->columns, launch, column);
    float special = 0;
    ISOBIT_ROLLED for (int64_t at = 0; at < panel->padded_terms; ++at) {
      special += isobit_stand_in(a[at]) * isobit_stand_in(b[at]);
    }
    sum = isobit_widen(ISOBIT_F32, isobit_bits_of_f32(special));
  }
  ((GLOBAL isobit_wide*)(launch.workspace + panel->sums))[sum_index(panel, place)] = sum;
}

#else

#define SPAN MULTIPLY_SPAN
#if TYPE == ISOBIT_F64
typedef double Factor;
#else
typedef float Factor;
#endif
typedef Factor Dot;

ISOBIT_INLINE Dot zero_dot(void) { return 0; }
ISOBIT_INLINE int scale_of(isobit_line line) { return 0; }

ISOBIT_INLINE Factor factor_of(PARAMETER Panel* panel, uint32_t bits, int scale) {
  return isobit_f32_of_bits(bits);
}

ISOBIT_INLINE Dot add_product(Dot dot, Factor a, Factor b) { return (Dot)fma(a, b, dot); }

ISOBIT_INLINE void store_dot(PARAMETER Panel* panel, Launch launch, Place place, Dot dot) {
  ((GLOBAL Dot*)(launch.workspace + panel->sums))[sum_index(panel, place)] = dot;
}

#endif

#endif
