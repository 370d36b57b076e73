/* Devices and their memory.
 *
 * A handle is a slot and a generation, so using a released one gives ISOBIT_STALE_HANDLE. Zero is
 * never valid, and releasing it does nothing. Handles may be released in any order, also at exit:
 * a buffer or kernel keeps its device alive. */
#ifndef ISOBIT_DEVICE_H
#define ISOBIT_DEVICE_H

#include <isobit/device_info.h>
#include <isobit/status.h>

typedef struct isobit_device {
  uint64_t handle;
} isobit_device;

typedef struct isobit_buffer {
  uint64_t handle;
} isobit_buffer;

/* Opens a device such as "cuda:1"; "cuda" is "cuda:0". Only the file named for the plugin is
 * loaded, if there is one. Handles opened with the same id and options share one device. The caller
 * owns the handle. */
ISOBIT_EXPORT isobit_status isobit_open(const char* id, const isobit_option* options,
                                        uint32_t option_count, isobit_device* device);
ISOBIT_EXPORT isobit_status isobit_close(isobit_device device);

/* Starts the device afresh, for all of its handles. It waits for pending work, which fails if the
 * device is lost. Every buffer, kernel, queue and the like that was made on it is stale from then
 * on, and can only be released. Where the driver needs a new process instead, this is
 * ISOBIT_DEVICE_LOST and says so. */
ISOBIT_EXPORT isobit_status isobit_reset(isobit_device device);

/* The full id and the description, which live as long as the process. Either may be NULL. */
ISOBIT_EXPORT isobit_status isobit_describe_device(isobit_device device, const char** id,
                                                   const isobit_device_info** info);

/* The running total of the cycles that the device has computed for, since it was opened or reset.
 * It holds all work that has ended, through any of its handles, and waits for no queue.
 * ISOBIT_UNSUPPORTED on a device that counts none. */
ISOBIT_EXPORT isobit_status isobit_count_cycles(isobit_device device, uint64_t* cycles);

/* The contents are undefined. The caller owns the handle. */
ISOBIT_EXPORT isobit_status isobit_allocate(isobit_device device, uint64_t bytes,
                                            isobit_buffer* buffer);
ISOBIT_EXPORT isobit_status isobit_release(isobit_buffer buffer);

/* Both return once the bytes have moved. If the device fails, the target range is undefined. */
ISOBIT_EXPORT isobit_status isobit_write(isobit_buffer buffer, uint64_t offset, const void* source,
                                         uint64_t bytes);
ISOBIT_EXPORT isobit_status isobit_read(isobit_buffer buffer, uint64_t offset, void* target,
                                        uint64_t bytes);

#endif
