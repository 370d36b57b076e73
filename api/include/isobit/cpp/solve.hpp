// Iterative solvers for A x = b.
#pragma once

#include <isobit/solve.h>

#include <exception>
#include <functional>
#include <isobit/cpp/sparse.hpp>
#include <optional>

namespace isobit {

// As isobit_solve_options: {.method = "cg", .preconditioner = "ic0", .tolerance = 1e-10}.
struct SolveOptions {
  std::optional<std::string> method{};
  std::string preconditioner = "none";
  double tolerance = 0;
  std::optional<int64_t> max_iterations{};  // Here, 0 is no iterations.
  uint32_t restart = 0;
  double shift = 0;
  double threshold = 0;
  uint32_t threads = 0;
  // Returns whether to go on. What it throws stops the run, and reaches the caller.
  std::function<bool(int64_t iteration, double estimate)> progress{};
};

struct Solution : isobit_solve_result {
  Tensor x;

  [[nodiscard]] bool converged() const { return outcome == ISOBIT_SOLVE_CONVERGED; }
};

// As isobit_solver. Copies share one.
class Solver {
 public:
  explicit Solver(const Csr& a, const SolveOptions& options = {})
      : device_(a.values().device_handle()), watcher_(std::make_shared<Watcher>()) {
    const std::optional<int64_t> limit = options.max_iterations;
    if (limit && *limit < 0) {
      throw Error(ISOBIT_INVALID_ARGUMENT, "solve: max_iterations is " + std::to_string(*limit));
    }
    watcher_->progress = options.progress;
    const isobit_solve_options raw{
        .size = sizeof raw,
        .threads = options.threads,
        .method = options.method ? options.method->c_str() : nullptr,
        .preconditioner = options.preconditioner.c_str(),
        .tolerance = options.tolerance,
        .max_iterations = limit == 0 ? ISOBIT_NO_ITERATIONS : limit.value_or(0),
        .restart = options.restart,
        .reserved = 0,
        .shift = options.shift,
        .threshold = options.threshold,
        .progress = options.progress ? &Watcher::report : nullptr,
        .context = watcher_.get()};
    const isobit_csr matrix = a.raw();
    isobit_solver solver;
    check(isobit_create_solver(&matrix, &raw, &solver));
    handle_ = Handle<isobit_solver, isobit_destroy_solver>(solver);
  }

  [[nodiscard]] isobit_solver raw() const { return handle_.get(); }

  [[nodiscard]] Solution solve(const Tensor& b) {
    isobit_solve_result result{};
    result.size = sizeof result;
    isobit_tensor x;
    const isobit_status status = isobit_run_solver(raw(), &b.raw(), &x, &result);
    Solution solution{result, status == ISOBIT_OK ? Tensor(device_, x) : Tensor()};
    if (watcher_->thrown) std::rethrow_exception(std::exchange(watcher_->thrown, nullptr));
    check(status);
    return solution;
  }

  void update(const Tensor& values) { check(isobit_update_solver(raw(), &values.raw())); }

 private:
  struct Watcher {
    std::function<bool(int64_t, double)> progress;
    std::exception_ptr thrown;

    static int32_t report(void* context, int64_t iteration, double estimate) noexcept {
      Watcher& watcher = *static_cast<Watcher*>(context);
      try {
        return watcher.progress(iteration, estimate) ? 0 : 1;
      } catch (...) {
        watcher.thrown = std::current_exception();
        return 1;
      }
    }
  };

  DeviceHandle device_;
  std::shared_ptr<Watcher> watcher_;
  Handle<isobit_solver, isobit_destroy_solver> handle_;
};

// A run that does not converge throws nothing: look at the solution.
[[nodiscard]] inline Solution solve(const Csr& a, const Tensor& b,
                                    const SolveOptions& options = {}) {
  return Solver(a, options).solve(b);
}

}  // namespace isobit
