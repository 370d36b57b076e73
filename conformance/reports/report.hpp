// The result of a run, and what every form of it says.
#pragma once

#include <ctime>
#include <map>
#include <string>
#include <vector>

#include "conformance/running/selection.hpp"
#include "conformance/running/subjects.hpp"

namespace isobit::conformance {

inline constexpr int report_format = 1;

// Some outcomes, added up.
struct Tally {
  void add(const Outcome& outcome);
  [[nodiscard]] int64_t count(Status status) const {
    return counts.at(static_cast<size_t>(status));
  }
  [[nodiscard]] int64_t total() const;
  // The one that stands for them all: a failure first, and a pass only if nothing was declared.
  [[nodiscard]] Status status() const;
  [[nodiscard]] bool conforms() const {
    return status() == Status::passed || status() == Status::declared;
  }
  // For a cell of the grid, such as "54/54" or "3 FAILED".
  [[nodiscard]] std::string brief() const;
  // Such as "54 passed, 0 failed, ...".
  [[nodiscard]] std::string counts_text() const;

  std::array<int64_t, status_names.size()> counts{};
  uint64_t max_ulp = 0;
  Histogram histogram;
  std::optional<Declaration> declaration;  // With the largest error measured.
};

struct DeviceResult {
  Subject subject;
  std::vector<Outcome> outcomes;  // One for each case of the report.

  [[nodiscard]] Tally tally() const;
  [[nodiscard]] std::string heading() const;
  // Such as "conforms".
  [[nodiscard]] const char* verdict() const;
  // Who owns the threads, and so what the `threads` cases show. Empty if none of them ran.
  [[nodiscard]] std::string threads_note() const;
};

struct Coverage {
  std::vector<std::string> ops;
  std::vector<Dtype> dtypes;
  std::map<std::pair<std::string, Dtype>, Tally> cells;
};

using Facts = std::vector<std::pair<std::string, std::string>>;

struct Report {
  Selection selection;
  Setup setup;
  std::time_t started = 0;
  double seconds = 0;
  int64_t resumed = 0;  // Outcomes taken from the journal.
  std::vector<Case> cases{};
  std::vector<DeviceResult> devices{};
  std::vector<AbsentPlugin> absent{};

  // There is a device, and each conforms or is excused.
  [[nodiscard]] bool passes() const;
  // It ran no case, but the user did not name it or its file, and another device ran one.
  [[nodiscard]] bool excuses(const DeviceResult& device) const;
  // Of the names and digests of the exact cases that ran.
  [[nodiscard]] std::string digest(const DeviceResult& device) const;
  [[nodiscard]] Coverage grid(const DeviceResult& device,
                              std::optional<isobit_mode> mode = {}) const;
  // The command that runs just this case again.
  [[nodiscard]] std::string reproduce(const DeviceResult& device, const Case& test) const;
  // Lines of labels and values: the inputs, what was expected and got, and that command.
  [[nodiscard]] Facts failure_facts(const DeviceResult& device, size_t test) const;
  // What the verdict leaves out or rests on.
  [[nodiscard]] std::vector<std::string> caveats() const;
  [[nodiscard]] std::string started_text() const;
};

std::string declaration_text(const Declaration& declaration);

Facts machine_facts();
// The versions of what the oracle and the digests rest on.
Facts library_facts();

std::string junit_document(const Report& report);
std::string html_document(const Report& report);

}  // namespace isobit::conformance
