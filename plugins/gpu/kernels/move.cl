/* copy, where, and masks. */
#include "plugins/gpu/kernels/map.h"

KERNEL(move, MapParameters, 5) {
  PARAMETER MapParameters* p = THE_PARAMETERS;
  const Launch given = THE_LAUNCH;
  const Launch launch = put_tail_first(p, given);
  Batch inputs[MAP_INPUTS];
  if (p->map == MAP_WHERE) {
    load_inputs(p, launch, MAP_INPUTS, true, inputs);
    EACH(at)
    inputs[0].words[at] = inputs[0].words[at] != 0 ? inputs[1].words[at] : inputs[2].words[at];
  } else {
    load_inputs(p, launch, 1, false, inputs);
    if (p->map == MAP_MASK) {
      EACH(at) inputs[0].words[at] = (Word)((inputs[0].words[at] & p->keep) ^ p->flip);
    }
  }
  store_batch(p, launch, inputs);
}
