/* Rounds those of a panel's sums in f64 that the norm bound decides (docs/sums.md). */
#include "plugins/gpu/kernels/deciding.h"

KERNEL(settle, ProductParameters, 4) {
  PARAMETER ProductParameters* p = THE_PARAMETERS;
  PARAMETER Panel* panel = &p->panel;
  const Launch launch = THE_LAUNCH;
  const Place place = place_of_four(panel, launch);
  const uint32_t wanted = outputs_at(panel, place);
  await_earlier_kernels();
  if (wanted == 0) return;
  GLOBAL const isobit_wide* sums =
      (GLOBAL const isobit_wide*)(launch.workspace + panel->sums) + sum_index(panel, place);
  const isobit_line row = measure_of(panel, &panel->rows, launch, place.batch, place.row)->line;
  GLOBAL const Measure* columns =
      measure_of(panel, &panel->columns, launch, place.batch, place.column);
  const isobit_wide weight = isobit_wide_of_count((uint64_t)panel->padded_terms / 2);
  isobit_estimate estimates[4];
  EACH_OF(4, at) {
    const int real = (wanted >> at & 1) != 0 ? at : 0;
    estimates[at] = isobit_estimate_dot(sums[real], row, columns[real].line, weight);
  }
  *marks_at(panel, launch, place) = (uint8_t)decide_four(p, launch, place, estimates, wanted);
}
