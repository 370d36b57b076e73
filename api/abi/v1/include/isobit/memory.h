/* A device's pool of memory, and pinned memory on the host.
 *
 * Buffers and workspaces come from the pool, which keeps some released blocks for the next ones. An
 * allocation that does not fit first frees those, and then waits for the device's queues, whose
 * work may hold released buffers. What a plugin keeps in a kernel is outside the pool. */
#ifndef ISOBIT_MEMORY_H
#define ISOBIT_MEMORY_H

#include <isobit/device.h>

#define ISOBIT_NO_LIMIT UINT64_MAX

typedef struct isobit_memory_statistics {
  uint32_t size;
  uint32_t reserved;
  uint64_t used_bytes; /* Of the blocks that buffers, workspaces and pending work hold. */
  uint64_t idle_bytes; /* Kept for reuse. */
  uint64_t peak_bytes; /* The most that was used at once. */
  uint64_t limit_bytes;
  uint64_t allocations;
  uint64_t reuses; /* Those that an idle block served. */
} isobit_memory_statistics;

/* Set `size` first. */
ISOBIT_EXPORT isobit_status isobit_query_memory(isobit_device device,
                                                isobit_memory_statistics* statistics);

/* Caps the used and the idle bytes together; past that, allocating is ISOBIT_OUT_OF_MEMORY. Blocks
 * that are in use stay. It holds for every handle of the device, and outlasts a reset. */
ISOBIT_EXPORT isobit_status isobit_limit_memory(isobit_device device, uint64_t bytes);

/* Waits for the device's queues, and frees all that is kept only for speed. */
ISOBIT_EXPORT isobit_status isobit_trim_memory(isobit_device device);

typedef struct isobit_pinned {
  uint64_t handle;
} isobit_pinned;

/* Host memory, aligned to 16 bytes, that this device's queues copy to and from beside other work.
 * The caller owns the handle. It outlasts a reset, as memory that is no longer pinned. */
ISOBIT_EXPORT isobit_status isobit_allocate_pinned(isobit_device device, uint64_t bytes,
                                                   isobit_pinned* pinned, void** address);
ISOBIT_EXPORT isobit_status isobit_release_pinned(isobit_pinned pinned);

#endif
