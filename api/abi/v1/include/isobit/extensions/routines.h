/* The extension "isobit.routines": the application's own kernels. Without it, the host answers
 * ISOBIT_UNSUPPORTED. Every function is required. */
#ifndef ISOBIT_EXTENSIONS_ROUTINES_H
#define ISOBIT_EXTENSIONS_ROUTINES_H

#include <isobit/plugin/request.h>
#include <isobit/routine_info.h>
#include <isobit/status.h>

#define ISOBIT_ROUTINES_EXTENSION "isobit.routines"
#define ISOBIT_ROUTINES_VERSION 1u

typedef struct isobit_plugin_routine isobit_plugin_routine;

/* `bytes` at `value`, or where that is NULL, a place in the device's memory. */
typedef struct isobit_plugin_parameter {
  isobit_binding place;
  const void* value;
  uint64_t bytes;
} isobit_plugin_parameter;

typedef struct isobit_routines_extension {
  uint32_t size;
  uint32_t reserved;

  /* Every field of `source` is set, and a zero follows the code. Another language is
   * ISOBIT_UNSUPPORTED; bad code is ISOBIT_INVALID_ARGUMENT, with the compiler's log. The host owns
   * the routine until `destroy`. */
  isobit_status (*build)(isobit_plugin_device* device, const isobit_source* source,
                         isobit_plugin_routine** routine);
  /* As the plugin's `launch`; `queue` may be NULL. No count in the grid is 0. Parameters that the
   * kernel does not take are ISOBIT_INVALID_ARGUMENT. */
  isobit_status (*launch)(isobit_plugin_routine* routine, isobit_plugin_queue* queue,
                          const isobit_grid* grid, const isobit_plugin_parameter* parameters,
                          uint32_t count);
  void (*destroy)(isobit_plugin_routine* routine);
} isobit_routines_extension;

#endif
