#include <isobit/loader.h>

#include "host/errors.hpp"
#include "host/registry.hpp"

using namespace isobit::host;

void isobit_set_search(uint32_t enabled) { set_search(enabled != 0); }

isobit_status isobit_load_plugin(const char* path, const isobit_plugin_info** plugin) {
  return guarded([&] {
    const Plugin& loaded = load_plugin(required_text(path, "path"));
    if (plugin != nullptr) *plugin = &loaded.info();
  });
}

isobit_status isobit_list_plugins(isobit_plugin_visitor visit_plugin,
                                  isobit_rejection_visitor visit_rejection, void* context) {
  return guarded([&] {
    const Listing listing = list_plugins();
    for (const Plugin* plugin : listing.plugins) {
      if (visit_plugin != nullptr) visit_plugin(context, &plugin->info());
    }
    for (const RejectedFile* file : listing.rejected) {
      if (visit_rejection != nullptr) {
        visit_rejection(context, file->path.c_str(), file->reason.c_str());
      }
    }
  });
}

isobit_status isobit_list_plugin_files(isobit_path_visitor visit, void* context) {
  return guarded([&] {
    required(visit, "visit");
    for (const std::filesystem::path& file : list_plugin_files()) visit(context, file.c_str());
  });
}
