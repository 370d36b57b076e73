// Finding the devices to check, with no plugin ever loaded but by a worker.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "conformance/running/worker.hpp"

namespace isobit::conformance {

inline constexpr uint64_t default_timeout_seconds = 120;

// Where and how the cases run.
struct Setup {
  std::vector<std::string> plugin_files;
  std::vector<std::string> device_ids;  // With none: those of `plugin_files`, or else all.
  Options options;                      // Each device takes those that it knows.
  bool in_process = false;
  uint64_t jobs = 1;
  uint64_t timeout_seconds = default_timeout_seconds;
  std::optional<std::string> journal;

  [[nodiscard]] std::unique_ptr<Worker> start_worker() const {
    return in_process ? start_local_worker() : start_child_worker(timeout_seconds);
  }
};

struct Subject {
  DeviceFacts facts;
  Options options{};
  std::string plugin_digest{};  // Of the file.
  std::set<std::string> libraries{};
  // If it is not empty, no case can run, and each fails with this.
  std::string problem{};
};

struct AbsentPlugin {
  std::string plugin;
  std::string reason;
};

struct Subjects {
  std::vector<Subject> found;
  std::vector<AbsentPlugin> absent;
};

// Throws if a file, device or option that the setup names is refused.
Subjects find_subjects(const Setup& setup);

}  // namespace isobit::conformance
