// Every operation on a scalar here is a step of a recipe: none may be reordered or fused.
#include "host/solvers/methods.hpp"

#include <cmath>

namespace isobit::host {
namespace {

bool is_usable(double coefficient) { return std::isfinite(coefficient) && coefficient != 0; }

class ConjugateGradients final : public Method {
 public:
  ConjugateGradients(const Vectors& vectors, int64_t /*restart*/)
      : vectors_(vectors), p_(vectors.make()), q_(vectors.make()) {}

  Ending run(Cycle& cycle, const View& r, double /*norm*/, const View& d) override {
    vectors_.clear(d);
    std::optional<double> squares;
    for (double previous_rho = 0;;) {
      const View& z = cycle.precondition(r);
      const double rho = &z == &r && squares ? *squares : vectors_.dot(r, z);
      if (rho < 0) return Ending::indefinite;
      if (previous_rho == 0) {
        vectors_.copy(z, p_);
      } else {
        vectors_.fma(rho / previous_rho, p_, z, p_);
      }
      cycle.multiply(p_, q_);
      const double curvature = vectors_.dot(p_, q_);
      if (curvature < 0) return Ending::indefinite;
      const double alpha = vectors_.rounded(rho / curvature);
      if (!is_usable(alpha)) return Ending::breakdown;
      vectors_.fma(alpha, p_, d, d);
      vectors_.fma(-alpha, q_, r, r);
      squares = vectors_.dot(r, r);
      if (!cycle.count(std::sqrt(*squares))) return Ending::regular;
      previous_rho = rho;
    }
  }

 private:
  const Vectors& vectors_;
  View p_;
  View q_;
};

class StabilisedBiconjugateGradients final : public Method {
 public:
  StabilisedBiconjugateGradients(const Vectors& vectors, int64_t /*restart*/)
      : vectors_(vectors),
        shadow_(vectors.make()),
        p_(vectors.make()),
        v_(vectors.make()),
        t_(vectors.make()) {}

  Ending run(Cycle& cycle, const View& r, double norm, const View& d) override {
    vectors_.clear(d);
    vectors_.copy(r, shadow_);
    vectors_.copy(r, p_);
    for (double rho = vectors_.dot(shadow_, r);;) {
      const View& y = cycle.precondition(p_);
      cycle.multiply(y, v_);
      const double alpha = vectors_.rounded(rho / vectors_.dot(shadow_, v_));
      if (!is_usable(alpha)) return Ending::breakdown;
      vectors_.fma(alpha, y, d, d);
      vectors_.fma(-alpha, v_, r, r);
      const double halfway = std::sqrt(vectors_.dot(r, r));
      if (cycle.is_goal(halfway)) {
        cycle.count(halfway);
        return Ending::regular;
      }

      const View& z = cycle.precondition(r);
      cycle.multiply(z, t_);
      const double omega = vectors_.rounded(vectors_.dot(t_, r) / vectors_.dot(t_, t_));
      if (!is_usable(omega)) {
        cycle.count(halfway);
        return Ending::breakdown;
      }
      vectors_.fma(omega, z, d, d);
      vectors_.fma(-omega, t_, r, r);
      const double remaining = std::sqrt(vectors_.dot(r, r));
      if (!cycle.count(remaining)) return Ending::regular;

      const double previous_rho = std::exchange(rho, vectors_.dot(shadow_, r));
      // The roundings of r could account for all of such a rho, and steps taken from it diverge.
      if (!std::isfinite(rho) || std::abs(rho) <= vectors_.epsilon() * (norm * remaining)) {
        return Ending::astray;
      }
      vectors_.fma(-omega, v_, p_, p_);
      vectors_.fma((rho / previous_rho) * (alpha / omega), p_, r, p_);
    }
  }

 private:
  const Vectors& vectors_;
  View shadow_;
  View p_;
  View v_;
  View t_;
};

// GMRES's small problem: the y that minimises |g - H·y|, by one Givens rotation for each column.
class LeastSquares {
 public:
  explicit LeastSquares(size_t most_columns) {
    triangle_.reserve(start_of(most_columns));
    rotations_.reserve(most_columns);
    g_.reserve(most_columns + 1);
  }

  void start(double norm) {
    triangle_.clear();
    rotations_.clear();
    g_.assign(1, norm);
  }

