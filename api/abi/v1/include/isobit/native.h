/* Sharing memory and queues with the application's own CUDA, OpenCL or Level Zero code, without a
 * copy. <isobit/native_info.h> lists each API's handles. `api` must be the device's, so that one
 * API's handle never reaches another. A device that cannot share answers ISOBIT_UNSUPPORTED. */
#ifndef ISOBIT_NATIVE_H
#define ISOBIT_NATIVE_H

#include <isobit/native_info.h>
#include <isobit/queue.h>

/* Set `size` first. The handles are borrowed until the device is closed or reset. */
ISOBIT_EXPORT isobit_status isobit_describe_native(isobit_device device, isobit_native_info* info);

/* Opens a device of `plugin` in the application's context, as OpenCL and Level Zero need before
 * they share anything. The context must outlive all that is made from the device. No other handle
 * shares it. The caller owns the handle. */
ISOBIT_EXPORT isobit_status isobit_open_native(const char* plugin, void* context,
                                               void* native_device, const isobit_option* options,
                                               uint32_t option_count, isobit_device* device);

/* Runs on any thread, and must not wait for a queue. */
typedef void (*isobit_releaser)(void* context);

/* A buffer on the application's memory. Unless this fails, `release` runs once, when neither a
 * handle nor pending work uses the memory any more; it may be NULL. The caller owns the handle. */
ISOBIT_EXPORT isobit_status isobit_wrap_memory(isobit_device device, const char* api, void* handle,
                                               uint64_t bytes, isobit_releaser release,
                                               void* context, isobit_buffer* buffer);

/* Borrowed while the buffer lives; keep that until your own work on it has ended. */
ISOBIT_EXPORT isobit_status isobit_native_memory(isobit_buffer buffer, const char* api,
                                                 void** handle);

/* A queue on the application's own, which must be in order and outlive it. The caller owns the
 * handle.
 *
 * Once a queue is wrapped or handed out, all work is in the native queue when its call returns. So
 * a call waits if the device cannot do its work alone: a copy with memory that is not pinned or is
 * on another device, or a wait for another device's event. */
ISOBIT_EXPORT isobit_status isobit_wrap_queue(isobit_device device, const char* api, void* handle,
                                              isobit_queue* queue);
/* Borrowed while the queue lives. */
ISOBIT_EXPORT isobit_status isobit_native_queue(isobit_queue queue, const char* api, void** handle);

/* DLPack 1.x, whose <dlpack/dlpack.h> defines this. Neither function waits for any queue. */
struct DLManagedTensorVersioned;

/* Unless this fails, takes ownership of `managed`. The caller owns the tensor's buffer. */
ISOBIT_EXPORT isobit_status isobit_from_dlpack(isobit_device device,
                                               struct DLManagedTensorVersioned* managed,
                                               isobit_tensor* tensor);
/* The caller owns `managed`, which keeps the buffer alive until its deleter is called. */
ISOBIT_EXPORT isobit_status isobit_to_dlpack(const isobit_tensor* tensor,
                                             struct DLManagedTensorVersioned** managed);

#endif
