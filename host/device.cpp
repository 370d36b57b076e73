#include "host/device.hpp"

#include "host/log.hpp"
#include "host/memory.hpp"
#include "host/queues/registry.hpp"

namespace isobit::host {
namespace {

// A CPU's allocator is quick, and its memory is the application's too.
uint64_t most_idle_bytes(const Opening& opening, const isobit_device_info& info) {
  if (opening.is_layered) return 0;
  return uint64_t{std::string_view(info.type) == "cpu" ? 128U : 1024U} << 20;
}

}  // namespace

Device::Device(Opening opening)
    : opening_(std::move(opening)),
      description_(&opening_.plugin.devices()[opening_.index]),
      extensions_(in_context(id(), [&] { return Extensions(opening_.table); })),
      pool_(*this, most_idle_bytes(opening_, info())) {
  open();
  if (extensions_.native.size == 0) return;
  const isobit_native_info* described = extensions_.native.describe(raw_);
  if (described != nullptr) native_ = read_sized(described);
}

void Device::open() {
  const std::vector<isobit_option> views = views_of(opening_.options);
  const auto count = static_cast<uint32_t>(views.size());
  if (opening_.native_context == nullptr) {
    return call([&](const isobit_plugin& table, isobit_plugin_device*) {
      return table.open(opening_.index, views.data(), count, &raw_);
    });
  }
  const char* name = opening_.plugin.info().name;
  if (extensions_.native.open == nullptr) {
    fail(ISOBIT_UNSUPPORTED, "{} takes no context of the application's; use isobit_open", name);
  }
  call([&](const isobit_plugin&, isobit_plugin_device*) {
    return extensions_.native.open(opening_.native_context, opening_.native_device, views.data(),
                                   count, &opening_.index, &raw_);
  });
  if (opening_.index >= opening_.plugin.devices().size()) {
    dispose([](const isobit_plugin& table, isobit_plugin_device* raw) { table.close(raw); });
    fail(ISOBIT_INTERNAL, "{} opened device {}, which it did not describe", name, opening_.index);
  }
  description_ = &opening_.plugin.devices()[opening_.index];
}

Device::~Device() {
  drop_spares();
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

uint64_t Device::count_cycles() const {
  if (extensions_.cycles.size == 0) fail(ISOBIT_UNSUPPORTED, "{} counts no cycles", id());
  uint64_t cycles = 0;
  call([&](const isobit_plugin&, isobit_plugin_device* raw) {
    return extensions_.cycles.count(raw, &cycles);
  });
  return cycles;
}

const isobit_native_info& Device::native_info(const char* api) const {
  check_usable();
  if (native_.api == nullptr) {
    fail(ISOBIT_UNSUPPORTED, "{} cannot share its memory; copy with isobit_write and isobit_read",
         id());
  }
  if (api != nullptr && std::string_view(api) != native_.api) {
    invalid("the handles of {} are those of '{}', not '{}'", id(), native_.api, api);
  }
  return native_;
}

void Device::lose(const char* cause) const noexcept {
  {
    const std::lock_guard lock(state_mutex());
    if (health_ != Health::usable) return;
    to_status([](isobit_status status, const char*) { return status; },
              [&] { cause_of_loss_ = cause; });
    health_ = Health::lost;
  }
  log(ISOBIT_LOG_WARNING, "{}: device lost: {}", id(), cause);
}

void Device::recover() const {
  if (lost_in_fork()) throw_unusable();
  if (extensions_.recovery.size == 0) return;
  in_context(id(), [&] { call_plugin([&] { return extensions_.recovery.recover(raw_); }); });
}

void Device::retire() {
  health_ = Health::retired;
  drop_spares();
}

void Device::throw_unusable() const {
  if (lost_in_fork()) {
    fail(ISOBIT_DEVICE_LOST,
         "{}: its driver was started before this process was forked, and cannot be used in the "
         "child; start the child with exec, or fork before loading the plugin",
         id());
  }
  if (is_retired()) {
    fail(ISOBIT_STALE_HANDLE, "{} was reset, and this was made before; make it again", id());
  }
  const std::lock_guard lock(state_mutex());
  fail(ISOBIT_DEVICE_LOST, "{}: device lost: {}", id(), cause_of_loss_);
}

void Device::throw_failure(const Error& error) const {
  if (error.status() != ISOBIT_DEVICE_LOST) fail(error.status(), "{}: {}", id(), error.what());
  lose(error.what());
  throw_unusable();
}

void Device::require_same(const Device& other, std::string_view what,
                          std::string_view whose) const {
  if (&other == this) return;
  if (other.is_retired()) other.throw_unusable();
  if (is_retired()) throw_unusable();
  invalid(
      "{} is on another device ({}) than {} ({}); devices opened with different options differ too",
      what, other.id(), whose, id());
}

void Device::reclaim() const {
  drain_queues(*this);
  drop_spares();
}

void Device::drop_spares() const {
  kernels_.clear();
  std::vector<std::unique_ptr<Memory>> workspaces;
  {
    const std::lock_guard lock(state_mutex());
    workspaces.swap(idle_workspaces_);
  }
  workspaces.clear();
  pool_.trim(0);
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

}  // namespace isobit::host
