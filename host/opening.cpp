#include "host/opening.hpp"

#include <charconv>

#include "host/log.hpp"
#include "host/queues/registry.hpp"
#include "host/registry.hpp"

namespace isobit::host {
namespace {

uint32_t parse_index(std::string_view id) {
  const size_t colon = id.find(':');
  uint32_t index = 0;
  if (colon == std::string_view::npos) return index;
  const auto [end, failure] = std::from_chars(id.data() + colon + 1, id.data() + id.size(), index);
  if (failure != std::errc() || end != id.data() + id.size()) {
    invalid("'{}' is no device id; write NAME or NAME:NUMBER, such as cuda:0", id);
  }
  return index;
}

const Plugin& plugin_with(std::string_view id, uint32_t index) {
  const Plugin& plugin = find_plugin(id.substr(0, id.find(':')));
  const isobit_plugin_info& info = plugin.info();
  if (info.device_count == 0) {
    fail(ISOBIT_UNSUPPORTED, "{} has no device: {}", info.name, info.no_device_reason);
  }
  if (index >= info.device_count) {
    invalid("there is no device {}; the last is {}", id, plugin.devices().back().id);
  }
  return plugin;
}

Opening opening_of(std::string_view id, const Options& options) {
  const uint32_t index = parse_index(id);
  const Plugin& plugin = plugin_with(id, index);
  return {plugin, plugin.table(), index, options};
}

// Those that other handles may share. Guarded by the loading mutex.
std::vector<std::weak_ptr<Device>>& shared_devices() {
  static auto* const devices = new std::vector<std::weak_ptr<Device>>;
  return *devices;
}

std::shared_ptr<Device> open_anew(const Opening& opening) {
  auto device = std::make_shared<Device>(opening);
  log(ISOBIT_LOG_DEBUG, "{}: opened {}", device->id(), device->info().name);
  if (opening.is_layered || opening.native_context != nullptr) return device;
  const std::lock_guard lock(state_mutex());
  std::erase_if(shared_devices(), [](const auto& entry) { return entry.expired(); });
  shared_devices().push_back(device);
  return device;
}

}  // namespace

std::shared_ptr<Device> open_device(std::string_view id, const Options& options) {
  const Opening wanted = opening_of(id, options);
  const std::lock_guard loading(loading_mutex());
  for (const std::weak_ptr<Device>& entry : shared_devices()) {
    std::shared_ptr<Device> device = entry.lock();
    if (!device || device->lost_in_fork() || device->is_retired()) continue;
    const Opening& own = device->opening();
    if (&own.plugin == &wanted.plugin && own.index == wanted.index && own.options == options) {
      return device;
    }
  }
  return open_anew(wanted);
}

std::shared_ptr<Device> open_layered(std::string_view id, const Options& options,
                                     isobit_layer layer, void* context) {
  Opening opening = opening_of(id, options);
  opening.is_layered = true;
  opening.table.size = sizeof opening.table;
  layer(context, &opening.plugin.info(), &opening.table);
  in_context("the layer", [&] { check_table(opening.table); });
  const std::lock_guard loading(loading_mutex());
  return open_anew(opening);
}

std::shared_ptr<Device> open_native(std::string_view name, void* context, void* native_device,
                                    const Options& options) {
  if (name.find(':') != name.npos) {
    invalid("'{}' is a device's id, but the native device picks that; name the plugin alone", name);
  }
  Opening opening = opening_of(name, options);
  opening.native_context = context;
  opening.native_device = native_device;
  const std::lock_guard loading(loading_mutex());
  return open_anew(opening);
}

void reset_device(uint64_t handle) {
  const auto old = find_handle<Device>(handle);
  drain_queues(*old);
  std::vector<std::shared_ptr<void>> outdated;
  {
    const std::lock_guard loading(loading_mutex());
    // Another thread has just done it.
    if (old->is_retired()) return;
    old->recover();
    std::shared_ptr<Device> fresh;
    try {
      fresh = open_anew(old->opening());
    } catch (const Error& error) {
      if (old->is_usable() || error.status() == ISOBIT_OUT_OF_MEMORY) throw;
      fail(ISOBIT_DEVICE_LOST, "{}; the driver has not recovered, so start a new process",
           error.what());
    }
    fresh->pool().set_limit(old->pool().statistics().limit_bytes);
    outdated = outdate_handles(old.get(), fresh);
    old->retire();
  }
  log(ISOBIT_LOG_INFO, "{}: reset", old->id());
}

}  // namespace isobit::host
