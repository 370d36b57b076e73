// The outer loop of docs/solvers.md, which all methods share. It runs cycles on the scaled
// residual, and alone decides how a run ends.
#pragma once

#include <isobit/solve.h>

#include "host/solvers/methods.hpp"

namespace isobit::host {

// The application's options, checked and with their defaults filled in.
struct SolverSettings {
  const MethodKind* method;
  const PreconditionerKind* preconditioner;
  double tolerance;
  int64_t max_iterations;
  int64_t restart;
  PivotRule pivots;
  uint32_t threads;
  isobit_solve_progress progress;
  void* context;
};

struct Verdict {
  uint32_t outcome;
  int64_t iterations;
  double residual;
};

// It runs in the default floating-point environment. All of its views are in C order.
class Iteration final : private Cycle {
 public:
  // The matrix has rows. `update` must follow.
  Iteration(const Csr& matrix, const SolverSettings& settings);
  Iteration(const Iteration&) = delete;
  Iteration& operator=(const Iteration&) = delete;

  void update(const View& values);
  Verdict solve(const View& b, const View& x);

 private:
  // A vector's 2-norm is scale·norm, which may itself be out of range.
  struct Size {
    double scale;
    double norm;
  };

  void multiply(const View& x, const View& output) const override;
  [[nodiscard]] const View& precondition(const View& r) const override;
  [[nodiscard]] bool is_goal(double norm) const override { return norm <= goal_norm_; }
  bool count(double norm) override;

  // Divides `vector` into r_ by a power of two, unless it is zero or not finite.
  [[nodiscard]] Size normalise(const View& vector) const;
  Verdict iterate(const View& b, Size size_of_b, const View& x);

  Csr matrix_;
  SolverSettings settings_;
  Vectors vectors_;
  Step multiply_;
  std::unique_ptr<Preconditioner> preconditioner_;
  std::unique_ptr<Method> method_;
  View r_;
  View d_;
  View best_;

  int64_t iterations_ = 0;
  bool stopped_ = false;
  // Of the present cycle.
  double goal_norm_ = 0;
  double residual_per_norm_ = 0;
  bool met_goal_ = false;
};

}  // namespace isobit::host
