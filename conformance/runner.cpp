// Each job is a lane: a thread that takes one case after another, works out its answer once, and
// has its own worker for each device run it. A worker serves until it is lost or its device is
// spoilt.
#include "conformance/runner.hpp"

#include <mpfr.h>

#include <chrono>
#include <future>

#include "conformance/running/ledger.hpp"

namespace isobit::conformance {
namespace {

class Lane {
 public:
  // `places` are those of the report's cases in list_cases.
  Lane(const Report& report, const std::vector<size_t>& places, Ledger& ledger, bool is_alone)
      : report_(report),
        places_(places),
        ledger_(ledger),
        is_alone_(is_alone),
        seats_(report.devices.size()) {}
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  ~Lane() { mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE); }

  void run() {
    try {
      for (std::optional<size_t> test; (test = ledger_.claim(test));) {
        answers_.clear();
        for (size_t device = 0; device < seats_.size(); ++device) {
          if (ledger_.needs_run(*test, device) && has_worker(device)) check(*test, device);
        }
      }
      for (size_t device = 0; device < seats_.size(); ++device) dismiss(device);
    } catch (...) {
      ledger_.stop();
      throw;
    }
  }

 private:
  struct Seat {
    std::unique_ptr<Worker> worker;
    size_t last_case = 0;
    bool refused = false;
  };

  // Without one, the case is left for the last lane, which runs alone.
  bool has_worker(size_t device) {
    Seat& seat = seats_[device];
    if (seat.worker || seat.refused) return !seat.refused;
    const Subject& subject = report_.devices[device].subject;
    std::unique_ptr<Worker> worker = report_.setup.start_worker();
    try {
      worker->open({{subject.facts.plugin.path}, subject.facts.id, subject.options});
      seat.worker = std::move(worker);
    } catch (const WorkerLost& lost) {
      ledger_.give_up(device, std::string("opening the device again: ") + lost.what());
    } catch (const Error& error) {
      // Some devices serve only one process at a time.
      if (is_alone_)
        ledger_.give_up(device, std::string("opening the device again: ") + error.what());
    }
    seat.refused = !seat.worker;
    return !seat.refused;
  }

  void check(size_t test, size_t device) {
    const Selection& selection = report_.selection;
    std::exception_ptr oracle_failure;
    const Oracle oracle = [&](Detail detail) {
      try {
        return answer(test, detail, device + 1 == seats_.size());
      } catch (...) {
        oracle_failure = std::current_exception();
        throw;
      }
    };
    Seat& seat = seats_[device];
    seat.last_case = test;
    Outcome outcome{.status = Status::failed, .spoils_device = true};
    bool hung = false;
    try {
      outcome = seat.worker->check(
          {selection.level, selection.seed, selection.ulp_limit, places_[test]}, oracle);
    } catch (const WorkerLost& lost) {
      outcome.message = lost.what();
      hung = lost.hung;
    } catch (const Error& error) {
      outcome.message = error.what();
    }
    // That is no fault of the device.
    if (oracle_failure) std::rethrow_exception(oracle_failure);
    ledger_.record(test, device, outcome, hung);
    if (outcome.spoils_device) seat.worker.reset();
  }

  Answer answer(size_t test, Detail detail, bool is_last_use) {
    if (!answers_.contains(detail)) {
      Call call = report_.cases[test].make_call(report_.selection.seed);
      call.detail = detail;
      answers_[detail] = consult_oracle(call);
    }
    if (is_last_use) return std::move(answers_.extract(detail).mapped());
    return answers_[detail];
  }

  void dismiss(size_t device) {
    const Seat& seat = seats_[device];
    try {
      if (seat.worker) ledger_.add_libraries(device, seat.worker->finish());
    } catch (const WorkerLost& lost) {
      ledger_.add_failure(
          seat.last_case, device,
          std::string("ending the batch of which this case was the last: ") + lost.what());
    }
  }

  const Report& report_;
  const std::vector<size_t>& places_;
  Ledger& ledger_;
  bool is_alone_;
  std::vector<Seat> seats_;
  std::map<Detail, Answer> answers_;
};

void run_lanes(Report& report, const std::vector<size_t>& places, const ShowProgress& progress) {
  Ledger ledger(report, progress);
  // The oracle sets MPFR's range of exponents, which some builds share between threads.
  const uint64_t jobs = mpfr_buildopt_tls_p() != 0 ? report.setup.jobs : 1;
  if (jobs > 1) {
    std::vector<std::future<void>> lanes;
    while (lanes.size() < jobs)
      lanes.push_back(
          std::async(std::launch::async, [&] { Lane(report, places, ledger, false).run(); }));
    for (std::future<void>& lane : lanes) lane.get();
    ledger.reopen();
  }
  Lane(report, places, ledger, true).run();
  // This settles a case whose device could not be opened for it.
  ledger.reopen();
  Lane(report, places, ledger, true).run();
}

void enforce_requirements(Report& report) {
  for (size_t test = 0; test < report.cases.size(); ++test) {
    const auto requires_it = [&](const std::string& glob) {
      return matches(glob, report.cases[test].name());
    };
    if (std::ranges::none_of(report.selection.required, requires_it)) continue;
    for (DeviceResult& device : report.devices) {
      Outcome& outcome = device.outcomes[test];
      if (outcome.status == Status::unsupported)
        outcome = {Status::failed, "required, but unsupported: " + outcome.message};
    }
  }
}

}  // namespace

Report run_suite(const Selection& selection, const Setup& setup, const ShowProgress& progress) {
  keep_freed_memory();
  const auto start = std::chrono::steady_clock::now();
  Report report{.selection = selection, .setup = setup, .started = std::time(nullptr)};
  const std::vector<Case> all = list_cases(selection.level, selection.seed);
  const std::vector<size_t> places = select_cases(all, selection);
  for (const size_t place : places) report.cases.push_back(all[place]);
  const Subjects subjects = find_subjects(setup);
  report.absent = subjects.absent;
  for (const Subject& subject : subjects.found)
    report.devices.push_back(
        {subject, std::vector(places.size(), Outcome{Status::failed, "it was never run"})});
  run_lanes(report, places, progress);
  enforce_requirements(report);
  report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return report;
}

}  // namespace isobit::conformance
