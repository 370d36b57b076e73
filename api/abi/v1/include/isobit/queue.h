/* Queues and events: work that runs in order while the caller goes on.
 *
 * Each enqueueing function checks its arguments at once. What goes wrong later arrives with
 * completion. A failure does not stop later work, whose results are then undefined if they depend
 * on it; it fails every later event of the queue, until a wait, a poll or a callback has reported
 * it.
 *
 * Work keeps its buffers, kernel and pinned memory alive. Calls that take no queue do not wait for
 * any: finish the queue before isobit_read. A forked child needs queues of its own. */
#ifndef ISOBIT_QUEUE_H
#define ISOBIT_QUEUE_H

#include <isobit/call.h>

/* Time limits are in nanoseconds. */
#define ISOBIT_FOREVER UINT64_MAX

typedef struct isobit_queue {
  uint64_t handle;
} isobit_queue;

typedef struct isobit_event {
  uint64_t handle;
} isobit_event;

/* The caller owns the handle. */
ISOBIT_EXPORT isobit_status isobit_create_queue(isobit_device device, isobit_queue* queue);
/* Waits for the work, and returns a failure not yet reported. The handle is gone either way. */
ISOBIT_EXPORT isobit_status isobit_destroy_queue(isobit_queue queue);

/* As isobit_launch and isobit_run. Like all that enqueue, they wait only while thousands of pieces
 * of work are pending; and a sparse op, for the earlier work, if its pattern has to be read. */
ISOBIT_EXPORT isobit_status isobit_enqueue_launch(isobit_queue queue, isobit_kernel kernel,
                                                  const isobit_tensor* inputs, uint32_t input_count,
                                                  const isobit_tensor* outputs,
                                                  uint32_t output_count);
ISOBIT_EXPORT isobit_status isobit_enqueue_run(isobit_queue queue, const isobit_call* call,
                                               const isobit_tensor* inputs, uint32_t input_count,
                                               isobit_tensor* outputs, uint32_t output_count);

/* The host's memory must stay as it is until the copy has ended. It is quickest if it is pinned. */
ISOBIT_EXPORT isobit_status isobit_enqueue_write(isobit_queue queue, isobit_buffer buffer,
                                                 uint64_t offset, const void* source,
                                                 uint64_t bytes);
ISOBIT_EXPORT isobit_status isobit_enqueue_read(isobit_queue queue, isobit_buffer buffer,
                                                uint64_t offset, void* target, uint64_t bytes);
/* One of the buffers may be on any other device. The ranges must not overlap. */
ISOBIT_EXPORT isobit_status isobit_enqueue_copy(isobit_queue queue, isobit_buffer target,
                                                uint64_t target_offset, isobit_buffer source,
                                                uint64_t source_offset, uint64_t bytes);

/* Later work waits for an event of any queue of any device, and inherits its failure. */
ISOBIT_EXPORT isobit_status isobit_enqueue_wait(isobit_queue queue, isobit_event event);

/* An event for all the work so far. The caller owns the handle, and may release it at any time. */
ISOBIT_EXPORT isobit_status isobit_record_event(isobit_queue queue, isobit_event* event);
ISOBIT_EXPORT isobit_status isobit_release_event(isobit_event event);

/* Both return how the work ended. After ISOBIT_TIMEOUT it goes on, and the call may be repeated: a
 * finish then waits for the same point, unless isobit has been given more work for the queue. */
ISOBIT_EXPORT isobit_status isobit_wait(isobit_event event, uint64_t nanoseconds);
ISOBIT_EXPORT isobit_status isobit_finish(isobit_queue queue, uint64_t nanoseconds);

/* Sets `done` to 1 and returns how the work ended, or sets it to 0. */
ISOBIT_EXPORT isobit_status isobit_poll(isobit_event event, uint32_t* done);

/* `message` is empty after a success, and valid during the call. It must not throw. */
typedef void (*isobit_completion)(void* context, isobit_status status, const char* message);

/* Unless this fails, `completion` runs exactly once, on a thread of the library's, when the work
 * has ended in any way. It may call the API, and wait. Completions run in any order, several at
 * once. */
ISOBIT_EXPORT isobit_status isobit_on_completion(isobit_event event, isobit_completion completion,
                                                 void* context);

#endif
