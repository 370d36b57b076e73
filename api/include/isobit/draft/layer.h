/* A table of the application's between the host and a plugin, to watch or change their calls.
 * A draft: it may change in any release. */
#ifndef ISOBIT_DRAFT_LAYER_H
#define ISOBIT_DRAFT_LAYER_H

#include <isobit/device.h>
#include <isobit/loader.h>
#include <isobit/plugin.h>

/* `table` is a copy of the plugin's own, as long as the host's. Replace functions in it with ones
 * that keep the same contracts; a layer that wraps the plugin's objects must replace `extension`
 * too. Called once, on the opening thread, before the table's `open`, which a reset calls again. */
typedef void (*isobit_layer)(void* context, const isobit_plugin_info* plugin, isobit_plugin* table);

/* As isobit_open, but every call on the device goes through the layer's table, and no other handle
 * shares the device. The host keeps no idle memory or kernels for it, so the layer sees each. */
ISOBIT_EXPORT isobit_status isobit_open_layered(const char* id, const isobit_option* options,
                                                uint32_t option_count, isobit_layer layer,
                                                void* context, isobit_device* device);

#endif
