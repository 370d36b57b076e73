// The sparse matrices that the benchmarks run on. All are symmetric and positive definite.
#pragma once

#include <cstdint>
#include <vector>

namespace isobit::bench {

inline constexpr int32_t poisson_side = 100;
inline constexpr int32_t poisson_rows = poisson_side * poisson_side * poisson_side;
inline constexpr int32_t skewed_rows = 500'000;

struct Matrix {
  std::vector<int32_t> offsets;
  std::vector<int32_t> columns;
  std::vector<double> values;
};

// The 7-point stencil on a cube: 6 on the diagonal, and -1 for each neighbour.
Matrix poisson_matrix();
// The rows' lengths follow Zipf's law, in a random order. The diagonal dominates.
Matrix skewed_matrix();
// With the diagonal.
Matrix lower_triangle(const Matrix& matrix);

// An x with which each row of the Poisson matrix, but for the last plane's, sums to a tie in f64.
std::vector<double> tying_vector(const Matrix& poisson);

}  // namespace isobit::bench
