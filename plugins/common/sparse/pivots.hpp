// Explaining a pivot that failed.
#pragma once

#include <cstdint>
#include <vector>

#include "plugins/common/elementwise.hpp"
#include "plugins/common/sparse/problem.hpp"

namespace isobit::plugin {

struct Pivots {
  static constexpr uint32_t no_failure = UINT32_MAX;

  Recipe recipe;
  // For each row, its diagonal's place among the values: the input's for trsv, and otherwise the
  // factor's, where a pivot that fails is left as it is.
  std::vector<uint32_t> places;
  std::vector<bool> absent;

  // `target` is the lowest of the equations that failed, and `bits` are those at its pivot's place,
  // or 0 if it has none.
  [[nodiscard]] Error error(uint32_t target, uint64_t bits) const;
  // Throws that, unless `target` is no_failure, for values in the host's memory.
  void raise(uint32_t target, const std::byte* values) const;

  [[nodiscard]] size_t row_of(uint32_t target) const;
  [[nodiscard]] std::string explain(size_t row, uint64_t bits) const;
};

}  // namespace isobit::plugin
