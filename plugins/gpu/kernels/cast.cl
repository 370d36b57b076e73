/* cast, hop by hop. */
#include <isobit/arithmetic/cast.h>

#include "plugins/gpu/kernels/map.h"

#define HOP_CASE(from, to)                                                                     \
  case HOP_CODE(ISOBIT_##from, ISOBIT_##to):                                                   \
    EACH(at)                                                                                   \
    batch.words[at] = (Word)isobit_hop(ISOBIT_##from, ISOBIT_##to, saturate, batch.words[at]); \
    break;

KERNEL(cast, MapParameters, 4) {
  PARAMETER MapParameters* p = THE_PARAMETERS;
  const Launch launch = THE_LAUNCH;
  const bool saturate = p->saturate != 0;
  Batch batch;
  load_inputs(p, launch, 1, &batch);
  ISOBIT_ROLLED for (uint64_t hops = p->hops; hops != 0; hops >>= 16) {
    switch ((uint32_t)hops & 0xFFFF) {
      ISOBIT_SHORT_HOPS(HOP_CASE)
#if WORD_BITS == 64
      ISOBIT_LONG_HOPS(HOP_CASE)
#endif
    }
  }
  store_output_batch(p, launch, &batch);
}
