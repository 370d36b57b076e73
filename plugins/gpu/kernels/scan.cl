/* cumsum: a thread for each item of the rounds of plugins/common/scan.h. */
#include "plugins/common/scan.h"
#include "plugins/gpu/kernels/device.h"

ISOBIT_INLINE int64_t item_of(Launch launch) { return launch.group * GROUP + thread_index(); }

KERNEL(sum_segments, ScanParameters, 2) {
  PARAMETER ScanParameters* p = THE_PARAMETERS;
  const Launch launch = THE_LAUNCH;
  if (item_of(launch) >= p->lines * (p->segments - 1)) return;
  sum_segment(p, (isobit_dtype)p->folding.dtype, launch.a, (GLOBAL int64_t*)launch.workspace,
              item_of(launch));
}

KERNEL(add_within, ScanParameters, 2) {
  const Launch launch = THE_LAUNCH;
  add_up_segments(THE_PARAMETERS, (GLOBAL int64_t*)launch.workspace, false, item_of(launch));
}

KERNEL(add_across, ScanParameters, 2) {
  PARAMETER ScanParameters* p = THE_PARAMETERS;
  const Launch launch = THE_LAUNCH;
  if (item_of(launch) >= p->lines * p->words) return;
  add_up_segments(p, (GLOBAL int64_t*)launch.workspace, true, item_of(launch));
}

KERNEL(write_segments, ScanParameters, 2) {
  PARAMETER ScanParameters* p = THE_PARAMETERS;
  const Launch launch = THE_LAUNCH;
  if (item_of(launch) >= p->lines * p->segments) return;
  write_segment(p, (isobit_dtype)p->folding.dtype, (isobit_dtype)p->folding.out_dtype, launch.a,
                (GLOBAL const int64_t*)launch.workspace, launch.output, item_of(launch));
}
