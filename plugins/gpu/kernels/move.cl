/* copy, where, and masks. */
#include "plugins/gpu/kernels/map.h"

KERNEL(move, MapParameters, 4) {
  PARAMETER MapParameters* p = THE_PARAMETERS;
  const Launch launch = THE_LAUNCH;
  Batch inputs[MAP_INPUTS];
  load_inputs(p, launch, MAP_INPUTS, inputs);
  Batch result = inputs[0];
  switch ((int)p->map) {
    MAP_CASE(MAP_MASK, (x & p->keep) ^ p->flip)
    MAP_CASE(MAP_WHERE, x != 0 ? y : z)
  }
  store_output_batch(p, launch, &result);
}
