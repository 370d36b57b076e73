// The sparse ops as the three kinds of problem that our backends solve.
#pragma once

#include <isobit/plugin.hpp>
#include <optional>
#include <span>
#include <vector>

#include "plugins/common/sparse/equation.h"
#include "plugins/common/sparse/portion.h"

namespace isobit::plugin {

// Like the request's, it is valid during `prepare` only.
struct Pattern {
  std::span<const int64_t> offsets;
  std::span<const int64_t> columns;

  [[nodiscard]] int64_t rows() const { return std::ssize(offsets) - 1; }
  [[nodiscard]] int64_t entries() const { return std::ssize(columns); }
  [[nodiscard]] int64_t length(int64_t row) const { return offsets[row + 1] - offsets[row]; }
  [[nodiscard]] KeptRun kept(Portion portion, int64_t row) const;
  // Throws unless tables of 32 bits can index it.
  void check_short_indices() const;
};

// A matrix that is made from the input. The nth goes to the outputs from 3n on.
struct Extract {
  Portion portion;
  int64_t entries;
  bool is_whole;  // Its pattern is the input's.
};

// With neither extracts nor a recipe it is a product. A factor is an extract, and then a recipe
// that works on it in place.
struct Sparse {
  static constexpr int offsets_input = 0;
  static constexpr int columns_input = 1;
  static constexpr int values_input = 2;
  static constexpr int vector_input = 3;

  Dtype dtype;
  Dtype index_dtype;
  Pattern pattern;
  std::vector<Extract> extracts;
  std::optional<Recipe> recipe;
  bool lower = true;
  bool unit_diagonal = false;
  bool transpose = false;

  [[nodiscard]] bool is_product() const { return extracts.empty() && !recipe; }
};

// Nothing if the op is of another kind.
std::optional<Sparse> read_sparse(const Request& request);

}  // namespace isobit::plugin
