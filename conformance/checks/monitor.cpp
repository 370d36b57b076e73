#include "conformance/checks/monitor.hpp"

#include <fmt/format.h>

#include <isobit/cpp/sized.hpp>
#include <memory>

#include "conformance/checks/float_control.hpp"
#include "conformance/checks/placed_tensor.hpp"

namespace isobit::conformance {
namespace {

// A table's `open` has no context.
thread_local Monitor* being_opened = nullptr;

}  // namespace

struct Monitor::WatchedKernel {
  Monitor& monitor;
  RequestCopy request;
  isobit_plugin_kernel* raw = nullptr;
  uint64_t workspace_bytes = 0;
};

Monitor::Monitor(const std::string& id, const Options& options) : options_(options) {
  const std::vector<isobit_option> views = views_of(options);
  isobit_device opened;
  check(isobit_open_layered(id.c_str(), views.data(), static_cast<uint32_t>(views.size()), install,
                            this, &opened));
  device_.emplace(DeviceHandle(opened));
}

std::string Monitor::take_violation() {
  const std::lock_guard lock(mutex_);
  return std::exchange(violation_, {});
}

void Monitor::report(const std::string& violation) {
  const std::lock_guard lock(mutex_);
  if (violation_.empty()) violation_ = violation;
}

template <class Function>
isobit_status Monitor::watch(const char* name, Function function) {
  const auto before = float_control();
  const isobit_status status = function();
  if (float_control() != before)
    report(fmt::format("{} left the rounding mode or flush-to-zero changed", name));
  if (status < ISOBIT_OK || status > ISOBIT_INTERNAL)
    report(fmt::format("{} returned {}, which is no status", name, status));
  if (status != ISOBIT_OK && *isobit_last_error() == '\0')
    report(fmt::format("{} failed without a message", name));
  return status;
}

void Monitor::expect_refusal(const isobit_request& request, const char* what) {
  isobit_plugin_kernel* kernel = nullptr;
  uint64_t bytes = 0;
  const isobit_status status =
      watch("prepare", [&] { return table_.prepare(raw_, &request, &kernel, &bytes); });
  if (status == ISOBIT_OK) table_.destroy(kernel);
  if (status != ISOBIT_UNSUPPORTED) {
    report(fmt::format("prepare answered an unknown {} with status {}, not with unsupported", what,
                       status));
  }
}

isobit_status Monitor::prepare(const isobit_request& request, isobit_plugin_kernel** kernel,
                               uint64_t* workspace_bytes) {
  isobit_request strange = request;
  if (tampering.unknown_op != nullptr) {
    strange.op = tampering.unknown_op;
    expect_refusal(strange, "op");
  } else if (tampering.unknown_attribute != nullptr) {
    const int64_t one = 1;
    std::vector attributes(request.attributes, request.attributes + request.attribute_count);
    attributes.push_back({tampering.unknown_attribute, ISOBIT_ATTRIBUTE_FLAG, 1, &one});
    strange.attributes = attributes.data();
    ++strange.attribute_count;
    expect_refusal(strange, "attribute");
  }
  std::unique_ptr<WatchedKernel> watched(new WatchedKernel{*this, {request, tampering.age}});
  const isobit_status status = watch("prepare", [&] {
    return table_.prepare(raw_, watched->request.get(), &watched->raw, &watched->workspace_bytes);
  });
  if (status != ISOBIT_OK) return status;
  watched->request.wipe();
  *workspace_bytes = watched->workspace_bytes == 0 ? 0 : watched->workspace_bytes + 2 * guard_bytes;
  *kernel = reinterpret_cast<isobit_plugin_kernel*>(watched.release());
  return status;
}

void Monitor::poison(isobit_binding workspace, uint64_t bytes) {
  // Vendor libraries ask for far more than small cases use.
  static const std::vector<std::byte> rubbish(1 << 20, guard_byte);
  const uint64_t start = std::min<uint64_t>(guard_bytes + bytes, rubbish.size());
  if (table_.write(raw_, workspace.memory, workspace.offset - guard_bytes, rubbish.data(), start) !=
          ISOBIT_OK ||
      table_.write(raw_, workspace.memory, workspace.offset + bytes, rubbish.data(), guard_bytes) !=
          ISOBIT_OK) {
    report(fmt::format("the workspace cannot be written: {}", isobit_last_error()));
  }
}

void Monitor::check_guards(isobit_binding workspace, uint64_t bytes) {
  for (const uint64_t offset : {workspace.offset - guard_bytes, workspace.offset + bytes}) {
    std::array<std::byte, guard_bytes> guard{};
    if (table_.read(raw_, workspace.memory, offset, guard.data(), guard.size()) != ISOBIT_OK)
      report(fmt::format("the workspace cannot be read: {}", isobit_last_error()));
    if (std::ranges::count(guard, guard_byte) != guard_bytes)
      report("bytes outside the workspace were written");
  }
}

isobit_status Monitor::launch(const WatchedKernel& kernel, isobit_arguments arguments) {
  if (kernel.workspace_bytes > 0) {
    arguments.workspace.offset += guard_bytes;
    poison(arguments.workspace, kernel.workspace_bytes);
  }
  const Aged aged(arguments, tampering.age);
  std::feclearexcept(FE_ALL_EXCEPT);
  const isobit_status status =
      watch("launch", [&] { return table_.launch(kernel.raw, &aged.value); });
  raised_flags |= std::fetestexcept(FE_ALL_EXCEPT);
  if (status == ISOBIT_UNSUPPORTED) {
    report(fmt::format("prepare accepted the request, but launch calls it unsupported: {}",
                       isobit_last_error()));
  }
  if (status == ISOBIT_OK && kernel.workspace_bytes > 0)
    check_guards(arguments.workspace, kernel.workspace_bytes);
  return status;
}

void Monitor::install(void* context, const isobit_plugin_info* plugin, isobit_plugin* table) {
  being_opened = static_cast<Monitor*>(context);
  being_opened->plugin_ = plugin;
  being_opened->table_ = *table;
  table->open = [](uint32_t index, const isobit_option* options, uint32_t count,
                   isobit_plugin_device** device) {
    Monitor& self = *being_opened;
    *device = reinterpret_cast<isobit_plugin_device*>(&self);
    return self.watch("open", [&] { return self.table_.open(index, options, count, &self.raw_); });
  };
  table->close = [](isobit_plugin_device* device) { of(device).table_.close(of(device).raw_); };
  table->allocate = [](isobit_plugin_device* device, auto... rest) {
    Monitor& self = of(device);
    return self.watch("allocate", [&] { return self.table_.allocate(self.raw_, rest...); });
  };
  table->release = [](isobit_plugin_device* device, isobit_plugin_memory* memory) {
    of(device).table_.release(of(device).raw_, memory);
  };
  table->write = [](isobit_plugin_device* device, auto... rest) {
    Monitor& self = of(device);
    return self.watch("write", [&] { return self.table_.write(self.raw_, rest...); });
  };
  table->read = [](isobit_plugin_device* device, auto... rest) {
    Monitor& self = of(device);
    return self.watch("read", [&] { return self.table_.read(self.raw_, rest...); });
  };
  table->prepare = [](isobit_plugin_device* device, const isobit_request* request, auto... rest) {
    return of(device).prepare(*request, rest...);
  };
  table->launch = [](isobit_plugin_kernel* kernel, const isobit_arguments* arguments) {
    const auto& watched = *reinterpret_cast<WatchedKernel*>(kernel);
    return watched.monitor.launch(watched, *arguments);
  };
  table->destroy = [](isobit_plugin_kernel* kernel) {
    const std::unique_ptr<WatchedKernel> watched(reinterpret_cast<WatchedKernel*>(kernel));
    watched->monitor.table_.destroy(watched->raw);
  };
  static const isobit_bounds_extension bounds{
      sizeof bounds, 0,
      [](isobit_plugin_device* device, const char* op, Dtype dtype) -> const isobit_bound* {
        const auto lookup = of(device).table_.extension;
        const void* own =
            lookup == nullptr ? nullptr : lookup(ISOBIT_BOUNDS_EXTENSION, ISOBIT_BOUNDS_VERSION);
        if (own == nullptr) return nullptr;
        const auto find = read_sized(static_cast<const isobit_bounds_extension*>(own)).find;
        return find == nullptr ? nullptr : find(of(device).raw_, op, dtype);
      }};
  table->extension = [](const char* name, uint32_t) -> const void* {
    return std::string_view(name) == ISOBIT_BOUNDS_EXTENSION ? &bounds : nullptr;
  };
}

}  // namespace isobit::conformance
