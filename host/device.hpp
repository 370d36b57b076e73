// An open device and its memory.
#pragma once

#include <isobit/draft/layer.h>
#include <isobit/extensions/bounds.h>

#include <isobit/cpp/attribute.hpp>
#include <isobit/cpp/layout.hpp>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "host/errors.hpp"
#include "host/handles.hpp"
#include "host/plugin.hpp"
#include "host/sparse/marks.hpp"

namespace isobit::host {

class Device;

// Device memory, which must not outlive its device.
class Memory {
 public:
  Memory(const Device& device, uint64_t bytes);
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory();

  [[nodiscard]] isobit_plugin_memory* raw() const { return raw_; }
  [[nodiscard]] uint64_t bytes() const { return bytes_; }
  void write(uint64_t offset, const void* source, uint64_t bytes) const;
  void read(uint64_t offset, void* target, uint64_t bytes) const;

 private:
  void check_range(uint64_t offset, uint64_t bytes) const;

  const Device& device_;
  uint64_t bytes_;
  isobit_plugin_memory* raw_ = nullptr;
};

class Device {
 public:
  static constexpr HandleKind handle_kind = HandleKind::device;

  // Gives the device that is already open with this id and these options, if there is one.
  static std::shared_ptr<Device> open(std::string_view id, const Options& options);
  static std::shared_ptr<Device> open_layered(std::string_view id, const Options& options,
                                              isobit_layer layer, void* context);

  Device(const Plugin& plugin, const isobit_plugin& table, uint32_t index, const Options& options);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  [[nodiscard]] const std::string& id() const { return description_.id; }
  [[nodiscard]] const isobit_device_info& info() const { return description_.info; }
  // All zero if the plugin declares none.
  [[nodiscard]] isobit_bound declared_bound(const char* op, Dtype dtype) const;

  // Runs function(table, device), which returns a status, and throws if that is a failure.
  template <class Function>
  void call(Function function) const {
    in_context(id(), [&] {
      if (lost_in_fork()) throw_lost_in_fork();
      call_plugin([&] { return function(table_, raw_); });
    });
  }

  // The same for functions that free something. A forked child leaves its parent's things alone.
  template <class Function>
  void dispose(Function function) const noexcept {
    const DefaultFloatEnvironment environment;
    if (!lost_in_fork()) function(table_, raw_);
  }

  // Workspaces are lent for one launch, so that all kernels share a few of them.
  [[nodiscard]] std::unique_ptr<Memory> borrow_workspace(uint64_t bytes) const;
  void return_workspace(std::unique_ptr<Memory> workspace) const;
  // Returns whether there was one.
  bool drop_idle_workspaces() const;

 private:
  [[nodiscard]] bool lost_in_fork() const {
    return (info().flags & ISOBIT_DEVICE_SURVIVES_FORK) == 0 && plugin_.loaded_before_fork();
  }
  [[noreturn]] static void throw_lost_in_fork();

  const Plugin& plugin_;
  isobit_plugin table_;
  const DeviceDescription& description_;
  Options options_;
  isobit_plugin_device* raw_ = nullptr;
  mutable std::vector<std::unique_ptr<Memory>> idle_workspaces_;  // Guarded by the state mutex.
};

// The application's memory, which keeps its device alive.
struct Buffer {
  static constexpr HandleKind handle_kind = HandleKind::buffer;

  Buffer(std::shared_ptr<Device> owner, uint64_t bytes)
      : device(std::move(owner)), memory(*device, bytes) {}

  std::shared_ptr<Device> device;
  Memory memory;
  PatternMarks marks;  // Whatever writes to the memory drops them.
};

}  // namespace isobit::host
