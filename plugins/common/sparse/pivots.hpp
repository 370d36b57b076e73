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

  // `target` is the lowest of the equations that failed. read(binding, bytes) copies from the
  // device.
  template <class Read>
  void raise(uint32_t target, const isobit_arguments& arguments, Read read) const {
    if (target == no_failure) return;
    const size_t row = row_of(target);
    const int64_t bytes = element_bytes(static_cast<Dtype>(recipe.dtype));
    uint64_t bits = 0;
    if (!absent[row]) {
      const Slot value{recipe.kind == RECURRENCE_SOLVE ? Sparse::values_input : Slot::output_at(2),
                       places[row] * bytes};
      read(value.bind(arguments), std::as_writable_bytes(std::span(&bits, 1)).first(bytes));
    }
    throw Error(ISOBIT_NUMERICAL, explain(row, bits));
  }

  [[nodiscard]] size_t row_of(uint32_t target) const;
  [[nodiscard]] std::string explain(size_t row, uint64_t bits) const;
};

}  // namespace isobit::plugin
