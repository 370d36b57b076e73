/* What the host offers a plugin. */
#ifndef ISOBIT_PLUGIN_HOST_H
#define ISOBIT_PLUGIN_HOST_H

#include <isobit/log.h>
#include <isobit/status.h>

/* One piece of a parallel loop. `scratch` is aligned to 64 bytes, holds anything at first, and is
 * this task's alone until it returns. A task must not throw. */
typedef void (*isobit_task)(void* context, uint64_t index, void* scratch);

/* Lives as long as the process. Any thread may call these. */
typedef struct isobit_host {
  uint32_t size;
  uint16_t abi_major;
  uint16_t abi_minor;

  /* Copies the message of the failure that this thread is about to return, and returns `status`:
   * return host->fail(ISOBIT_UNSUPPORTED, "only f32"); */
  isobit_status (*fail)(isobit_status status, const char* message);

  /* `level` is one of <isobit/log.h>. */
  void (*log)(uint32_t level, const char* message);

  /* Runs task(context, i, scratch) for each i below `count`, in any order, on at most `threads`
   * threads, the caller among them, and returns when all have ended. Tasks run in the default
   * floating-point environment. Fails, having run nothing, if the scratch memory cannot be had. */
  isobit_status (*parallel_for)(uint32_t threads, uint64_t count, uint64_t scratch_bytes,
                                isobit_task task, void* context);

  /* The table of a named extension at this version, or NULL. */
  const void* (*extension)(const char* name, uint32_t version);
} isobit_host;

#endif
