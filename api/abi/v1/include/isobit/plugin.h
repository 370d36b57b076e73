/* The plugin ABI: one exported symbol, and the table that it returns.
 *
 * A plugin named NAME is a shared object called isobit_NAME.so, and never links the host. The host
 * calls it in the default floating-point environment, from any thread, and from several at once.
 * Each function leaves the rounding mode and flush-to-zero as it found them. One that fails calls
 * the host's `fail`, and leaves nothing to release. After ISOBIT_DEVICE_LOST, the host only
 * releases what it holds of that device. */
#ifndef ISOBIT_PLUGIN_H
#define ISOBIT_PLUGIN_H

#include <isobit/device_info.h>
#include <isobit/dtype_info.h>
#include <isobit/plugin/host.h>
#include <isobit/plugin/request.h>

/* Copies `info` before it returns. */
typedef void (*isobit_device_sink)(void* context, const isobit_device_info* info);

typedef struct isobit_plugin {
  uint32_t size;
  uint16_t abi_major;
  uint16_t abi_minor;
  const char* name; /* Lower-case letters, digits, '_' and '-'. */
  const char* version;

  /* Passes each device to `sink`, GPUs first; the first has index 0. With no device, fails and says
   * why. Called once, before any other function; start drivers here, not at load. */
  isobit_status (*describe)(isobit_device_sink sink, void* context);

  /* An unknown option is ISOBIT_INVALID_ARGUMENT. The host owns the device until `close`.
   * One index may be open several times at once, with other options, and in a reset, which opens
   * before it closes. Where the hardware takes one owner, share it among them. */
  isobit_status (*open)(uint32_t index, const isobit_option* options, uint32_t option_count,
                        isobit_plugin_device** device);
  /* Called after all of the device's memory and kernels are gone. */
  void (*close)(isobit_plugin_device* device);

  /* `bytes` is at least 1; too many is ISOBIT_OUT_OF_MEMORY. The contents are undefined. The handle
   * is never NULL, and the host owns it until `release`. */
  isobit_status (*allocate)(isobit_plugin_device* device, uint64_t bytes,
                            isobit_plugin_memory** memory);
  void (*release)(isobit_plugin_device* device, isobit_plugin_memory* memory);

  /* The range is in bounds and not empty. Both return once the host's bytes are free, and every
   * later call sees the result; after a failure the target range is undefined. */
  isobit_status (*write)(isobit_plugin_device* device, isobit_plugin_memory* memory,
                         uint64_t offset, const void* source, uint64_t bytes);
  isobit_status (*read)(isobit_plugin_device* device, isobit_plugin_memory* memory, uint64_t offset,
                        void* target, uint64_t bytes);

  /* Picks a kernel, or answers ISOBIT_UNSUPPORTED with the reason. Copy what is needed of the
   * request. A launch may bind any offsets. The host owns the kernel until `destroy`. */
  isobit_status (*prepare)(isobit_plugin_device* device, const isobit_request* request,
                           isobit_plugin_kernel** kernel, uint64_t* workspace_bytes);
  /* Allocates no memory on the device. With no queue, returns when the outputs are written. Several
   * threads may launch one kernel at once. It is too late for ISOBIT_UNSUPPORTED. After a failure
   * the outputs are undefined. The message of an error that depends on the data holds "index N",
   * with the lowest N that fails in C order. */
  isobit_status (*launch)(isobit_plugin_kernel* kernel, const isobit_arguments* arguments);
  void (*destroy)(isobit_plugin_kernel* kernel);

  /* Optional, as is all that follows. The table of a named extension at this version, or NULL. */
  const void* (*extension)(const char* name, uint32_t version);
} isobit_plugin;

/* The one symbol. Returns a table that lives as long as the process, or calls the host's `fail`
 * and returns NULL. The host checks the table's version, and may call this again. */
ISOBIT_EXPORT const isobit_plugin* isobit_plugin_entry(const isobit_host* host);

#endif
