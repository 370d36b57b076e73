/* Finding plugins and their devices.
 *
 * The search covers the folders in ISOBIT_PLUGIN_PATH, separated by colons, and then the folder
 * `isobit` beside the library. Loading a plugin runs its code. Nothing is ever unloaded, so the
 * strings and structs that these functions return live as long as the process. */
#ifndef ISOBIT_LOADER_H
#define ISOBIT_LOADER_H

#include <isobit/device_info.h>
#include <isobit/status.h>

typedef struct isobit_plugin_info {
  uint32_t size;
  uint32_t device_count;
  const char* name;
  const char* version;
  const char* path;
  const isobit_device_info* const* devices; /* Device i has the id NAME:i. */
  const char* no_device_reason; /* Why there is none, or why some are missing; else empty. */
} isobit_plugin_info;

typedef void (*isobit_plugin_visitor)(void* context, const isobit_plugin_info* plugin);
typedef void (*isobit_rejection_visitor)(void* context, const char* path, const char* reason);

/* Turns the search on or off; it starts on. Plugins that are already loaded stay. */
ISOBIT_EXPORT void isobit_set_search(uint32_t enabled);

/* Loads one file. Loading it again is harmless; a second plugin of one name is refused, so load
 * yours before the search finds another. `plugin` may be NULL. */
ISOBIT_EXPORT isobit_status isobit_load_plugin(const char* path, const isobit_plugin_info** plugin);

/* Loads every plugin that the search finds. Then visits, on this thread, each loaded plugin and
 * each file that was passed over. Either visitor may be NULL, and may call the API. */
ISOBIT_EXPORT isobit_status isobit_list_plugins(isobit_plugin_visitor visit_plugin,
                                                isobit_rejection_visitor visit_rejection,
                                                void* context);

/* Visits each file that the search would load, in its order, and loads none. A program can then try
 * each in a process of its own. */
typedef void (*isobit_path_visitor)(void* context, const char* path);
ISOBIT_EXPORT isobit_status isobit_list_plugin_files(isobit_path_visitor visit, void* context);

#endif
