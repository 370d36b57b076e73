/* add and mul. f16 goes through f32: with 24 >= 2 * 11 + 2 bits, rounding twice gives what rounding
 * once does. bf16 stays in integers. */
#include <isobit/arithmetic/bf16.h>
#include <isobit/arithmetic/single.h>

#define ADD 0
#define MUL 1

ISOBIT_INLINE uint64_t apply(int op, isobit_dtype dtype, uint64_t a, uint64_t b) {
#if TYPE == ISOBIT_BF16
  return op == ADD ? isobit_bf16_add((uint32_t)a, (uint32_t)b)
                   : isobit_bf16_mul((uint32_t)a, (uint32_t)b);
#else
  const float x = isobit_to_single(dtype, (uint32_t)a);
  const float y = isobit_to_single(dtype, (uint32_t)b);
  return isobit_from_single(dtype, isobit_single_operation(op == MUL, x, y));
#endif
}

#include "plugins/gpu/kernels/map.h"

KERNEL(add, MapParameters, 4) {
  const Launch launch = THE_LAUNCH;
  map(THE_PARAMETERS, launch, ADD, true, TYPE);
}

KERNEL(mul, MapParameters, 4) {
  const Launch launch = THE_LAUNCH;
  map(THE_PARAMETERS, launch, MUL, true, TYPE);
}
