/* add, sub and mul of f16 or bf16. They are apart from the other arithmetic, since that lets a
 * thread take more elements, and leaves bf16 with no floating-point instruction. */
#include <isobit/arithmetic/bf16.h>
#include <isobit/arithmetic/single.h>

#define LEAN 1
#include "plugins/gpu/kernels/map.h"

ISOBIT_INLINE Word combine(bool multiply, Word x, Word y) {
#if TYPE == ISOBIT_BF16
  return multiply ? isobit_bf16_mul_finite(x, y) : isobit_bf16_add_finite(x, y);
#else
  const float a = isobit_to_single(TYPE, x);
  const float b = isobit_to_single(TYPE, y);
  return isobit_from_single(TYPE, multiply ? a * b : a + b);
#endif
}

#if TYPE == ISOBIT_BF16
ISOBIT_RARE Word combine_any(bool multiply, Word x, Word y) {
  return multiply ? isobit_bf16_mul(x, y) : isobit_bf16_add(x, y);
}

ISOBIT_INLINE bool are_finite(const Batch* x, const Batch* y) {
  int largest = 0;
  EACH(at) largest = isobit_max(largest, (int)x->words[at] & 0x7FFF);
  EACH(at) largest = isobit_max(largest, (int)y->words[at] & 0x7FFF);
  return largest < ISOBIT_BF16_INFINITY;
}
#endif

ISOBIT_INLINE Batch combine_all(bool multiply, const Batch* x, const Batch* y) {
  Batch result;
#if TYPE == ISOBIT_BF16
  if (!are_finite(x, y)) {
    EACH(at) result.words[at] = combine_any(multiply, x->words[at], y->words[at]);
    return result;
  }
#endif
  if (multiply) {
    EACH(at) result.words[at] = combine(true, x->words[at], y->words[at]);
  } else {
    EACH(at) result.words[at] = combine(false, x->words[at], y->words[at]);
  }
  return result;
}

KERNEL(halves, MapParameters, 4) {
  PARAMETER MapParameters* p = THE_PARAMETERS;
  const Launch given = THE_LAUNCH;
  const Launch launch = put_tail_first(p, given);
  Batch inputs[2];
  load_inputs(p, launch, 2, false, inputs);
  if (p->map == MAP_SUB) EACH(at) inputs[1].words[at] ^= 0x8000;
  const Batch result = combine_all(p->map == MAP_MUL, &inputs[0], &inputs[1]);
  store_batch(p, launch, &result);
}
