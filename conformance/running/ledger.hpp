// What the lanes of a run share: the cases that are left, and the outcomes so far. Any thread may
// call it. Cases and devices go by their places in the report.
#pragma once

#include <map>
#include <mutex>

#include "conformance/runner.hpp"
#include "conformance/running/journal.hpp"

namespace isobit::conformance {

class Ledger {
 public:
  Ledger(Report& report, ShowProgress progress);

  // A lane keeps to one op and dtype while it can, so that one process builds their kernels.
  std::optional<size_t> claim(std::optional<size_t> previous);
  // Frees the cases that were claimed and left unfinished.
  void reopen();
  // No case is handed out from now on.
  void stop();

  // Whether the case has yet to run there. It is settled without running if the device cannot be
  // opened, or keeps hanging on this op and dtype.
  bool needs_run(size_t test, size_t device);
  void record(size_t test, size_t device, const Outcome& outcome, bool hung = false);
  // For a process that ended badly, after this case.
  void add_failure(size_t test, size_t device, const std::string& message);
  void give_up(size_t device, const std::string& problem);
  void add_libraries(size_t device, const std::vector<std::string>& libraries);

 private:
  [[nodiscard]] bool is_finished(size_t test) const;
  void store(size_t test, size_t device, const Outcome& outcome);

  Report& report_;
  ShowProgress progress_;
  std::optional<Journal> journal_;
  std::mutex mutex_;
  std::vector<size_t> group_starts_;  // For each case, the first of its op and dtype.
  std::set<size_t> waiting_;
  std::set<size_t> untouched_groups_;
  std::set<std::pair<size_t, size_t>> settled_;
  std::map<std::pair<size_t, size_t>, int> hangs_;  // By group and device.
  bool stopped_ = false;
};

}  // namespace isobit::conformance
