// The first tier of a product of short floats: sums in f64, with bounds on their errors. An
// estimator lives in one task's scratch memory, and gives the estimates of one tile.
#pragma once

#include "plugins/cpu/product_blocks.hpp"

namespace isobit::cpu {

// The norm bound of docs/sums.md. The terms are added in blocks, each from zero: a term then passes
// through block_terms + blocks additions, not through all of them, and far fewer outputs stay open.
class PackedEstimator {
 public:
  static constexpr Tiling largest_tile{most_tile_rows, most_tile_columns};

  static int64_t bytes_for(Tiling tiling) {
    return sizeof(Scratch) + tiling.rows * sums_stride_for(tiling.columns) * sizeof(double);
  }

  PackedEstimator(const ProductKernels& kernels, const plugin::Product&,
                  const ProductOperands& operands, const Tile& tile, Range terms, std::byte* memory)
      : kernels_(kernels),
        scratch_(*array_at<Scratch>(memory, 0)),
        sums_(array_at<double>(memory, sizeof(Scratch))),
        stride_(sums_stride_for(tile.columns.count)),
        weight_(terms.count > block_terms
                    ? static_cast<double>(block_terms + divide_up(terms.count, block_terms))
                    : static_cast<double>(terms.count) / 2) {
    if (terms.count == 0) std::fill_n(sums_, tile.rows.count * stride_, 0);
    scratch_.blocks.for_each_block(
        kernels, operands, tile, terms,
        [&](const PackedBlock& block, int64_t row, bool is_first, const Block& upcoming) {
          kernels.multiply(block, sums_ + row * stride_, stride_, is_first, upcoming);
        });
    for (int64_t column = 0; column < round_up(tile.columns.count, widest_vector); ++column) {
      const isobit_line line = scratch_.blocks.columns.line(column);
      scratch_.norms[column] = line.norm;
      scratch_.spans[column] = line.span;
    }
  }

  // Valid until the next call.
  Estimates operator()(int64_t row, Range columns) const {
    const Estimates estimates{sums_ + row * stride_ + columns.first, scratch_.errors.data()};
    kernels_.bound(estimates, columns.count, scratch_.blocks.rows.line(row),
                   scratch_.norms.data() + columns.first, scratch_.spans.data() + columns.first,
                   weight_);
    return estimates;
  }

 private:
  struct Scratch {
    BlockScratch<float> blocks;
    alignas(64) std::array<double, most_tile_columns> norms;
    std::array<double, most_tile_columns> spans;
    std::array<double, most_tile_columns> errors;
  };

  const ProductKernels& kernels_;
  Scratch& scratch_;
  double* sums_;
  int64_t stride_;
  double weight_;
};

// So few rows do not repay packing b. This reads it once, in the order in which it lies, and keeps
// the running bound of docs/sums.md.
class ThinEstimator {
 public:
  static constexpr Tiling largest_tile{4, 4096};

  static bool runs_along_terms(const plugin::Product& problem) {
    return !problem.window && problem.terms >= 32 && plugin::is_dense(problem.b.rows);
  }

  static int64_t bytes_for(Tiling) { return sizeof(Scratch); }

  ThinEstimator(const ProductKernels& kernels, const plugin::Product& problem,
                const ProductOperands& operands, const Tile& tile, Range all, std::byte* memory)
      : scratch_(*array_at<Scratch>(memory, 0)) {
    for (int64_t row = 0; row < tile.rows.count; ++row) {
      std::fill_n(scratch_.sums[row].begin(), round_up(tile.columns.count, widest_vector), 0);
      std::fill_n(scratch_.errors[row].begin(), round_up(tile.columns.count, widest_vector), 0);
    }
    for (int64_t done = 0; done < all.count; done += staged_terms) {
      const Range terms{all.first + done, std::min(staged_terms, all.count - done)};
      const Block a = operands.read_a(tile.rows, terms, scratch_.a.data());
      if (runs_along_terms(problem)) {
        add_along(kernels, problem, operands, a, terms, tile.columns);
      } else {
        add_across(kernels, operands, a, terms, tile.columns);
      }
    }
  }

  Estimates operator()(int64_t row, Range columns) const {
    return {scratch_.sums[row].data() + columns.first, scratch_.errors[row].data() + columns.first};
  }

 private:
  static constexpr int64_t staged_terms = 4096;
  static constexpr int64_t staged_columns = 4;

  struct Scratch {
    alignas(64) std::array<std::array<double, largest_tile.columns>, largest_tile.rows> sums;
    std::array<std::array<double, largest_tile.columns>, largest_tile.rows> errors;
    std::array<float, largest_tile.rows * staged_terms> a;
    std::array<float, staged_columns * staged_terms> b;
  };

  void add_along(const ProductKernels& kernels, const plugin::Product& problem,
                 const ProductOperands& operands, const Block& a, Range terms, Range columns) {
    for (int64_t piece = 0; piece * staged_columns < columns.count; ++piece) {
      const Range some = piece_of(columns.count, staged_columns, piece);
      const Block lines =
          operands.b().read_block(problem.b.columns, {columns.first + some.first, some.count},
                                  problem.b.rows, terms, scratch_.b.data());
      for (int64_t row = 0; row < a.rows; ++row)
        kernels.add_dots(a.data + row * a.row_stride, lines, (*this)(row, some));
    }
  }

  void add_across(const ProductKernels& kernels, const ProductOperands& operands, const Block& a,
                  Range terms, Range columns) {
    // What is staged of b stays in the first cache.
    const int64_t band = std::max<int64_t>(staged_terms / columns.count / 4, 1) * 4;
    for (int64_t done = 0; done < terms.count; done += band) {
      const Block b = operands.read_b({terms.first + done, std::min(band, terms.count - done)},
                                      columns, scratch_.b.data());
      for (int64_t row = 0; row < a.rows; ++row)
        kernels.add_scaled_rows(a.data + row * a.row_stride + done, b, (*this)(row, {}));
    }
  }

  Scratch& scratch_;
};

}  // namespace isobit::cpu
