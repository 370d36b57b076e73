/* Routines: the application's own kernels, on isobit's buffers and queues. They carry no promise
 * about bits, and nothing checks where they read and write. */
#ifndef ISOBIT_ROUTINE_H
#define ISOBIT_ROUTINE_H

#include <isobit/queue.h>
#include <isobit/routine_info.h>

typedef struct isobit_routine {
  uint64_t handle;
} isobit_routine;

/* `bytes` at `value`, or where that is NULL, a pointer into a buffer. OpenCL takes no offset. */
typedef struct isobit_parameter {
  isobit_buffer buffer;
  uint64_t offset;
  const void* value;
  uint64_t bytes;
} isobit_parameter;

/* Code that does not compile is ISOBIT_INVALID_ARGUMENT, with the compiler's log. The caller owns
 * the handle, and may destroy it while launches are pending. */
ISOBIT_EXPORT isobit_status isobit_build_routine(isobit_device device, const isobit_source* source,
                                                 isobit_routine* routine);
ISOBIT_EXPORT isobit_status isobit_destroy_routine(isobit_routine routine);

/* Copies the values. With a zero `queue`, returns when the kernel has ended. On a queue, a grid or
 * a parameter that the kernel does not take is a failure that arrives with completion. */
ISOBIT_EXPORT isobit_status isobit_launch_routine(isobit_routine routine, isobit_queue queue,
                                                  const isobit_grid* grid,
                                                  const isobit_parameter* parameters,
                                                  uint32_t count);

#endif
