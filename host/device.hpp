// An open device: the way into its plugin, its health, and what it keeps for speed.
#pragma once

#include <isobit/draft/layer.h>
#include <isobit/extensions/bounds.h>

#include <atomic>
#include <isobit/cpp/attribute.hpp>
#include <isobit/cpp/layout.hpp>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "host/errors.hpp"
#include "host/extensions.hpp"
#include "host/handles.hpp"
#include "host/kernel_cache.hpp"
#include "host/plugin.hpp"
#include "host/pool.hpp"

namespace isobit::host {

class Memory;

// All that it takes to open a device, and to do so again.
struct Opening {
  const Plugin& plugin;
  isobit_plugin table;
  uint32_t index;
  Options options;
  bool is_layered = false;
  // The application's, which then decide the index.
  void* native_context = nullptr;
  void* native_device = nullptr;
};

class Device {
 public:
  static constexpr HandleKind handle_kind = HandleKind::device;

  explicit Device(Opening opening);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  [[nodiscard]] const Device* handle_owner() const { return this; }
  [[nodiscard]] const Opening& opening() const { return opening_; }
  [[nodiscard]] const std::string& id() const { return description_->id; }
  [[nodiscard]] const isobit_device_info& info() const { return description_->info; }
  [[nodiscard]] const Extensions& extensions() const { return extensions_; }
  [[nodiscard]] bool has_queues() const { return extensions_.queues.size != 0; }
  // Whether its memory's native handles are addresses of the host's.
  [[nodiscard]] bool is_on_host() const {
    return native_.api != nullptr && std::string_view(native_.api) == "host";
  }
  // All zero if the plugin declares none.
  [[nodiscard]] isobit_bound declared_bound(const char* op, Dtype dtype) const;
  // Throws if the plugin counts none.
  [[nodiscard]] uint64_t count_cycles() const;
  // Throws if the device cannot share, or if `api` is given and is not its own.
  [[nodiscard]] const isobit_native_info& native_info(const char* api = nullptr) const;

  // Runs function(table, device), which returns a status, and throws if that is a failure.
  template <class Function>
  void call(Function function) const {
    check_usable();
    try {
      call_plugin([&] { return function(opening_.table, raw_); });
    } catch (const Error& error) {
      throw_failure(error);
    }
  }

  // The same for functions that free something. A forked child leaves its parent's things alone.
  template <class Function>
  void dispose(Function function) const noexcept {
    const DefaultFloatEnvironment environment;
    if (!lost_in_fork()) function(opening_.table, raw_);
  }

  // Runs `allocate`, and after ISOBIT_OUT_OF_MEMORY once more with all that can be freed.
  template <class Allocate>
  auto with_room(Allocate allocate) const {
    try {
      return allocate();
    } catch (const Error& error) {
      if (error.status() != ISOBIT_OUT_OF_MEMORY) throw;
    }
    reclaim();
    return allocate();
  }
  // Waits for the queues, and frees what is kept for speed.
  void reclaim() const;

  [[nodiscard]] bool is_usable() const { return health_ == Health::usable && !lost_in_fork(); }
  [[nodiscard]] bool is_retired() const { return health_ == Health::retired; }
  [[nodiscard]] bool lost_in_fork() const {
    return opening_.plugin.loaded_before_fork() &&
           (info().flags & ISOBIT_DEVICE_SURVIVES_FORK) == 0;
  }
  void check_usable() const {
    if (!is_usable()) throw_unusable();
  }
  // From now on every call fails with this cause.
  void lose(const char* cause) const noexcept;
  // Throws unless the plugin thinks that the device can be opened again.
  void recover() const;
  // For a device that a reset has replaced.
  void retire();

  // Throws unless `other` is this very device. `what` and `whose` are such as "it", "the kernel".
  void require_same(const Device& other, std::string_view what, std::string_view whose) const;

  [[nodiscard]] MemoryPool& pool() const { return pool_; }
  [[nodiscard]] KernelCache& kernels() const { return kernels_; }

  // Workspaces are lent for one launch, so that all kernels share a few of them.
  [[nodiscard]] std::unique_ptr<Memory> borrow_workspace(uint64_t bytes) const;
  void return_workspace(std::unique_ptr<Memory> workspace) const;

 private:
  enum class Health : uint8_t { usable, lost, retired };

  void open();
  void drop_spares() const;
  [[noreturn]] void throw_unusable() const;
  [[noreturn]] void throw_failure(const Error& error) const;

  Opening opening_;
  const DeviceDescription* description_;
  Extensions extensions_;
  isobit_plugin_device* raw_ = nullptr;
  isobit_native_info native_{};
  mutable std::atomic<Health> health_ = Health::usable;
  mutable MemoryPool pool_;
  mutable KernelCache kernels_;
  // Both are guarded by the state mutex.
  mutable std::string cause_of_loss_;
  mutable std::vector<std::unique_ptr<Memory>> idle_workspaces_;
};

}  // namespace isobit::host
