#include "tools/bench/matrices.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "conformance/cases/fill.hpp"

namespace isobit::bench {
namespace {

using conformance::Random;

// A place on or below the diagonal. Places sort by row, and then by column.
using Place = uint64_t;

Place place_at(int64_t row, int64_t column) { return row << 32 | column; }
int32_t row_of(Place place) { return static_cast<int32_t>(place >> 32); }
int32_t column_of(Place place) { return static_cast<int32_t>(place & UINT32_MAX); }

// Mirrors the sorted places. A row gets its own before any that a later row mirrors into it, so its
// columns rise.
template <class Value>
Matrix symmetric(int32_t rows, const std::vector<Place>& places, Value value_at) {
  std::vector<int32_t> offsets(rows + 1);
  for (const Place place : places) {
    ++offsets[row_of(place) + 1];
    if (row_of(place) != column_of(place)) ++offsets[column_of(place) + 1];
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  Matrix matrix{offsets, std::vector<int32_t>(offsets.back()), std::vector<double>(offsets.back())};
  const auto append = [&](int32_t row, int32_t column, double value) {
    const int32_t at = offsets[row]++;
    matrix.columns[at] = column;
    matrix.values[at] = value;
  };
  for (const Place place : places) {
    const int32_t i = row_of(place);
    const int32_t j = column_of(place);
    const double value = value_at(i, j, matrix.offsets[i + 1] - matrix.offsets[i]);
    append(i, j, value);
    if (i != j) append(j, i, value);
  }
  return matrix;
}

}  // namespace

Matrix poisson_matrix() {
  std::vector<Place> places;
  places.reserve(4 * poisson_rows);
  for (int32_t row = 0; row < poisson_rows; ++row) {
    for (const int32_t step : {poisson_side * poisson_side, poisson_side, 1}) {
      if (row / step % poisson_side != 0) places.push_back(place_at(row, row - step));
    }
    places.push_back(place_at(row, row));
  }
  return symmetric(poisson_rows, places,
                   [](int32_t row, int32_t column, int32_t) { return row == column ? 6.0 : -1.0; });
}

Matrix skewed_matrix() {
  Random random(0, "skewed");
  std::vector<int32_t> ranked(skewed_rows);
  std::iota(ranked.begin(), ranked.end(), 0);
  // std::shuffle differs between libraries.
  for (int32_t at = 1; at < skewed_rows; ++at) std::swap(ranked[at], ranked[random.between(0, at)]);
  std::vector<Place> places;
  for (int32_t rank = 0; rank < skewed_rows; ++rank) {
    const int64_t row = ranked[rank];
    places.push_back(place_at(row, row));
    for (int64_t left = 100'000 / (rank + 3) + random.between(1, 4); left > 0; --left) {
      const int64_t other = random.between(0, skewed_rows - 1);
      places.push_back(place_at(std::max(row, other), std::min(row, other)));
    }
  }
  std::sort(places.begin(), places.end());
  places.erase(std::unique(places.begin(), places.end()), places.end());
  return symmetric(skewed_rows, places, [&](int32_t row, int32_t column, int32_t length) {
    const uint64_t bits = random.next();
    const double size = static_cast<double>(bits >> 12 | uint64_t{1} << 52) * 0x1p-53;  // [1/2, 1)
    if (row == column) return 2 * size * length;
    return (bits & 1) != 0 ? size : -size;
  });
}

Matrix lower_triangle(const Matrix& matrix) {
  Matrix lower{.offsets = {0}};
  const size_t rows = matrix.offsets.size() - 1;
  lower.columns.reserve((matrix.columns.size() + rows) / 2);
  lower.values.reserve(lower.columns.capacity());
  for (int32_t row = 0; row < static_cast<int32_t>(rows); ++row) {
    for (int32_t at = matrix.offsets[row]; at < matrix.offsets[row + 1]; ++at) {
      if (matrix.columns[at] > row) break;
      lower.columns.push_back(matrix.columns[at]);
      lower.values.push_back(matrix.values[at]);
    }
    lower.offsets.push_back(static_cast<int32_t>(lower.columns.size()));
  }
  return lower;
}

// The magnitudes lie in [1, 5/4), and the signs alternate as on a chessboard, so a row's terms have
// one sign and sum to between 8 and 16. That is a tie if it is 4 modulo 8 in units of 2^-52. Each
// row settles this with its neighbour in the next plane, which no earlier row reads.
std::vector<double> tying_vector(const Matrix& poisson) {
  constexpr int32_t plane = poisson_side * poisson_side;
  Random random(0, "ties");
  std::vector<uint64_t> units(poisson_rows);
  for (uint64_t& unit : units) unit = (random.next() >> 17 << 3) | uint64_t{1} << 52;
  for (int32_t row = 0; row < plane; ++row) units[row] += random.between(0, 7);
  std::vector<double> x(poisson_rows);
  for (int32_t row = 0; row < poisson_rows; ++row) {
    uint64_t sum = 0;
    for (int32_t at = poisson.offsets[row]; at < poisson.offsets[row + 1]; ++at)
      sum += static_cast<uint64_t>(std::abs(poisson.values[at])) * units[poisson.columns[at]];
    if (row + plane < poisson_rows) units[row + plane] += (4 - sum) % 8;
    const bool is_black = (row / plane + row / poisson_side + row) % 2 != 0;
    x[row] = static_cast<double>(units[row]) * (is_black ? -0x1p-52 : 0x1p-52);
  }
  return x;
}

}  // namespace isobit::bench
