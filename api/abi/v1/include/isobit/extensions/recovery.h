/* The extension "isobit.recovery". The host resets a device by opening it again and closing the old
 * one. With this extension, the plugin has its say first. */
#ifndef ISOBIT_EXTENSIONS_RECOVERY_H
#define ISOBIT_EXTENSIONS_RECOVERY_H

#include <isobit/plugin/request.h>
#include <isobit/status.h>

#define ISOBIT_RECOVERY_EXTENSION "isobit.recovery"
#define ISOBIT_RECOVERY_VERSION 1u

typedef struct isobit_recovery_extension {
  uint32_t size;
  uint32_t reserved;
  /* Does what it takes for a new `open` to work; the device may be lost or not. Where the driver
   * does not allow that, fails with ISOBIT_DEVICE_LOST and says what is needed instead. */
  isobit_status (*recover)(isobit_plugin_device* device);
} isobit_recovery_extension;

#endif
