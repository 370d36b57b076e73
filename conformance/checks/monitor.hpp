// A device opened through a layer that sees what the host would hide or forgive: a changed rounding
// mode, a failure without a message, a write outside the workspace. The layer can also stand in for
// a host of another age. It passes on only the extensions that it knows.
#pragma once

#include <isobit/draft/layer.h>

#include <atomic>
#include <isobit/cpp/device.hpp>
#include <mutex>
#include <optional>
#include <string>

#include "conformance/checks/request_copy.hpp"

namespace isobit::conformance {

class Monitor {
 public:
  Monitor(const std::string& id, const Options& options);
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;

  [[nodiscard]] const Device& device() const { return *device_; }
  // The same device with no layer, and so with all of its extensions.
  const Device& plain_device() {
    if (!plain_) plain_ = open(device().id(), options_);
    return *plain_;
  }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const isobit_plugin_info& plugin() const { return *plugin_; }
  [[nodiscard]] const isobit_plugin& table() const { return table_; }

  // What is done to the host's calls. Change it only between them.
  struct Tampering {
    Age age = Age::current;
    // Before each request, the plugin gets a copy with this op or extra attribute, and must refuse.
    const char* unknown_op = nullptr;
    const char* unknown_attribute = nullptr;
  };
  Tampering tampering;

  // The floating-point status flags that launches raised on their callers' threads.
  std::atomic<int> raised_flags = 0;

  // The first rule broken since the last call; empty if none was.
  std::string take_violation();

 private:
  struct WatchedKernel;

  static Monitor& of(isobit_plugin_device* device) { return *reinterpret_cast<Monitor*>(device); }
  static void install(void* context, const isobit_plugin_info* plugin, isobit_plugin* table);

  void report(const std::string& violation);
  template <class Function>
  isobit_status watch(const char* name, Function function);
  void expect_refusal(const isobit_request& request, const char* what);
  isobit_status prepare(const isobit_request& request, isobit_plugin_kernel** kernel,
                        uint64_t* workspace_bytes);
  isobit_status launch(const WatchedKernel& kernel, isobit_arguments arguments);
  void poison(isobit_binding workspace, uint64_t bytes);
  void check_guards(isobit_binding workspace, uint64_t bytes);

  Options options_;
  const isobit_plugin_info* plugin_ = nullptr;
  isobit_plugin table_{};
  isobit_plugin_device* raw_ = nullptr;
  std::mutex mutex_;
  std::string violation_;
  std::optional<Device> plain_;
  std::optional<Device> device_;  // Last, since closing it uses the rest.
};

}  // namespace isobit::conformance
