/* add and mul of f16 or bf16. They are apart from the other arithmetic, since that lets a thread
 * take more elements, and leaves bf16 with no floating-point instruction. */
#include <isobit/arithmetic/bf16.h>
#include <isobit/arithmetic/single.h>

#define LEAN 1
#include "plugins/gpu/kernels/map.h"

ISOBIT_INLINE Word combine(bool multiply, Word x, Word y) {
#if TYPE == ISOBIT_BF16
  return multiply ? isobit_bf16_mul(x, y) : isobit_bf16_add(x, y);
#else
  const float a = isobit_to_single(TYPE, x);
  const float b = isobit_to_single(TYPE, y);
  return isobit_from_single(TYPE, multiply ? a * b : a + b);
#endif
}

KERNEL(halves, MapParameters, 4) {
  PARAMETER MapParameters* p = THE_PARAMETERS;
  const Launch given = THE_LAUNCH;
  const Launch launch = put_tail_first(p, given);
  Batch inputs[2];
  load_inputs(p, launch, 2, false, inputs);
  Batch result;
  if (p->map == MAP_ADD) {
    EACH(at) result.words[at] = combine(false, inputs[0].words[at], inputs[1].words[at]);
  } else {
    EACH(at) result.words[at] = combine(true, inputs[0].words[at], inputs[1].words[at]);
  }
  store_batch(p, launch, &result);
}