  // `h` is the column down to its diagonal, and is overwritten. It is refused if it adds no more to
  // the earlier columns than its own rounding errors could.
  bool add_column(std::span<double> h, double below, double epsilon) {
    const size_t last = rotations_.size();
    double largest = below;
    for (const double entry : h) largest = std::max(largest, std::abs(entry));
    for (size_t row = 0; row < last; ++row) {
      const auto [cosine, sine] = rotations_[row];
      const double upper = h[row];
      h[row] = std::fma(cosine, upper, sine * h[row + 1]);
      h[row + 1] = std::fma(cosine, h[row + 1], -(sine * upper));
    }
    const double length = std::sqrt(std::fma(h[last], h[last], below * below));
    if (!std::isfinite(length) || length <= epsilon * largest) return false;
    const auto [cosine, sine] = rotations_.emplace_back(Rotation{h[last] / length, below / length});
    h[last] = length;
    triangle_.insert(triangle_.end(), h.begin(), h.end());
    g_.push_back(-(sine * g_[last]));
    g_[last] *= cosine;
    return true;
  }

  [[nodiscard]] double residual_norm() const { return std::abs(g_.back()); }

  // Gives y, once.
  std::span<const double> solve() {
    for (size_t column = rotations_.size(); column-- > 0;) {
      const double* entries = &triangle_[start_of(column)];
      g_[column] /= entries[column];
      for (size_t row = 0; row < column; ++row) {
        g_[row] = std::fma(-entries[row], g_[column], g_[row]);
      }
    }
    return std::span(g_).first(rotations_.size());
  }

 private:
  struct Rotation {
    double cosine;
    double sine;
  };

  static size_t start_of(size_t column) { return column * (column + 1) / 2; }

  std::vector<double> triangle_;  // By columns.
  std::vector<Rotation> rotations_;
  std::vector<double> g_;
};

class MinimalResiduals final : public Method {
 public:
  MinimalResiduals(const Vectors& vectors, int64_t restart)
      : vectors_(vectors), column_(restart), problem_(restart) {
    while (std::ssize(basis_) < restart) basis_.push_back(vectors.make());
  }

  Ending run(Cycle& cycle, const View& r, double norm, const View& d) override {
    const Ending ending = build_basis(cycle, r, vectors_.rounded(norm));
    const std::span<const double> y = problem_.solve();
    vectors_.clear(r);
    for (size_t index = 0; index < y.size(); ++index) vectors_.fma(y[index], basis_[index], r, r);
    vectors_.copy(cycle.precondition(r), d);
    return ending;
  }

 private:
  // Arnoldi's process with modified Gram-Schmidt. `w` starts as r, whose norm is `length`.
  Ending build_basis(Cycle& cycle, const View& w, double length) {
    problem_.start(length);
    for (size_t column = 0; column < basis_.size(); ++column) {
      vectors_.divide(w, length, basis_[column]);
      cycle.multiply(cycle.precondition(basis_[column]), w);
      const std::span<double> h = std::span(column_).first(column + 1);
      for (size_t row = 0; row <= column; ++row) {
        h[row] = vectors_.rounded(vectors_.dot(w, basis_[row]));
        vectors_.fma(-h[row], basis_[row], w, w);
      }
      length = vectors_.rounded(std::sqrt(vectors_.dot(w, w)));
      if (!problem_.add_column(h, length, vectors_.epsilon())) return Ending::breakdown;
      // A length of 0 leaves a norm of 0, so nothing is divided by it.
      if (!cycle.count(problem_.residual_norm())) break;
    }
    return Ending::regular;
  }

  const Vectors& vectors_;
  std::vector<View> basis_;
  std::vector<double> column_;
  LeastSquares problem_;
};

template <class Kind>
std::unique_ptr<Method> make(const Vectors& vectors, int64_t restart) {
  return std::make_unique<Kind>(vectors, restart);
}

}  // namespace

std::span<const MethodKind> method_kinds() {
  static constexpr MethodKind kinds[] = {{"cg", make<ConjugateGradients>},
                                         {"bicgstab", make<StabilisedBiconjugateGradients>},
                                         {"gmres", make<MinimalResiduals>}};
  return kinds;
}

}  // namespace isobit::host
