/* The elementary functions: a thread estimates its whole batch, and then takes what is left to the
 * integer tier. With TYPE f32 it serves f16 and bf16 too. The bounds are in docs/functions.md. */
#include <isobit/arithmetic/functions.h>

#include "plugins/gpu/kernels/map.h"

#define OPEN ((Word)ISOBIT_UNDECIDED)

/* A copy of every function for each element would take an OpenCL driver many seconds to build. */
#ifdef __CUDACC__
#define EACH_ESTIMATE(at) EACH(at)
#else
#define EACH_ESTIMATE(at) ISOBIT_ROLLED for (int at = 0; at < BATCH; ++at)
#endif

#define FUNCTION_CASE(function)                                                                    \
  case function:                                                                                   \
    EACH_ESTIMATE(at) y.words[at] = (Word)isobit_function_first_tier(function, TYPE, y.words[at]); \
    break;

/* Leaves OPEN where it does not decide. */
ISOBIT_INLINE Batch estimate(int function, isobit_dtype dtype, Batch y) {
#ifdef ISOBIT_NO_F64
  EACH(at) y.words[at] = OPEN;
#else
  const bool is_short = TYPE == ISOBIT_F32 && dtype != ISOBIT_F32;
  const isobit_dtype short_dtype = dtype == ISOBIT_F16 ? ISOBIT_F16 : ISOBIT_BF16;
  if (is_short)
    EACH_ESTIMATE(at) y.words[at] = isobit_single_bits(short_dtype, (uint32_t)y.words[at]);
  switch (function) {
    FUNCTION_CASE(ISOBIT_FUNCTION_SQRT)
    FUNCTION_CASE(ISOBIT_FUNCTION_RSQRT)
    FUNCTION_CASE(ISOBIT_FUNCTION_EXP)
    FUNCTION_CASE(ISOBIT_FUNCTION_EXP2)
    FUNCTION_CASE(ISOBIT_FUNCTION_LOG)
    FUNCTION_CASE(ISOBIT_FUNCTION_LOG2)
    FUNCTION_CASE(ISOBIT_FUNCTION_SIN)
    FUNCTION_CASE(ISOBIT_FUNCTION_COS)
    FUNCTION_CASE(ISOBIT_FUNCTION_TANH)
    FUNCTION_CASE(ISOBIT_FUNCTION_ERF)
#if TYPE == ISOBIT_F32
    FUNCTION_CASE(ISOBIT_FUNCTION_SIGMOID)
    FUNCTION_CASE(ISOBIT_FUNCTION_GELU)
#endif
  }
  if (is_short)
    EACH_ESTIMATE(at) y.words[at] = (Word)isobit_round_again(short_dtype, (uint32_t)y.words[at]);
#endif
  return y;
}

KERNEL(functions, MapParameters, TYPE == ISOBIT_F64 ? 3 : 4) {
  PARAMETER MapParameters* p = THE_PARAMETERS;
  const Launch given = THE_LAUNCH;
  const Launch launch = put_tail_first(p, given);
  const int function = (int)p->map - MAP_FUNCTION;
  const isobit_dtype dtype = (isobit_dtype)p->output.dtype;
  Batch x;
  load_inputs(p, launch, 1, false, &x);
  Batch y = estimate(function, dtype, x);
  uint32_t open = 0;
  EACH(at) open |= y.words[at] == OPEN ? 1u << at : 0;
  ISOBIT_ROLLED while (open != 0) {
    const int chosen = 31 - isobit_leading_zeros32(open);
    open ^= 1u << chosen;
    /* Indexing by `chosen` would move both batches out of the registers. */
    Word input = 0;
    EACH(at) input = at == chosen ? x.words[at] : input;
    const Word result = (Word)isobit_function_later_tiers(function, dtype, input);
    EACH(at) y.words[at] = at == chosen ? result : y.words[at];
    if (result == OPEN) {
      record_fault(launch, p->fault,
                   run_index(launch, chosen / MAP_RUN) * MAP_RUN + chosen % MAP_RUN);
    }
  }
  store_batch(p, launch, &y);
}
