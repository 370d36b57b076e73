/* Arithmetic on floats. Those narrower than f32 are computed in it and rounded again, which gives
 * what rounding once does (docs/numerics.md). */
#include "plugins/gpu/kernels/floats.h"

#define NARROW_FLOATS(X) \
  X(ISOBIT_F16) X(ISOBIT_BF16) X(ISOBIT_F8E4M3) X(ISOBIT_F8E5M2) X(ISOBIT_F4E2M1)

#define WIDEN_CASE(dtype)                                                              \
  case dtype:                                                                          \
    EACH(at) batch->words[at] = isobit_single_bits(dtype, (uint32_t)batch->words[at]); \
    break;

#define NARROW_CASE(dtype)                                                             \
  case dtype:                                                                          \
    EACH(at) batch->words[at] = isobit_from_single(dtype, value_of(batch->words[at])); \
    break;

ISOBIT_INLINE void widen(isobit_dtype dtype, Batch* batch) {
#if TYPE == ISOBIT_F32
  switch (dtype) { NARROW_FLOATS(WIDEN_CASE) }
#endif
}

ISOBIT_INLINE void narrow(isobit_dtype dtype, Batch* batch) {
  switch (dtype) {
    case TYPE:
      EACH(at) if (is_nan(batch->words[at])) batch->words[at] = (Word)isobit_nan(TYPE);
      break;
#if TYPE == ISOBIT_F32
      NARROW_FLOATS(NARROW_CASE)
#endif
  }
}

/* For a real part, a's and b's are at `at`; for an imaginary one, before it. */
ISOBIT_INLINE Word complex_part(const Word* a, const Word* b, int at) {
  return at % 2 == 0 ? add_products(a[at], b[at], a[at | 1] ^ SIGN, b[at | 1])
                     : add_products(a[at & ~1], b[at], a[at], b[at & ~1]);
}

#define FMA_TO_ODD (-1)

KERNEL(arithmetic, MapParameters, 4) {
  PARAMETER MapParameters* p = THE_PARAMETERS;
  const Launch given = THE_LAUNCH;
  const Launch launch = put_tail_first(p, given);
  Batch inputs[MAP_INPUTS];
  load_inputs(p, launch, MAP_INPUTS, false, inputs);
  ISOBIT_UNROLLED for (int input = 0; input < MAP_INPUTS; ++input) {
    if (input < (int)p->input_count) widen((isobit_dtype)p->inputs[0].dtype, &inputs[input]);
  }
  Batch result = inputs[0];
  switch (p->map == MAP_FMA && p->output.dtype != TYPE ? FMA_TO_ODD : (int)p->map) {
    FLOAT_MAPS(MAP_CASE)
    MAP_CASE(MAP_COMPLEX_MUL, complex_part(inputs[0].words, inputs[1].words, at))
#if TYPE == ISOBIT_F32
    MAP_CASE(FMA_TO_ODD, fuse_in_wide(true, x, y, z))
#endif
  }
  narrow((isobit_dtype)p->output.dtype, &result);
  store_batch(p, launch, &result);
}
