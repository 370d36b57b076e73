/* take, the check of a cast, and the nibbles of an f4e2m1 that is not dense. */
#include "plugins/common/by_element.h"
#include "plugins/gpu/kernels/elements.h"

/* Returns false if the element fails. */
ISOBIT_INLINE bool map_element(PARAMETER MapParameters* p, Launch launch, int64_t at) {
  PARAMETER Stream* x = &p->inputs[0];
  PARAMETER Stream* indices = &p->inputs[1];
  const int64_t offset = walk_offset(&x->walk, at);
  uint64_t bits = 0;
  if (p->map == MAP_CHECK) {
    return isobit_fits((isobit_dtype)x->dtype, (isobit_dtype)p->output.dtype,
                       load_element((int)x->bytes, launch.a, offset));
  }
  if (p->map == MAP_UNPACK) {
    bits = launch.a[offset >> 1] >> (offset & 1) * 4 & 15;
  } else {
    const int64_t place = place_of_index(
        (isobit_dtype)indices->dtype,
        load_element((int)indices->bytes, launch.b, walk_offset(&indices->walk, at)), p->limit);
    if (place < 0) return false;
    bits = load_element((int)x->bytes, launch.a, offset + walk_offset(&p->taken, place));
  }
  store_element((int)p->output.bytes, launch.output, walk_offset(&p->output.walk, at), bits);
  return true;
}

KERNEL(by_element, MapParameters, 4) {
  PARAMETER MapParameters* p = THE_PARAMETERS;
  const Launch launch = THE_LAUNCH;
  const int64_t per_group = GROUP * MAP_RUN * MAP_RUNS(GROUP, false, false);
  const int64_t first = launch.group * per_group;
  ISOBIT_ROLLED for (int64_t at = first + thread_index(); at < first + per_group && at < p->count;
                     at += GROUP) {
    if (!map_element(p, launch, at)) {
      record_fault(launch, p->fault, at);
      return;
    }
  }
}
