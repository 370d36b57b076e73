#include "host/solvers/iteration.hpp"

#include <cmath>

#include "host/float_environment.hpp"

namespace isobit::host {
namespace {

// A run ends after so many cycles without a new lowest residual, besides those that went astray.
constexpr int most_stalls = 5;

bool is_not_finite(double value) { return !std::isfinite(value); }

double largest_entry(const Place& place, const Csr& matrix) {
  if (element_count(matrix.values.layout) == 0) return 0;
  const double maximum = read_scalar(place.run("amax", {matrix.values}));
  const double minimum = read_scalar(place.run("amin", {matrix.values}));
  if (std::isfinite(maximum) && std::isfinite(minimum)) {
    return std::max(std::abs(maximum), std::abs(minimum));
  }
  const auto [entry, value] = find_first(matrix.values, is_not_finite);
  const std::shared_ptr<const Pattern> pattern = matrix.pattern();
  const std::span<const int64_t> offsets = pattern->offsets();
  invalid("the matrix holds {} in row {}, column {}, counted from 0; its values must be finite",
          value, std::ranges::upper_bound(offsets, entry) - offsets.begin() - 1,
          pattern->columns()[entry]);
}

}  // namespace

Iteration::Iteration(const Csr& matrix, const SolverSettings& settings)
    : matrix_(matrix),
      settings_(settings),
      vectors_({matrix.values.buffer->device, settings.threads}, matrix.values.layout.dtype,
               matrix.column_count),
      multiply_(vectors_.place(), "spmv",
                {matrix.offsets, matrix.columns, matrix.values, vectors_.shape(), vectors_.shape()},
                4),
      preconditioner_(settings.preconditioner->make(vectors_, matrix, settings.pivots)),
      // No cycle can be longer than the limit, so that saves memory and changes nothing else.
      method_(settings.method->make(
          vectors_, std::min({settings.restart, vectors_.length(), settings.max_iterations}))),
      r_(vectors_.make()),
      d_(vectors_.make()),
      best_(vectors_.make()) {}

void Iteration::update(const View& values) {
  matrix_.values = values;
  preconditioner_->factor(matrix_, largest_entry(vectors_.place(), matrix_));
}

Verdict Iteration::solve(const View& b, const View& x) {
  const Size size = normalise(b);
  if (!std::isfinite(size.norm)) {
    const auto [index, value] = find_first(b, is_not_finite);
    invalid("b holds {} at index {}; its values must be finite", value, index);
  }
  vectors_.clear(x);
  if (size.norm == 0) return {ISOBIT_SOLVE_CONVERGED, 0, 0};
  iterations_ = 0;
  stopped_ = false;
  return iterate(b, size, x);
}

Verdict Iteration::iterate(const View& b, Size size_of_b, const View& x) {
  const double epsilon = vectors_.epsilon();
  // What the roundings of A·x and of the norms can hide; the proof is in docs/solvers.md.
  const double margin =
      std::fma(vectors_.least_subnormal() / size_of_b.scale,
               std::sqrt(static_cast<double>(vectors_.length())) / size_of_b.norm, epsilon);
  Size size = size_of_b;
  double residual = 1;
  double lowest = 1;
  double goal = settings_.tolerance;
  int stalls = 0;
  Ending ending = Ending::regular;
  vectors_.clear(best_);
  const auto give_up = [&](uint32_t outcome) {
    vectors_.copy(best_, x);
    return Verdict{outcome, iterations_, lowest};
  };

  for (;;) {
    if (std::fma(residual, 1 + 8 * epsilon, margin) <= settings_.tolerance) {
      return {ISOBIT_SOLVE_CONVERGED, iterations_, residual};
    }
    if (stopped_ || iterations_ == settings_.max_iterations) {
      const uint32_t outcome = stopped_ ? ISOBIT_SOLVE_STOPPED : ISOBIT_SOLVE_LIMIT;
      // An early iterate can be nearer to the solution than 0 is, and yet have a larger residual.
      return lowest < 1 ? give_up(outcome) : Verdict{outcome, iterations_, residual};
    }
    if (ending == Ending::indefinite) return give_up(ISOBIT_SOLVE_INDEFINITE);
    if (residual == 0 || stalls == most_stalls) {
      return give_up(ending == Ending::breakdown ? ISOBIT_SOLVE_BREAKDOWN : ISOBIT_SOLVE_STAGNATED);
    }

    goal_norm_ = size.norm * std::max(goal / residual, epsilon);
    residual_per_norm_ = residual / size.norm;
    const int64_t before = iterations_;
    ending = method_->run(*this, r_, size.norm, d_);
    if (iterations_ == before) {
      return give_up(ending == Ending::indefinite ? ISOBIT_SOLVE_INDEFINITE
                                                  : ISOBIT_SOLVE_BREAKDOWN);
    }
    // Another cycle after one that met its goal means that the method's own norm was too low.
    if (met_goal_) goal /= 2;

    vectors_.fma(size.scale, d_, x, x);
    multiply(x, r_);
    vectors_.fma(-1, r_, b, r_);
    size = normalise(r_);
    residual = (size.norm / size_of_b.norm) * (size.scale / size_of_b.scale);
    // An element of x that no entry multiplies does not show in the residual.
    if (!std::isfinite(residual) || !std::isfinite(vectors_.largest(x))) {
      return give_up(ISOBIT_SOLVE_OVERFLOW);
    }
    if (residual < lowest) {
      lowest = residual;
      stalls = 0;
      vectors_.copy(x, best_);
    } else if (ending != Ending::astray) {
      ++stalls;
    }
  }
}

Iteration::Size Iteration::normalise(const View& vector) const {
  const double largest = vectors_.largest(vector);
  if (largest == 0 || !std::isfinite(largest)) return {largest, largest};
  const double scale = power_below(largest);
  vectors_.divide(vector, scale, r_);
  return {scale, std::sqrt(vectors_.dot(r_, r_))};
}

void Iteration::multiply(const View& x, const View& output) const {
  multiply_({matrix_.offsets, matrix_.columns, matrix_.values, x, output});
}

const View& Iteration::precondition(const View& r) const { return preconditioner_->apply(r); }

bool Iteration::count(double norm) {
  ++iterations_;
  met_goal_ = is_goal(norm);
  if (settings_.progress != nullptr) {
    // It undoes any change that the application makes.
    const DefaultFloatEnvironment environment;
    stopped_ = settings_.progress(settings_.context, iterations_, norm * residual_per_norm_) != 0;
  }
  return !met_goal_ && !stopped_ && iterations_ < settings_.max_iterations;
}

}  // namespace isobit::host
