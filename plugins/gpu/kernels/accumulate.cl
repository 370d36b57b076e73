/* The ops on accumulators: a thread for each item of plugins/common/accumulation.h. */
#include "plugins/common/accumulation.h"
#include "plugins/gpu/kernels/device.h"

KERNEL(accumulate, AccumulationParameters, 2) {
  PARAMETER AccumulationParameters* p = THE_PARAMETERS;
  const Launch launch = THE_LAUNCH;
  const int64_t item = launch.group * GROUP + thread_index();
  if (item >= p->items) return;
  if (p->job == JOB_CLEAR_RECORD) {
    ((GLOBAL uint32_t*)launch.workspace)[item] = 0xFFFFFFFFu;
  } else if (p->job == JOB_CHECK) {
    const int64_t index = check_item(p, launch.a, item);
    if (index >= 0) record_fault(launch, 0, index);
  } else if (p->job == JOB_ROUND) {
    round_item(p, launch.a, launch.output, item);
  } else {
    accumulate_item(p, (int)p->job, (isobit_dtype)p->a.dtype, launch.a, launch.b, launch.c,
                    launch.output, item);
  }
}
