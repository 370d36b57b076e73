// The search for plugins, and the list of those that are loaded. Nothing ever leaves it.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "host/plugin.hpp"

namespace isobit::host {

struct RejectedFile {
  std::string path;
  std::string reason;
};

struct Listing {
  std::vector<const Plugin*> plugins;
  std::vector<const RejectedFile*> rejected;
};

void set_search(bool enabled);
const Plugin& load_plugin(const std::filesystem::path& path);
// Loads the file named for the plugin, and the others only if that gives none.
const Plugin& find_plugin(std::string_view name);
Listing list_plugins();
std::vector<std::filesystem::path> list_plugin_files();

}  // namespace isobit::host
