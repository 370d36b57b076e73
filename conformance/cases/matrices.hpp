// Sparse matrices while their inputs are made.
#pragma once

#include "conformance/cases/fill.hpp"
#include "conformance/cases/sparse_inputs.hpp"

namespace isobit::conformance {

struct Triplet {
  int64_t row;
  int64_t column;
  double value = 0;
};

struct Matrix {
  // Puts the entries in the order of CSR, and keeps one for each place.
  void sort();

  int64_t rows = 0;
  int64_t columns = 0;
  std::vector<Triplet> entries{};
  std::vector<double> vector{};  // x or b, if the matrix comes with one.
};

// Values of one format, held as f64.
struct Draw {
  // Of either sign, with an exponent from `least` to `most`.
  double in_binades(int least, int most) {
    const int exponent = between(least, most);
    const double significand = static_cast<double>(random.next() >> 11 | uint64_t{1} << 52);
    return either_sign(format.decode(format.encode(std::ldexp(significand, exponent - 52))));
  }
  double ordinary() { return in_binades(-2, 1); }
  double either_sign(double value) { return random.one_in(2) ? -value : value; }
  int between(int least, int most) { return static_cast<int>(random.between(least, most)); }

  FloatFormat format;
  Random& random;
};

// Sorted, with values of zero.
Matrix make_pattern(Sparsity sparsity, int64_t size, Random& random);

// Sorted, with values, and with a vector. For trsv it is lower triangular. No pivot fails.
Matrix make_hard_sums(std::string_view op, const SparseSpec& spec, Random& placing, Draw& draw);

}  // namespace isobit::conformance
