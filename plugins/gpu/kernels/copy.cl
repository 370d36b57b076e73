/* copy, for elements of any size up to 16 bytes. */
#include "plugins/gpu/kernels/elements.h"

KERNEL(copy, MapParameters, 4) {
  PARAMETER MapParameters* p = THE_PARAMETERS;
  const Launch launch = THE_LAUNCH;
  const int bytes = (int)p->element_bytes;
  const int per_group = GROUP * PACKS_PER_THREAD * (16 / bytes);
  const int64_t first = launch.group * per_group;
  const int misaligned = bytes_to_alignment(launch.a) | bytes_to_alignment(launch.output);

  if (p->dense != 0 && misaligned == 0 && first + per_group <= p->count) {
    const int64_t start = launch.group * GROUP * PACKS_PER_THREAD + thread_index();
    Pack packs[PACKS_PER_THREAD];
    ISOBIT_UNROLLED for (int64_t step = 0; step < PACKS_PER_THREAD; ++step) {
      packs[step] = load_pack(16, launch.a, start + step * GROUP);
    }
    ISOBIT_UNROLLED for (int64_t step = 0; step < PACKS_PER_THREAD; ++step) {
      store_pack(16, launch.output, start + step * GROUP, packs[step]);
    }
    return;
  }

  ISOBIT_ROLLED for (int64_t at = first + thread_index(); at < first + per_group && at < p->count;
                     at += GROUP) {
    store_pack(bytes, launch.output, walk_offset(&p->output, at),
               load_pack(bytes, launch.a, walk_offset(&p->a, at)));
  }
}
