#include "host/plugin.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <boost/dll/shared_library.hpp>
#include <cstdlib>

#include "host/elf_check.hpp"
#include "host/errors.hpp"
#include "host/log.hpp"
#include "host/thread_pool.hpp"

namespace isobit::host {
namespace {

constexpr const char* entry_name = "isobit_plugin_entry";

const boost::dll::shared_library& open_for_good(const std::filesystem::path& path) {
  // Unloading would pull code from under the threads and exit handlers that it may have started.
  static auto* const libraries = new std::deque<boost::dll::shared_library>;
  std::error_code failure;
  boost::dll::shared_library library(
      path, failure, boost::dll::load_mode::rtld_now | boost::dll::load_mode::rtld_local);
  if (failure) {
    const char* reason = dlerror();
    invalid("cannot be loaded: {}", reason != nullptr ? reason : failure.message());
  }
  const std::lock_guard lock(state_mutex());
  return libraries->emplace_back(std::move(library));
}

}  // namespace

void check_table(const isobit_plugin& table) {
  if (table.abi_major != ISOBIT_ABI_MAJOR) {
    invalid("built for ABI version {}, but this host has version {}", table.abi_major,
            ISOBIT_ABI_MAJOR);
  }
  const std::pair<const char*, bool> members[] = {
      {"name", table.name},     {"describe", table.describe}, {"open", table.open},
      {"close", table.close},   {"allocate", table.allocate}, {"release", table.release},
      {"write", table.write},   {"read", table.read},         {"prepare", table.prepare},
      {"launch", table.launch}, {"destroy", table.destroy}};
  for (const auto& [name, present] : members) {
    if (!present) invalid("its table of {} bytes lacks '{}'", table.size, name);
  }
  const std::string_view name = table.name;
  if (name.empty() ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") != name.npos) {
    invalid("its name '{}' must consist of lower-case letters, digits, '_' and '-'", name);
  }
}

const isobit_host& host_table() {
  static constexpr isobit_host table{
      .size = sizeof(isobit_host),
      .abi_major = ISOBIT_ABI_MAJOR,
      .abi_minor = ISOBIT_ABI_MINOR,
      .fail = record_failure,
      .log = log_text,
      .parallel_for =
          [](uint32_t threads, uint64_t count, uint64_t scratch_bytes, isobit_task task,
             void* context) {
            return guarded([&] { parallel_for(threads, count, scratch_bytes, task, context); });
          },
      .extension = [](const char*, uint32_t) -> const void* { return nullptr; },
  };
  return table;
}

isobit_plugin load_table(const std::filesystem::path& absolute_path) {
  check_shared_object(absolute_path);
  // A library built with -ffast-math turns on flush-to-zero as it loads.
  const DefaultFloatEnvironment environment;
  const boost::dll::shared_library& library = open_for_good(absolute_path);
  if (!library.has(entry_name)) invalid("not a plugin: it has no entry point {}", entry_name);
  const isobit_plugin* table = nullptr;
  in_context("its entry point failed", [&] {
    call_plugin([&] {
      table = library.get<decltype(isobit_plugin_entry)>(entry_name)(&host_table());
      return table == nullptr ? ISOBIT_INVALID_ARGUMENT : ISOBIT_OK;
    });
  });
  const isobit_plugin copy = read_sized(table);
  check_table(copy);
  return copy;
}

void throw_plugin_failure(isobit_status status) {
  const std::string& message = this_thread().last_error;
  const bool known = status > ISOBIT_OK && status <= ISOBIT_INTERNAL;
  throw Error(known ? status : ISOBIT_INTERNAL,
              message.empty() ? fmt::format("status {}, with no message", status) : message);
}

Plugin::Plugin(const std::filesystem::path& path, const isobit_plugin& table) : table_(table) {
  info_ = {.size = sizeof info_,
           .name = keep(table.name),
           .version = keep(table.version),
           .path = keep(path.c_str()),
           .no_device_reason = ""};
  const isobit_device_sink sink = [](void* self, const isobit_device_info* described) {
    guarded([&] { static_cast<Plugin*>(self)->add_device(described); });
  };
  try {
    call_plugin([&] { return table_.describe(sink, this); });
    if (devices_.empty() && *info_.no_device_reason == '\0')
      info_.no_device_reason = "the plugin describes no device";
  } catch (const Error& error) {
    devices_.clear();
    info_.no_device_reason = keep(error.what());
  }
  for (const DeviceDescription& device : devices_) device_infos_.push_back(&device.info);
  info_.devices = device_infos_.data();
  info_.device_count = static_cast<uint32_t>(devices_.size());
}

const char* Plugin::keep(const char* text) {
  return texts_.emplace_back(text == nullptr ? "" : text).c_str();
}

void Plugin::add_device(const isobit_device_info* described) {
  const isobit_device_info info = read_sized(&required(described, "info"));
  if ((info.flags & ISOBIT_DEVICE_PASSED_OVER) != 0) {
    const std::string earlier = info_.no_device_reason;
    info_.no_device_reason =
        keep((earlier + (earlier.empty() ? "" : "; ") + keep(info.name)).c_str());
    return;
  }
  devices_.push_back({fmt::format("{}:{}", info_.name, devices_.size()),
                      {sizeof info, info.flags, keep(info.name), keep(info.vendor), keep(info.type),
                       keep(info.driver)}});
}

}  // namespace isobit::host
