// One loaded plugin: its checked table, and its devices' descriptions.
#pragma once

#include <isobit/loader.h>
#include <isobit/plugin.h>

#include <deque>
#include <filesystem>
#include <isobit/cpp/sized.hpp>
#include <string>
#include <vector>

#include "host/float_environment.hpp"
#include "host/process.hpp"

namespace isobit::host {

// The table that plugins get.
const isobit_host& host_table();

// Loads the file for good, and returns a copy of its table, checked and zero-extended.
isobit_plugin load_table(const std::filesystem::path& absolute_path);

// Throws unless it has this ABI's major version, a valid name and the required functions.
void check_table(const isobit_plugin& table);

// A copy of the extension's table, which is all zero if the plugin lacks it.
template <class Extension>
Extension find_extension(const isobit_plugin& table, const char* name, uint32_t version) {
  const void* found = table.extension == nullptr ? nullptr : table.extension(name, version);
  return found == nullptr ? Extension{} : read_sized(static_cast<const Extension*>(found));
}

[[noreturn]] void throw_plugin_failure(isobit_status status);

// Runs `call`, which returns a plugin's status, and throws that with the plugin's message.
template <class Call>
void call_plugin(Call call) {
  this_thread().last_error.clear();
  const DefaultFloatEnvironment environment;
  const isobit_status status = call();
  if (status != ISOBIT_OK) throw_plugin_failure(status);
}

struct DeviceDescription {
  std::string id;
  isobit_device_info info;
};

class Plugin {
 public:
  // Asks the plugin for its devices.
  Plugin(const std::filesystem::path& path, const isobit_plugin& table);
  Plugin(const Plugin&) = delete;
  Plugin& operator=(const Plugin&) = delete;

  [[nodiscard]] const isobit_plugin& table() const { return table_; }
  [[nodiscard]] const isobit_plugin_info& info() const { return info_; }
  [[nodiscard]] const std::deque<DeviceDescription>& devices() const { return devices_; }
  [[nodiscard]] bool loaded_before_fork() const { return generation_ != fork_generation(); }

 private:
  const char* keep(const char* text);
  void add_device(const isobit_device_info* described);

  isobit_plugin table_;
  uint64_t generation_ = fork_generation();
  std::deque<std::string> texts_;
  std::deque<DeviceDescription> devices_;
  std::vector<const isobit_device_info*> device_infos_;
  isobit_plugin_info info_{};
};

}  // namespace isobit::host
