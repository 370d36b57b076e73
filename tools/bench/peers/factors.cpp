// ILU(0) and IC(0) as plain loops in f64 on one thread: row by row (IKJ), with a map from each
// column to its position in the current row.
#include <algorithm>
#include <cmath>

#include "tools/bench/peers/sparse.hpp"

namespace isobit::bench {
namespace {

// Positions in the matrix's arrays.
struct Range {
  int32_t first;
  int32_t end;
};

// Visits the two positions of each column that a part of the current row shares with a part of an
// earlier row. `positions` is never cleared, since those of earlier rows lie before `own`.
template <class Visit>
void for_shared_columns(const int32_t* columns, const int32_t* positions, Range own, Range other,
                        Visit visit) {
  // Walking a long row for each short one that meets it would take quadratic time.
  if ((other.end - other.first) / 16 > own.end - own.first) {
    for (int32_t at = own.first; at < own.end; ++at) {
      const int32_t* found =
          std::lower_bound(columns + other.first, columns + other.end, columns[at]);
      other.first = static_cast<int32_t>(found - columns);
      if (other.first < other.end && *found == columns[at]) visit(at, other.first);
    }
    return;
  }
  for (int32_t at = other.first; at < other.end; ++at) {
    const int32_t position = positions[columns[at]];
    if (position >= own.first) visit(position, at);
  }
}

ISOBIT_WITH_FMA void ilu0(const SparseArrays& arrays, const int32_t* diagonals,
                          int32_t* positions) {
  const int32_t* offsets = arrays.offsets();
  const int32_t* columns = arrays.columns();
  const auto* a = arrays.values<double>();
  auto* lu = arrays.output<double>();
  for (int32_t row = 0; row < arrays.rows(); ++row) {
    const int32_t end = offsets[row + 1];
    for (int32_t at = offsets[row]; at < end; ++at) {
      lu[at] = a[at];
      positions[columns[at]] = at;
    }
    for (int32_t at = offsets[row]; at < diagonals[row]; ++at) {
      const int32_t pivot = diagonals[columns[at]];
      const double factor = lu[at] /= lu[pivot];
      for_shared_columns(columns, positions, {at + 1, end}, {pivot + 1, offsets[columns[at] + 1]},
                         [&](int32_t own, int32_t other) { lu[own] -= factor * lu[other]; });
    }
  }
}

ISOBIT_WITH_FMA void ic0(const SparseArrays& arrays, int32_t* positions) {
  const int32_t* offsets = arrays.offsets();
  const int32_t* columns = arrays.columns();
  const auto* a = arrays.values<double>();
  auto* l = arrays.output<double>();
  for (int32_t row = 0; row < arrays.rows(); ++row) {
    const int32_t first = offsets[row];
    const int32_t diagonal = offsets[row + 1] - 1;
    double square = a[diagonal];
    for (int32_t at = first; at < diagonal; ++at) {
      const int32_t pivot = offsets[columns[at] + 1] - 1;
      double rest = a[at];
      for_shared_columns(columns, positions, {first, at}, {offsets[columns[at]], pivot},
                         [&](int32_t own, int32_t other) { rest -= l[own] * l[other]; });
      l[at] = rest / l[pivot];
      square -= l[at] * l[at];
      positions[columns[at]] = at;
    }
    l[diagonal] = std::sqrt(square);
  }
}

}  // namespace

Contender factor_peer(const Workload& work) {
  std::vector<int32_t> diagonals;
  for (int32_t row = 0; row + 1 < std::ssize(work.offsets); ++row) {
    const auto from = work.columns.begin();
    diagonals.push_back(static_cast<int32_t>(
        std::find(from + work.offsets[row], from + work.offsets[row + 1], row) - from));
  }
  const auto indices = std::as_bytes(std::span(diagonals));
  return SparseArrays(work).peer(
      "plain loop", 1,
      [is_lu = work.op == "ilu0", diagonals = allocate(indices.size(), indices),
       map = allocate(indices.size(), indices)](const SparseArrays& arrays) {
        auto* positions = reinterpret_cast<int32_t*>(map.get());
        std::fill_n(positions, arrays.rows(), -1);
        if (!is_lu) return ic0(arrays, positions);
        ilu0(arrays, reinterpret_cast<const int32_t*>(diagonals.get()), positions);
      });
}

}  // namespace isobit::bench
