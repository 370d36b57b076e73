#include "plugins/common/sparse/recurrence.hpp"

namespace isobit::plugin {
namespace {

uint32_t size_of(const auto& list) { return static_cast<uint32_t>(list.size()); }
uint32_t length_of(KeyRange range) { return range.end - range.begin; }

KeyRange range_of(KeptRun run) {
  return {static_cast<uint32_t>(run.begin), static_cast<uint32_t>(run.end)};
}

// Appends some of each row's entries to the keys again, column by column, with their rows as keys.
// Returns each column's range.
std::vector<KeyRange> append_transposed(Recurrence& recurrence, std::span<const KeyRange> rows,
                                        std::span<const uint32_t> columns) {
  std::vector<KeyRange> ranges(rows.size());
  for (const KeyRange row : rows) {
    for (uint32_t at = row.begin; at < row.end; ++at) ++ranges[columns[at]].end;
  }
  const uint32_t direct = size_of(recurrence.keys);
  uint32_t end = direct;
  for (KeyRange& range : ranges) {
    const uint32_t count = range.end;
    range = {end, end};
    end += count;
  }
  std::vector<uint32_t> keys(end - direct);
  recurrence.places.resize(keys.size());
  for (uint32_t row = 0; row < rows.size(); ++row) {
    for (uint32_t at = rows[row].begin; at < rows[row].end; ++at) {
      const uint32_t slot = ranges[columns[at]].end++ - direct;
      keys[slot] = row;
      recurrence.places[slot] = at;
    }
  }
  recurrence.keys.insert(recurrence.keys.end(), keys.begin(), keys.end());
  return ranges;
}

void analyse_solve(const Sparse& problem, Recurrence& recurrence) {
  const Pattern& pattern = problem.pattern;
  Pivots& pivots = recurrence.pivots;
  std::vector<KeyRange> terms;
  for (int64_t row = 0; row < pattern.rows(); ++row) {
    const KeyRange diagonal = range_of(pattern.kept({.diagonal = 1}, row));
    pivots.places.push_back(diagonal.begin);
    pivots.absent.push_back(length_of(diagonal) == 0);
    terms.push_back(problem.lower
                        ? KeyRange{static_cast<uint32_t>(pattern.offsets[row]), diagonal.begin}
                        : KeyRange{diagonal.end, static_cast<uint32_t>(pattern.offsets[row + 1])});
  }
  std::vector<uint32_t> columns(pattern.columns.begin(), pattern.columns.end());
  if (problem.transpose) {
    terms = append_transposed(recurrence, terms, columns);
  } else {
    recurrence.keys = std::move(columns);
    pivots.recipe.direct_keys = pattern.entries();
  }
  recurrence.equations.reserve(terms.size());
  for (uint32_t step = 0; step < terms.size(); ++step) {
    const uint32_t row = problem.lower != problem.transpose ? step : size_of(terms) - 1 - step;
    const uint32_t pivot = pivots.absent[row] ? PIVOT_ABSENT : pivots.places[row];
    recurrence.equations.push_back({row, problem.unit_diagonal ? PIVOT_NONE : pivot, terms[row]});
    recurrence.rows.push_back({row, step + 1, terms[row]});
  }
}

// Cuts both ranges down to the stretch from the first key that they share to the last, and leaves
// the shorter one first.
void trim(const std::vector<uint32_t>& keys, KeyRange& walked, KeyRange& searched) {
  if (length_of(walked) > length_of(searched)) std::swap(walked, searched);
  if (!find_shared_key(keys.data(), &walked, 1, &searched)) {
    walked = searched = {};
    return;
  }
  KeyRange rest = walked;
  KeyRange searched_rest = searched;
  do {
    walked.end = ++rest.begin;
    searched.end = ++searched_rest.begin;
  } while (find_shared_key(keys.data(), &rest, 1, &searched_rest));
  if (length_of(walked) > length_of(searched)) std::swap(walked, searched);
}

// Makes the factor's columns the keys. Returns each row's entries.
std::vector<KeyRange> lay_out_factor(const Sparse& problem, Recurrence& recurrence) {
  const Pattern& pattern = problem.pattern;
  std::vector<uint32_t>& keys = recurrence.keys;
  keys.reserve(static_cast<size_t>(problem.extracts.front().entries));
  std::vector<KeyRange> rows;
  for (int64_t row = 0; row < pattern.rows(); ++row) {
    const KeptRun run = pattern.kept(problem.extracts.front().portion, row);
    const uint32_t begin = size_of(keys);
    keys.insert(keys.end(), pattern.columns.begin() + run.begin, pattern.columns.begin() + run.end);
    const auto diagonal = std::lower_bound(keys.begin() + begin, keys.end(), row);
    recurrence.pivots.places.push_back(static_cast<uint32_t>(diagonal - keys.begin()));
    recurrence.pivots.absent.push_back(run.gap >= 0 && recurrence.recipe().shift == 0);
    if (run.gap >= 0) keys.insert(diagonal, static_cast<uint32_t>(row));
    rows.push_back({begin, size_of(keys)});
  }
  recurrence.pivots.recipe.direct_keys = std::ssize(keys);
  return rows;
}

void analyse_factor(const Sparse& problem, Recurrence& recurrence) {
  const std::vector<KeyRange> rows = lay_out_factor(problem, recurrence);
  const std::vector<uint32_t>& diagonals = recurrence.pivots.places;
  // What entry (i, j) multiplies row i of L with: row j of L, or column j of U as far as row i.
  std::vector<KeyRange> partners = rows;
  const bool is_lu = recurrence.recipe().kind == RECURRENCE_LU;
  for (size_t row = 0; row < rows.size(); ++row) {
    partners[row] = is_lu ? KeyRange{diagonals[row] + 1, rows[row].end}
                          : KeyRange{rows[row].begin, diagonals[row]};
  }
  if (is_lu) {
    partners = append_transposed(recurrence, partners, recurrence.keys);
    for (KeyRange& column : partners) column.end = column.begin;
  }
  for (uint32_t row = 0; row < rows.size(); ++row) {
    const uint32_t own_pivot = recurrence.pivots.absent[row] ? PIVOT_ABSENT : PIVOT_ITSELF;
    for (uint32_t at = rows[row].begin; at < rows[row].end; ++at) {
      const uint32_t column = recurrence.keys[at];
      KeyRange walked{rows[row].begin, std::min(at, diagonals[row])};
      KeyRange searched = partners[column];
      trim(recurrence.keys, walked, searched);
      if (column > row) ++partners[column].end;
      if (column > row && length_of(walked) == 0) continue;
      const uint32_t pivot = column < row    ? diagonals[column]
                             : column == row ? own_pivot
                                             : PIVOT_NONE;
      recurrence.equations.push_back({at, pivot, walked});
      recurrence.searched.push_back(searched);
    }
    recurrence.rows.push_back(
        {row, size_of(recurrence.equations), {rows[row].begin, diagonals[row]}});
  }
}

}  // namespace

Recurrence analyse(const Sparse& problem) {
  problem.pattern.check_short_indices();
  Recurrence recurrence{.pivots = {*problem.recipe}};
  recurrence.rows.reserve(static_cast<size_t>(problem.pattern.rows()));
  (recurrence.is_factor() ? analyse_factor : analyse_solve)(problem, recurrence);
  return recurrence;
}

}  // namespace isobit::plugin
