#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "conformance/reports/text.hpp"
#include "tools/arguments.hpp"
#include "tools/terminal.hpp"

namespace isobit::tool {
namespace {

int list_devices(const Arguments& arguments) {
  const PluginList plugins = list_plugins();
  Json document{{"devices", Json::array()}, {"rejected", Json::array()}};
  std::vector<std::vector<std::string>> rows{{"DEVICE", "TYPE", "NAME", "VENDOR", "DRIVER"}};
  std::vector<std::string> notes;
  for (const isobit_plugin_info* plugin : plugins.loaded) {
    for (uint32_t index = 0; index < plugin->device_count; ++index) {
      const isobit_device_info& info = *plugin->devices[index];
      rows.push_back({device_id(*plugin, index), info.type, info.name, info.vendor, info.driver});
      document["devices"].push_back({{"id", device_id(*plugin, index)},
                                     {"plugin", plugin->name},
                                     {"name", info.name},
                                     {"vendor", info.vendor},
                                     {"type", info.type},
                                     {"driver", info.driver},
                                     {"path", plugin->path}});
    }
    if (*plugin->no_device_reason == '\0') continue;
    const std::string reason =
        fmt::format("{} has no {}device: {}", plugin->name,
                    plugin->device_count > 0 ? "other " : "", plugin->no_device_reason);
    notes.push_back(reason);
    document["rejected"].push_back(
        {{"path", plugin->path}, {"reason", reason}, {"plugin", plugin->name}});
  }
  for (const auto& [path, reason] : plugins.rejected) {
    notes.push_back(fmt::format("passed over {}: {}", path, reason));
    document["rejected"].push_back({{"path", path}, {"reason", reason}});
  }
  if (arguments.has("json")) {
    print_json(document);
    return 0;
  }
  print_table(rows);
  if (!notes.empty()) print("");
  for (const std::string& note : notes) print(conformance::plain_text(note));
  return 0;
}

}  // namespace

Command devices_command() {
  return {"devices",
          "",
          "List the devices, and say why any plugin gives none.",
          "isobit devices --json",
          {},
          list_devices};
}

}  // namespace isobit::tool
