// The seeded patterns of the sparse cases.
#include <numeric>

#include "conformance/cases/matrices.hpp"

namespace isobit::conformance {
namespace {

Matrix diagonal(int64_t rows, int64_t columns) {
  Matrix matrix{rows, columns};
  for (int64_t row = 0; row < std::min(rows, columns); ++row) matrix.entries.push_back({row, row});
  return matrix;
}

void link(Matrix& matrix, int64_t i, int64_t j) {
  matrix.entries.push_back({i, j});
  matrix.entries.push_back({j, i});
}

Matrix grid(int64_t side, int axes) {
  int64_t rows = 1;
  for (int axis = 0; axis < axes; ++axis) rows *= side;
  Matrix matrix = diagonal(rows, rows);
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t stride = 1; stride < rows; stride *= side) {
      if (row / stride % side > 0) link(matrix, row, row - stride);
    }
  }
  return matrix;
}

Matrix scattered(int64_t rows, int64_t columns, Random& random) {
  Matrix matrix = diagonal(rows, columns);
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t left = random.between(0, 12); left > 0; --left) {
      // Near the diagonal, rows and columns meet often enough to give a factor's sums some terms.
      const int64_t column =
          random.one_in(3) ? random.between(0, columns - 1) : row + random.between(-9, 9);
      if (column >= 0 && column < columns) matrix.entries.push_back({row, column});
    }
  }
  return matrix;
}

Matrix banded(int64_t rows, int64_t below, int64_t above) {
  Matrix matrix{rows, rows};
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t last = std::min(row + above, rows - 1);
    for (int64_t column = std::max<int64_t>(row - below, 0); column <= last; ++column)
      matrix.entries.push_back({row, column});
  }
  return matrix;
}

Matrix arrow(int64_t rows, int64_t full) {
  Matrix matrix = diagonal(rows, rows);
  for (int64_t row = 0; row < rows; ++row) link(matrix, row, full);
  return matrix;
}

Matrix skewed(int64_t rows, Random& random) {
  Matrix matrix = arrow(rows, rows - 1 - rows / 100);
  for (int64_t rank = 2; rank * rank <= rows; ++rank) {
    const int64_t row = random.between(0, rows - 1);
    for (int64_t left = rows / (rank * rank); left > 0; --left)
      link(matrix, row, random.between(0, rows - 1));
  }
  return matrix;
}

// Each row is linked to `links` rows of the level before, or to fewer if they fall together.
Matrix levels(const std::vector<int64_t>& widths, int links, Random& random) {
  const int64_t rows = std::reduce(widths.begin(), widths.end());
  Matrix matrix = diagonal(rows, rows);
  int64_t earlier = 0;
  int64_t first = 0;
  for (const int64_t width : widths) {
    for (int64_t row = first; row < first + width && first > 0; ++row) {
      for (int count = 0; count < links; ++count)
        link(matrix, row, random.between(earlier, first - 1));
    }
    earlier = std::exchange(first, first + width);
  }
  return matrix;
}

Matrix with_empty_rows(Matrix matrix) {
  std::erase_if(matrix.entries, [rows = matrix.rows](const Triplet& entry) {
    const bool in_run = entry.row > rows / 3 && entry.row < 2 * rows / 3;
    return in_run || entry.row % 5 == 0 || entry.row == rows - 1;
  });
  return matrix;
}

Matrix unsorted(Sparsity sparsity, int64_t size, Random& random) {
  switch (sparsity) {
    case Sparsity::grid_2d: return grid(size, 2);
    case Sparsity::grid_3d: return grid(size, 3);
    case Sparsity::scattered: return scattered(size, size, random);
    case Sparsity::banded: return banded(size, 6, 4);
    case Sparsity::dense: return banded(size, size, size);
    case Sparsity::diagonal: return diagonal(size, size);
    case Sparsity::arrow_first: return arrow(size, 0);
    case Sparsity::arrow_last: return arrow(size, size - 1);
    case Sparsity::skewed: return skewed(size, random);
    case Sparsity::chain: return banded(size, 1, 1);
    case Sparsity::wide_levels: return levels({size, size}, 2, random);
    case Sparsity::mixed_levels:
      return levels({1, 2, size, 3, 1, 1, 40, size + 1, size / 2, 1, 7, size / 8, 2}, 2, random);
    case Sparsity::empty_rows: return with_empty_rows(scattered(size, size, random));
    case Sparsity::no_entries: return {size, size};
    case Sparsity::flat: return scattered(size, 3 * size, random);
    case Sparsity::tall: return scattered(size, size / 3 + 1, random);
    default: throw Error(ISOBIT_INTERNAL, "hard sums make their own pattern");
  }
}

}  // namespace

void Matrix::sort() {
  // By counting, as a comparison sort of them all would take most of a large case's time.
  std::vector<int64_t> ends(rows + 1);
  for (const Triplet& entry : entries) ++ends[entry.row + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<Triplet> sorted(entries.size());
  for (const Triplet& entry : entries) sorted[ends[entry.row]++] = entry;
  for (int64_t row = 0; row < rows; ++row) {
    std::ranges::sort(sorted.begin() + (row == 0 ? 0 : ends[row - 1]), sorted.begin() + ends[row],
                      {}, &Triplet::column);
  }
  const auto same_place = [](const Triplet& a, const Triplet& b) {
    return a.row == b.row && a.column == b.column;
  };
  sorted.erase(std::unique(sorted.begin(), sorted.end(), same_place), sorted.end());
  entries = std::move(sorted);
}

Matrix make_pattern(Sparsity sparsity, int64_t size, Random& random) {
  Matrix matrix = unsorted(sparsity, size, random);
  matrix.sort();
  return matrix;
}

}  // namespace isobit::conformance
