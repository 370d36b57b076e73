// The sums of the sparse ops, for one instruction set.
#pragma once

#include <isobit/arithmetic/pair_sum.h>

#include <cstddef>
#include <span>

#include "plugins/common/sparse/equation.h"

namespace isobit::cpu {

struct SparseProduct {
  isobit_dtype dtype;
  isobit_dtype index_dtype;
  const std::byte* offsets;
  const std::byte* columns;
  const std::byte* values;
  const std::byte* x;
  std::byte* y;
};

// A recurrence's tables and tensors. For a factor, the last three are one.
struct Unknowns {
  Recipe recipe;
  const Equation* equations;
  const KeyRange* searched;
  const uint32_t* keys;
  const uint32_t* places;
  const std::byte* values;
  const std::byte* given;
  std::byte* found;
};

struct SparseKernels {
  void (*multiply_rows)(const SparseProduct& product, int64_t first, int64_t end);
  // For a row that several tasks share: the sum of some entries, and the end of it all.
  isobit_pair_sum (*sum_entries)(const SparseProduct& product, int64_t first, int64_t end);
  void (*finish_row)(const SparseProduct& product, int64_t row, isobit_pair_sum sum);
  // Solves runs of equations in order, for some of the right sides. Returns the lowest target whose
  // pivot fails, or UINT32_MAX.
  uint32_t (*solve)(const Unknowns& unknowns, std::span<const KeyRange> runs, int64_t first_side,
                    int64_t end_side);
};

const SparseKernels* sparse_kernels(int64_t target);

}  // namespace isobit::cpu
