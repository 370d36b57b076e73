// The kernels of matmul and conv2d in f64, for one instruction set. `Real` is float or double.
#pragma once

#include <isobit/arithmetic/full_sum.h>

#include <type_traits>

#include "plugins/cpu/simd/kernels.hpp"

namespace isobit::cpu {

template <class Real>
using BitsOf = std::conditional_t<std::is_same_v<Real, float>, uint32_t, uint64_t>;

// What packing gathers about rows or columns, for isobit_line_of.
template <class Real>
struct LineTotals {
  double* squares;
  // The bits, less one, of a value that is no coarser than any element's grain; all ones for none.
  BitsOf<Real>* grains;
};

// The most terms that `multiply` adds in one call, and the stride of the packed rows.
inline constexpr int64_t block_terms = 256;
inline constexpr int64_t packed_row_stride = block_terms + 8;

template <class Real>
struct Packers {
  // Widens at most tile_rows rows, and brings what lies `ahead` of them into the cache.
  void (*rows)(const BlockOf<Real>& a, int64_t ahead, double* packed, LineTotals<Real> totals);
  // Widens b into panels of tile_columns, which have room for `terms` rows. The last one is filled
  // up with any values.
  void (*columns)(const BlockOf<Real>& b, int64_t terms, double* packed, LineTotals<Real> totals);
};

// At most tile_rows rows of a, and the panels of b.
struct PackedBlock {
  const double* packed_rows;
  const double* panels;
  int64_t rows;
  int64_t columns;
  int64_t terms;
};

// Rows of offset sums, in patches of offset_rows by tile_columns.
struct OffsetRows {
  double* high;
  double* low;
  const bool* wanted;  // At the first place of each patch.
  int64_t stride;
};

struct ProductKernels {
  int64_t tile_rows;  // Of the tile that `multiply` keeps in registers.
  int64_t tile_columns;
  int64_t offset_rows;  // Divides tile_rows.
  bool fuses;           // Otherwise multiply_offset is right only on products that are exact.
  Packers<float> singles;
  Packers<double> doubles;
  // Of whole rows of panels.
  void (*widen)(const float* kept, int64_t count, double* panels);
  // Sets, or adds to, the rows of sums. Meanwhile it brings `upcoming` into the cache.
  void (*multiply)(const PackedBlock& block, double* sums, int64_t sums_stride, bool first,
                   const Block& upcoming);
  // Fills in the errors of one row, as isobit_estimate_dot does.
  void (*bound)(Estimates estimates, int64_t count, isobit_line row, const double* norms,
                const double* spans, double weight);
  // Adds to the patches that are wanted. It reads packed rows up to a multiple of offset_rows.
  void (*multiply_offset)(const PackedBlock& block, const OffsetRows& sums);
  // Each adds to the estimates with the running bound: the first factors . row i to estimate i, and
  // the second factors . column i.
  void (*add_dots)(const float* factors, const Block& lines, Estimates estimates);
  void (*add_scaled_rows)(const float* factors, const Block& b, Estimates estimates);
  // Adds the terms a[i] * b[i]. It needs `fuses`.
  void (*add_doubles_exactly)(const double* a, const double* b, int64_t count,
                              isobit_full_sum& sum);

  template <class Real>
  [[nodiscard]] const Packers<Real>& pack() const {
    if constexpr (std::is_same_v<Real, float>) {
      return singles;
    } else {
      return doubles;
    }
  }
};

const ProductKernels* product_kernels(int64_t target);

}  // namespace isobit::cpu
