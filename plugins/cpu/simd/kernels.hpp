// The vector kernels. Each is compiled once for each instruction set, and works on dense runs.
#pragma once

#include <isobit/arithmetic/exact_sum.h>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "plugins/common/problems.hpp"
#include "plugins/cpu/simd/functions.hpp"
#include "plugins/cpu/simd/random.hpp"

namespace isobit::cpu {

// `b` is ignored by a map of one input, and `out` may be an input. With `stream`, the output
// bypasses the caches.
using MapKernel = void (*)(const std::byte* a, const std::byte* b, std::byte* out, int64_t count,
                           bool stream);

struct ElementwiseKernels {
  // NULL where no one kernel does it.
  MapKernel (*select)(Map map, Dtype dtype, Dtype out_dtype);
};

inline constexpr int64_t block_elements = 256;

struct BlockConstants {
  uint64_t keep;
  uint64_t flip;
};

// Maps exactly block_elements. An input that it does not use must still be readable, and `out` is
// none of them.
using BlockKernel = void (*)(const void* a, const void* b, const void* c, void* out,
                             BlockConstants constants);

struct BlockKernels {
  // For f64, f32 and the integers; and for ISOBIT_ODD_F32, an fma of f32 that rounds to odd.
  BlockKernel (*select_map)(Map map, Dtype dtype);
  BlockKernel (*select_hop)(Dtype from, Dtype to, bool saturate);
  // A copy that bypasses the caches.
  void (*stream)(const std::byte* source, std::byte* target, int64_t bytes);
};

// Rows of values, each dense.
template <class Real>
struct BlockOf {
  const Real* data;
  int64_t row_stride;
  int64_t rows;
  int64_t columns;
};
using Block = BlockOf<float>;

// Estimates side by side. Kernels touch them in whole vectors, so each array needs room up to a
// multiple of `widest_vector`.
struct Estimates {
  double* sums;
  double* errors;
};

inline constexpr int64_t widest_vector = 16;

class ExactSum {
 public:
  void add(double term) { isobit_exact_add(&pair_, &overflow_, term); }
  void merge(ExactSum other) {
    isobit_exact_flush(&pair_, &overflow_);
    isobit_exact_flush(&other.pair_, &other.overflow_);
    for (int digit = 0; digit < ISOBIT_LONG_DIGITS; ++digit) {
      overflow_.digits[digit] += other.overflow_.digits[digit];
    }
  }
  // Uses the sum up.
  uint32_t round(Dtype dtype, uint64_t divisor) {
    return isobit_exact_round(dtype, pair_, &overflow_, divisor);
  }

 private:
  isobit_exact_sum pair_ = isobit_exact_zero();
  isobit_long_sum overflow_{};
};

struct SumKernels {
  isobit_estimate (*estimate)(const float* terms, int64_t count);
  // Adds each column to its estimate, as isobit_estimate_add_tightly does.
  void (*add_columns)(const Block& block, Estimates estimates);
  // As isobit_decide. Gives the values rounded to `dtype` but held in f32, which needs the same
  // room as the estimates. Lists those that are not decided, and returns their number.
  int64_t (*decide)(Estimates estimates, int64_t count, Dtype dtype, uint64_t divisor,
                    float* rounded, int32_t* undecided);
  // Adds the terms a[i], or a[i] * b[i] unless b is NULL. They must be finite.
  void (*add_exactly)(const float* a, const float* b, int64_t count, ExactSum& sum);
};

struct ProductKernels;
struct ResidueKernels;
struct FourierKernels;
struct FoldKernels;
struct RowKernels;
struct SparseKernels;

struct Kernels {
  const ElementwiseKernels* elementwise;
  const BlockKernels* blocks;
  const RandomKernels* random;
  const SumKernels* sum;
  const ProductKernels* product;
  const FunctionKernels* functions;
  const FourierKernels* fourier;
  const FoldKernels* fold;
  const RowKernels* rows;
  const ResidueKernels* residues;
  const SparseKernels* sparse;
};

// Each takes one of Highway's targets, which must be compiled in.
const ElementwiseKernels* elementwise_kernels(int64_t target);
const BlockKernels* block_kernels(int64_t target);
const SumKernels* sum_kernels(int64_t target);

}  // namespace isobit::cpu
