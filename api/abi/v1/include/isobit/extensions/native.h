/* The extension "isobit.native": sharing memory and queues with the application's own code. Without
 * it, the host answers ISOBIT_UNSUPPORTED, since it would have to copy. A handle that is not of
 * this device is ISOBIT_INVALID_ARGUMENT, where the driver can tell. */
#ifndef ISOBIT_EXTENSIONS_NATIVE_H
#define ISOBIT_EXTENSIONS_NATIVE_H

#include <isobit/device_info.h>
#include <isobit/native_info.h>
#include <isobit/plugin/request.h>
#include <isobit/status.h>

#define ISOBIT_NATIVE_EXTENSION "isobit.native"
#define ISOBIT_NATIVE_VERSION 1u

typedef struct isobit_native_extension {
  uint32_t size;
  uint32_t reserved;

  /* The answer does not change, and lives, until the device is closed. */
  const isobit_native_info* (*describe)(isobit_plugin_device* device);

  /* Tells where `bytes` of the application's memory start; that is at least 1. The host passes
   * place->memory to `unwrap_memory`, never to `release`. */
  isobit_status (*wrap_memory)(isobit_plugin_device* device, void* handle, uint64_t bytes,
                               isobit_binding* place);
  void (*unwrap_memory)(isobit_plugin_device* device, isobit_plugin_memory* memory);
  void* (*memory_handle)(isobit_plugin_device* device, isobit_plugin_memory* memory);

  /* Optional, as is all that follows. These two need "isobit.queues", whose `destroy` leaves a
   * wrapped queue to the application. */
  isobit_status (*wrap_queue)(isobit_plugin_device* device, void* handle,
                              isobit_plugin_queue** queue);
  isobit_status (*queue_handle)(isobit_plugin_queue* queue, void** handle);

  /* As the plugin's `open`, but in the application's context. Also tells the device's index. */
  isobit_status (*open)(void* context, void* native_device, const isobit_option* options,
                        uint32_t option_count, uint32_t* index, isobit_plugin_device** device);
} isobit_native_extension;

#endif
