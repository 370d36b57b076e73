/* The elementary functions: a thread estimates its whole batch, and then takes what is left to the
 * later tiers. With TYPE f32 it serves f16 and bf16 too. The bounds are in docs/functions.md. */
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

/* The output holds the inputs of the elements that are set in `open`. `first` is the batch's first
 * element; PoCL cannot tell the thread's index to a function that is not inlined. */
ISOBIT_RARE void finish_open(PARAMETER MapParameters* p, int64_t first, GLOBAL uint8_t* output,
                             GLOBAL uint8_t* workspace, uint32_t open) {
  const Launch launch = {0, output, output, output, output, workspace};
  const int bytes = (int)p->output.bytes;
  ISOBIT_ROLLED while (open != 0) {
    const int chosen = 31 - isobit_leading_zeros32(open);
    open ^= 1u << chosen;
    const int64_t element = first + chosen / MAP_RUN * GROUP * MAP_RUN + chosen % MAP_RUN;
    if (element >= p->count) continue;
    const int64_t offset = walk_offset(&p->output.walk, element);
    const uint64_t result =
        isobit_function_later_tiers((int)p->map - MAP_FUNCTION, (isobit_dtype)p->output.dtype,
                                    load_element(bytes, output, offset));
    store_element(bytes, output, offset, result);
    if (TYPE == ISOBIT_F64 && result == ISOBIT_UNDECIDED) record_fault(launch, p->fault, element);
  }
}

KERNEL(functions, MapParameters, 4) {
  PARAMETER MapParameters* p = THE_PARAMETERS;
  const Launch given = THE_LAUNCH;
  const Launch launch = put_tail_first(p, given);
  Batch x;
  load_inputs(p, launch, 1, false, &x);
  Batch y = estimate((int)p->map - MAP_FUNCTION, (isobit_dtype)p->output.dtype, x);
  uint32_t open = 0;
  EACH(at) {
    open |= y.words[at] == OPEN ? 1u << at : 0;
    y.words[at] = y.words[at] == OPEN ? x.words[at] : y.words[at];
  }
  /* Batches that outlived the later tiers would be spilled to memory by every thread. */
  store_batch(p, launch, &y);
  if (open != 0)
    finish_open(p, run_index(launch, 0) * MAP_RUN, launch.output, launch.workspace, open);
}
