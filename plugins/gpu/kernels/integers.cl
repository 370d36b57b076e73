/* Arithmetic on integers, and the comparisons of bool. */
#include <isobit/arithmetic/hops.h>

#include "plugins/gpu/kernels/map.h"

/* `sign` is the dtype's sign bit, or 0. Flipping it orders signed values as unsigned ones. */
ISOBIT_INLINE bool is_less(Word sign, Word x, Word y) { return (x ^ sign) < (y ^ sign); }
ISOBIT_INLINE Word size_of(Word sign, Word x) { return (x & sign) != 0 ? 2 * sign - x : x; }

ISOBIT_RARE Word divide(Word sign, Word x, Word y) {
  const Word quotient = y == 0 ? 0 : size_of(sign, x) / size_of(sign, y);
  return ((x ^ y) & sign) != 0 ? 0 - quotient : quotient;
}

KERNEL(integers, MapParameters, 4) {
  PARAMETER MapParameters* p = THE_PARAMETERS;
  const Launch launch = THE_LAUNCH;
  const isobit_dtype dtype = (isobit_dtype)p->inputs[0].dtype;
  const Word sign = isobit_is_signed(dtype) ? (Word)1 << (isobit_integer_bits(dtype) - 1) : 0;
  Batch inputs[MAP_INPUTS];
  load_inputs(p, launch, MAP_INPUTS, inputs);
  if (dtype == ISOBIT_BOOL) {
    EACH(at) inputs[0].words[at] = inputs[0].words[at] != 0 ? 1 : 0;
    EACH(at) inputs[1].words[at] = inputs[1].words[at] != 0 ? 1 : 0;
  }
  Batch result = inputs[0];
  switch ((int)p->map) {
    MAP_CASE(MAP_ADD, x + y)
    MAP_CASE(MAP_SUB, x - y)
    MAP_CASE(MAP_MUL, x * y)
    MAP_CASE(MAP_DIV, divide(sign, x, y))
    MAP_CASE(MAP_FMA, x * y + z)
    MAP_CASE(MAP_MAXIMUM, is_less(sign, x, y) ? y : x)
    MAP_CASE(MAP_MINIMUM, is_less(sign, x, y) ? x : y)
    MAP_CASE(MAP_LESS, is_less(sign, x, y))
    MAP_CASE(MAP_LESS_EQUAL, !is_less(sign, y, x))
    MAP_CASE(MAP_EQUAL, x == y)
    MAP_CASE(MAP_RELU, (x & sign) != 0 ? 0 : x)
    MAP_CASE(MAP_NEG, 0 - x)
    MAP_CASE(MAP_ABS, size_of(sign, x))
  }
  store_output_batch(p, launch, &result);
}
