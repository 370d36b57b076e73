/* The frame of the elementwise kernels. The file that includes it first defines
 * uint64_t apply(int op, isobit_dtype out_dtype, uint64_t a, uint64_t b). */
#ifndef ISOBIT_PLUGINS_GPU_MAP_H
#define ISOBIT_PLUGINS_GPU_MAP_H

#include "plugins/gpu/kernels/elements.h"

/* `op`, `binary` and `out_dtype` must be constants, so that all that depends on them folds away. */
ISOBIT_INLINE void map(PARAMETER MapParameters* p, Launch launch, int op, bool binary,
                       isobit_dtype out_dtype) {
  const int in_bytes = bytes_of(TYPE);
  const int out_bytes = bytes_of(out_dtype);
  const int per_pack = 16 / isobit_max(in_bytes, out_bytes);
  const int per_group = GROUP * PACKS_PER_THREAD * per_pack;
  const int64_t first = launch.group * per_group;
  const int misaligned = bytes_to_alignment(launch.a) | bytes_to_alignment(launch.output) |
                         (binary ? bytes_to_alignment(launch.b) : 0);

  if (p->dense != 0 && misaligned == 0 && first + per_group <= p->count) {
    const int64_t start = launch.group * GROUP * PACKS_PER_THREAD + thread_index();
    Pack a[PACKS_PER_THREAD];
    Pack b[PACKS_PER_THREAD];
    ISOBIT_UNROLLED for (int64_t step = 0; step < PACKS_PER_THREAD; ++step) {
      a[step] = load_pack(per_pack * in_bytes, launch.a, start + step * GROUP);
      b[step] = binary ? load_pack(per_pack * in_bytes, launch.b, start + step * GROUP) : a[step];
    }
    ISOBIT_UNROLLED for (int64_t step = 0; step < PACKS_PER_THREAD; ++step) {
      Pack result = empty_pack();
      ISOBIT_UNROLLED for (int at = 0; at < 8; ++at) {
        if (at >= per_pack) continue;
        put_element(out_bytes, &result, at,
                    apply(op, out_dtype, element_of(in_bytes, &a[step], at),
                          element_of(in_bytes, &b[step], at)));
      }
      store_pack(per_pack * out_bytes, launch.output, start + step * GROUP, result);
    }
    return;
  }

  ISOBIT_ROLLED for (int64_t at = first + thread_index(); at < first + per_group && at < p->count;
                     at += GROUP) {
    const uint64_t a = load_element(in_bytes, launch.a, walk_offset(&p->a, at));
    const uint64_t b = binary ? load_element(in_bytes, launch.b, walk_offset(&p->b, at)) : a;
    store_element(out_bytes, launch.output, walk_offset(&p->output, at),
                  apply(op, out_dtype, a, b));
  }
}

#endif
