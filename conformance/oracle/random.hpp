// The recipes of docs/random.md, step by step in MPFR.
#pragma once

#include <array>

#include "conformance/oracle/exact.hpp"

namespace isobit::conformance {

// In f32 or f64. Its values are held in doubles.
class NormalRecipe {
 public:
  explicit NormalRecipe(Dtype dtype);

  // `bits` has 64 bits for f32, and 128 for f64.
  std::array<double, 2> pair(const mpz_class& bits);

 private:
  using Operation = int (*)(mpfr_ptr, mpfr_srcptr, double, mpfr_rnd_t);

  double step(Operation operation, double a, double b);
  double rounded(mpfr_ptr value);
  double horner(const std::vector<double>& coefficients, double x);
  double radius(const mpz_class& k);

  int precision_;
  int radius_bits_;
  int angle_bits_;
  Real result_;
  Real exact_{256};
  double log_four_;
  std::vector<double> radius_series_;
  std::vector<double> cosine_series_;
  std::vector<double> sine_series_;
};

Answer answer_random(const Call& call);

}  // namespace isobit::conformance
