/* bf16 add and mul, apart from the other arithmetic so that they hold no floating-point
 * instruction. */
#include <isobit/arithmetic/bf16.h>

#include "plugins/gpu/kernels/map.h"

KERNEL(bf16, MapParameters, 4) {
  PARAMETER MapParameters* p = THE_PARAMETERS;
  const Launch launch = THE_LAUNCH;
  Batch inputs[2];
  load_inputs(p, launch, 2, inputs);
  Batch result;
  if (p->map == MAP_ADD) {
    EACH(at) result.words[at] = isobit_bf16_add(inputs[0].words[at], inputs[1].words[at]);
  } else {
    EACH(at) result.words[at] = isobit_bf16_mul(inputs[0].words[at], inputs[1].words[at]);
  }
  store_output_batch(p, launch, &result);
}
