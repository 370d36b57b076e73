// Whatever touches a plugin: a child process, or on request this one. A worker serves one device.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "conformance/checks/check.hpp"

namespace isobit::conformance {

struct PluginFacts {
  std::string name;
  std::string version;
  std::string path;
  uint32_t device_count = 0;
  std::string no_device_reason;
};

struct DeviceFacts {
  std::string id;
  std::string name;
  std::string vendor;
  std::string type;
  std::string driver;
  PluginFacts plugin;
};

struct Target {
  std::vector<std::string> plugin_files;  // Loaded first.
  std::string id;
  Options options;
};

struct Assignment {
  Level level = Level::quick;
  uint64_t seed = 0;
  std::optional<uint64_t> ulp_limit;
  size_t index = 0;  // In list_cases.
};

// The process crashed, ended or hung, and is gone.
struct WorkerLost : std::runtime_error {
  WorkerLost(const std::string& message, bool timed_out)
      : std::runtime_error(message), hung(timed_out) {}
  bool hung;
};

// Each function may throw an Error or WorkerLost.
class Worker {
 public:
  virtual ~Worker() = default;
  virtual PluginFacts load(const std::string& path) = 0;
  // For each of the target's options that the device calls invalid, why.
  virtual Options refusals(const Target& target) = 0;
  virtual DeviceFacts open(const Target& target) = 0;
  virtual Outcome check(const Assignment& assignment, const Oracle& oracle) = 0;
  // The last call. Gives the shared libraries that were loaded.
  virtual std::vector<std::string> finish() = 0;
};

// Otherwise glibc returns each large array to the system, and the next case pays for fresh pages.
void keep_freed_memory();

std::unique_ptr<Worker> start_local_worker();
// Starts this program again with `worker_argument`, on which it must call serve_parent.
std::unique_ptr<Worker> start_child_worker(uint64_t timeout_seconds);

inline constexpr const char* worker_argument = "--conformance-worker";
void serve_parent();

}  // namespace isobit::conformance
