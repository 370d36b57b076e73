/* The extension "isobit.cycles": a device that counts the cycles of its clock. Applications read
 * the count with isobit_count_cycles. */
#ifndef ISOBIT_EXTENSIONS_CYCLES_H
#define ISOBIT_EXTENSIONS_CYCLES_H

#include <isobit/plugin/request.h>
#include <isobit/status.h>

#define ISOBIT_CYCLES_EXTENSION "isobit.cycles"
#define ISOBIT_CYCLES_VERSION 1u

typedef struct isobit_cycles_extension {
  uint32_t size;
  uint32_t reserved;
  /* The cycles that the device has computed for since `open`. The total never falls, and holds all
   * work that has ended. May be called while other threads launch. */
  isobit_status (*count)(isobit_plugin_device* device, uint64_t* cycles);
} isobit_cycles_extension;

#endif
