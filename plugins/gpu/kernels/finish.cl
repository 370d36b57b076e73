/* The last step of a panel in fast mode, whose sums are f32: the bias, relu, and one rounding. */
#include "plugins/gpu/kernels/panel.h"

KERNEL(finish, ProductParameters, 4) {
  PARAMETER Panel* panel = &THE_PARAMETERS->panel;
  PARAMETER Sums* sums = &THE_PARAMETERS->sums;
  const Launch launch = THE_LAUNCH;
  const int64_t index = launch.group * GROUP + thread_index();
  const Place in_panel = place_of(index, panel->rows.count, panel->columns.count);
  if (in_panel.batch >= panel->batches) return;
  const Place place = place_in_output(panel, in_panel);
  float sum = ((GLOBAL const float*)(launch.workspace + panel->sums))[index];
  if (has_bias(sums)) {
    sum += isobit_to_single((isobit_dtype)sums->bias_dtype, load_bias_bits(sums, launch, place));
  }
  store_output(sums, launch, place, isobit_from_single((isobit_dtype)sums->folding.out_dtype, sum));
}
