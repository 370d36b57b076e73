// Plugins and the catalogue, as lists.
#pragma once

#include <isobit/catalogue.h>
#include <isobit/loader.h>

#include <isobit/cpp/handle.hpp>
#include <isobit/cpp/layout.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace isobit {

struct Rejection {
  std::string_view path;
  std::string_view reason;
};

struct PluginList {
  std::vector<const isobit_plugin_info*> loaded;
  std::vector<Rejection> rejected;
};

inline const isobit_plugin_info& load_plugin(const std::string& path) {
  const isobit_plugin_info* plugin = nullptr;
  check(isobit_load_plugin(path.c_str(), &plugin));
  return *plugin;
}

inline PluginList list_plugins() {
  PluginList list;
  check(isobit_list_plugins(
      [](void* context, const isobit_plugin_info* plugin) {
        static_cast<PluginList*>(context)->loaded.push_back(plugin);
      },
      [](void* context, const char* path, const char* reason) {
        static_cast<PluginList*>(context)->rejected.push_back({path, reason});
      },
      &list));
  return list;
}

inline std::vector<std::string> list_plugin_files() {
  std::vector<std::string> paths;
  check(isobit_list_plugin_files(
      [](void* context, const char* path) {
        static_cast<std::vector<std::string>*>(context)->emplace_back(path);
      },
      &paths));
  return paths;
}

inline std::string device_id(const isobit_plugin_info& plugin, uint32_t index) {
  return std::string(plugin.name) + ":" + std::to_string(index);
}

inline std::vector<const isobit_op_info*> list_ops() {
  std::vector<const isobit_op_info*> ops;
  while (const isobit_op_info* op = isobit_op_at(static_cast<uint32_t>(ops.size()))) {
    ops.push_back(op);
  }
  return ops;
}

inline const isobit_op_info& find_op(const std::string& name) {
  const isobit_op_info* op = nullptr;
  check(isobit_find_op(name.c_str(), &op));
  return *op;
}

inline Dtype find_dtype(const std::string& name) {
  Dtype dtype = ISOBIT_NO_DTYPE;
  check(isobit_find_dtype(name.c_str(), &dtype));
  return dtype;
}

}  // namespace isobit
