#include "conformance/running/ledger.hpp"

#include <fmt/format.h>

namespace isobit::conformance {

Ledger::Ledger(Report& report, ShowProgress progress)
    : report_(report), progress_(std::move(progress)) {
  std::vector<Subject> subjects;
  for (const DeviceResult& device : report.devices) subjects.push_back(device.subject);
  if (report.setup.journal) journal_.emplace(*report.setup.journal, report.selection, subjects);
  const std::vector<Case>& cases = report.cases;
  for (size_t test = 0; test < cases.size(); ++test) {
    const bool continues = test > 0 && cases[test].op == cases[test - 1].op &&
                           cases[test].dtype() == cases[test - 1].dtype();
    group_starts_.push_back(continues ? group_starts_.back() : test);
    for (size_t device = 0; journal_ && device < subjects.size(); ++device) {
      if (const std::optional<Outcome> earlier = journal_->find(device, cases[test].name())) {
        report.devices[device].outcomes[test] = *earlier;
        settled_.emplace(test, device);
        ++report.resumed;
      }
    }
  }
  reopen();
}

bool Ledger::is_finished(size_t test) const {
  for (size_t device = 0; device < report_.devices.size(); ++device) {
    if (!settled_.contains({test, device})) return false;
  }
  return true;
}

void Ledger::reopen() {
  const std::lock_guard lock(mutex_);
  for (size_t test = 0; test < report_.cases.size(); ++test) {
    if (is_finished(test)) continue;
    waiting_.insert(test);
    untouched_groups_.insert(group_starts_[test]);
  }
}

void Ledger::stop() {
  const std::lock_guard lock(mutex_);
  stopped_ = true;
}

std::optional<size_t> Ledger::claim(std::optional<size_t> previous) {
  const std::lock_guard lock(mutex_);
  if (stopped_ || waiting_.empty()) return std::nullopt;
  auto next = previous ? waiting_.upper_bound(*previous) : waiting_.end();
  if (next == waiting_.end() || group_starts_[*next] != group_starts_[*previous])
    next = waiting_.lower_bound(untouched_groups_.empty() ? 0 : *untouched_groups_.begin());
  const size_t test = waiting_.extract(next).value();
  untouched_groups_.erase(group_starts_[test]);
  progress_(report_.cases.size() - waiting_.size() - 1, report_.cases.size(),
            report_.cases[test].name());
  return test;
}

bool Ledger::needs_run(size_t test, size_t device) {
  constexpr int most_hangs = 3;
  const std::lock_guard lock(mutex_);
  if (settled_.contains({test, device})) return false;
  DeviceResult& result = report_.devices[device];
  if (!result.subject.problem.empty()) {
    result.outcomes[test] = {Status::failed, result.subject.problem};
  } else if (hangs_[{group_starts_[test], device}] >= most_hangs) {
    result.outcomes[test] = {Status::skipped,
                             fmt::format("{} cases of this op and dtype have hung", most_hangs)};
  } else {
    return true;
  }
  settled_.emplace(test, device);
  return false;
}

void Ledger::store(size_t test, size_t device, const Outcome& outcome) {
  report_.devices[device].outcomes[test] = outcome;
  settled_.emplace(test, device);
  if (journal_) journal_->append(device, report_.cases[test].name(), outcome);
}

void Ledger::record(size_t test, size_t device, const Outcome& outcome, bool hung) {
  const std::lock_guard lock(mutex_);
  if (hung) ++hangs_[{group_starts_[test], device}];
  store(test, device, outcome);
}

void Ledger::add_failure(size_t test, size_t device, const std::string& message) {
  const std::lock_guard lock(mutex_);
  Outcome outcome = report_.devices[device].outcomes[test];
  outcome.message =
      outcome.status == Status::failed ? outcome.message + "; and " + message : message;
  outcome.status = Status::failed;
  store(test, device, outcome);
}

void Ledger::give_up(size_t device, const std::string& problem) {
  const std::lock_guard lock(mutex_);
  report_.devices[device].subject.problem = problem;
}

void Ledger::add_libraries(size_t device, const std::vector<std::string>& libraries) {
  const std::lock_guard lock(mutex_);
  report_.devices[device].subject.libraries.insert(libraries.begin(), libraries.end());
}

}  // namespace isobit::conformance
