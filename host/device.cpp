#include "host/device.hpp"

#include <algorithm>
#include <charconv>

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

}  // namespace

Memory::Memory(const Device& device, uint64_t bytes) : device_(device), bytes_(bytes) {
  const auto allocate = [&] {
    device.call([&](const isobit_plugin& table, isobit_plugin_device* raw) {
      return table.allocate(raw, std::max<uint64_t>(bytes, 1), &raw_);
    });
  };
  try {
    allocate();
  } catch (const Error& error) {
    if (error.status() != ISOBIT_OUT_OF_MEMORY || !device.drop_idle_workspaces()) throw;
    allocate();
  }
}

Memory::~Memory() {
  device_.dispose(
      [&](const isobit_plugin& table, isobit_plugin_device* raw) { table.release(raw, raw_); });
}

void Memory::check_range(uint64_t offset, uint64_t bytes) const {
  if (offset > bytes_ || bytes > bytes_ - offset) {
    invalid("{} bytes at offset {} go past the end of a buffer of {} bytes", bytes, offset, bytes_);
  }
}

void Memory::write(uint64_t offset, const void* source, uint64_t bytes) const {
  check_range(offset, bytes);
  if (bytes == 0) return;
  if (source == nullptr) invalid("source is NULL");
  device_.call([&](const isobit_plugin& table, isobit_plugin_device* raw) {
    return table.write(raw, raw_, offset, source, bytes);
  });
}

void Memory::read(uint64_t offset, void* target, uint64_t bytes) const {
  check_range(offset, bytes);
  if (bytes == 0) return;
  if (target == nullptr) invalid("target is NULL");
  device_.call([&](const isobit_plugin& table, isobit_plugin_device* raw) {
    return table.read(raw, raw_, offset, target, bytes);
  });
}

std::shared_ptr<Device> Device::open(std::string_view id, const Options& options) {
  const uint32_t index = parse_index(id);
  const Plugin& plugin = plugin_with(id, index);
  static auto* const opened = new std::vector<std::weak_ptr<Device>>;
  const std::lock_guard loading(loading_mutex());
  for (const std::weak_ptr<Device>& entry : *opened) {
    std::shared_ptr<Device> device = entry.lock();
    if (device && &device->description_ == &plugin.devices()[index] &&
        device->options_ == options && !device->lost_in_fork()) {
      return device;
    }
  }
  auto device = std::make_shared<Device>(plugin, plugin.table(), index, options);
  const std::lock_guard lock(state_mutex());
  std::erase_if(*opened, [](const std::weak_ptr<Device>& entry) { return entry.expired(); });
  opened->push_back(device);
  return device;
}

std::shared_ptr<Device> Device::open_layered(std::string_view id, const Options& options,
                                             isobit_layer layer, void* context) {
  const uint32_t index = parse_index(id);
  const Plugin& plugin = plugin_with(id, index);
  isobit_plugin table = plugin.table();
  table.size = sizeof table;
  layer(context, &plugin.info(), &table);
  in_context("the layer", [&] { check_table(table); });
  const std::lock_guard loading(loading_mutex());
  return std::make_shared<Device>(plugin, table, index, options);
}

Device::Device(const Plugin& plugin, const isobit_plugin& table, uint32_t index,
               const Options& options)
    : plugin_(plugin), table_(table), description_(plugin.devices()[index]), options_(options) {
  const std::vector<isobit_option> views = views_of(options);
  call([&](const isobit_plugin& functions, isobit_plugin_device*) {
    return functions.open(index, views.data(), static_cast<uint32_t>(views.size()), &raw_);
  });
}

Device::~Device() {
  idle_workspaces_.clear();
  dispose([](const isobit_plugin& table, isobit_plugin_device* raw) { table.close(raw); });
}

isobit_bound Device::declared_bound(const char* op, Dtype dtype) const {
  isobit_bound bound{};
  call([&](const isobit_plugin& table, isobit_plugin_device* raw) {
    const auto extension = find_extension<isobit_bounds_extension>(table, ISOBIT_BOUNDS_EXTENSION,
                                                                   ISOBIT_BOUNDS_VERSION);
    const isobit_bound* found =
        extension.find == nullptr ? nullptr : extension.find(raw, op, dtype);
    if (found == nullptr) return ISOBIT_OK;
    bound = read_sized(found);
    const isobit_dtype_info* accumulator = isobit_describe_dtype(bound.accumulator);
    if (accumulator == nullptr || accumulator->type_class != ISOBIT_CLASS_FLOAT) {
      fail(ISOBIT_INTERNAL, "its bound for {} has the accumulator {}, which is no float type", op,
           bound.accumulator);
    }
    return ISOBIT_OK;
  });
  return bound;
}

void Device::throw_lost_in_fork() {
  fail(ISOBIT_DEVICE_LOST,
       "its driver was started before this process was forked, and cannot be used in the child; "
       "start the child with exec, or fork before loading the plugin");
}

std::unique_ptr<Memory> Device::borrow_workspace(uint64_t bytes) const {
  std::unique_ptr<Memory> workspace;
  {
    const std::lock_guard lock(state_mutex());
    if (!idle_workspaces_.empty()) {
      workspace = std::move(idle_workspaces_.back());
      idle_workspaces_.pop_back();
    }
  }
  if (workspace && workspace->bytes() >= bytes) return workspace;
  workspace.reset();
  return std::make_unique<Memory>(*this, bytes);
}

void Device::return_workspace(std::unique_ptr<Memory> workspace) const {
  const std::lock_guard lock(state_mutex());
  idle_workspaces_.push_back(std::move(workspace));
}

bool Device::drop_idle_workspaces() const {
  std::vector<std::unique_ptr<Memory>> dropped;
  const std::lock_guard lock(state_mutex());
  dropped.swap(idle_workspaces_);
  return !dropped.empty();
}

}  // namespace isobit::host
