// Walking through a tile's terms in packed blocks, as the estimate and the offset sums both do.
#pragma once

#include <array>
#include <bit>
#include <cmath>

#include "plugins/cpu/product_kept.hpp"

namespace isobit::cpu {

// A packed block of b fills half of a 1 MiB second cache. Tall tiles repay packing it.
inline constexpr int64_t most_tile_columns = 256;
inline constexpr int64_t most_tile_rows = 1032;

// For a tile's sums. Off a multiple of 4 KiB, so that the rows of a register tile fall into
// different sets of the cache.
inline int64_t sums_stride_for(int64_t columns) { return round_up(columns, widest_vector) + 8; }

template <class Real, int64_t count>
struct Lines {
  std::array<double, count> squares;
  std::array<BitsOf<Real>, count> grains;

  void clear(int64_t used) {
    std::fill_n(squares.begin(), used, 0);
    std::fill_n(grains.begin(), used, ~BitsOf<Real>{0});
  }
  LineTotals<Real> from(int64_t first) { return {squares.data() + first, grains.data() + first}; }
  [[nodiscard]] bool is_zero(int64_t at) const { return grains[at] + 1 == 0; }
  [[nodiscard]] isobit_line line(int64_t at) const {
    const double norm = std::sqrt(squares[at]);
    const double least = std::bit_cast<Real>(grains[at] + 1);
    return {norm, is_zero(at) ? norm : norm / binade_of(least)};
  }

  // The greatest power of two up to x, or 0 for a subnormal.
  static double binade_of(double x) {
    return isobit_wide_of_bits(isobit_bits_of_wide(x) & isobit_infinity(ISOBIT_F64));
  }
};

template <class Real>
struct BlockScratch {
  static constexpr int64_t most_packed_rows = 12;

  alignas(64) std::array<double, block_terms * most_tile_columns> panels;
  alignas(64) std::array<double, most_packed_rows * packed_row_stride> packed_rows;
  alignas(64) std::array<Real, block_terms * most_tile_columns> staging;
  Lines<Real, most_tile_rows> rows;
  Lines<Real, most_tile_columns> columns;

  // Measures the lines, and calls use(block, row, is_first_block, upcoming rows of a).
  template <class Use>
  void for_each_block(const ProductKernels& kernels, const OperandsOf<Real>& operands,
                      const Tile& tile, Range all, Use use) {
    // A narrow tile's products leave no time to fetch the next rows, but it soon takes the next
    // terms.
    const int64_t ahead = tile.columns.count <= 64 && tile.rows.count <= 128 ? block_terms : 0;
    rows.clear(tile.rows.count);
    columns.clear(round_up(tile.columns.count, widest_vector));
    for (int64_t done = 0; done < all.count; done += block_terms) {
      const Range terms{all.first + done, std::min(block_terms, all.count - done)};
      pack_columns(kernels, operands, terms, tile.columns);
      for (int64_t row = 0; row < tile.rows.count; row += kernels.tile_rows) {
        const int64_t left = tile.rows.count - row;
        const int64_t count = std::min(kernels.tile_rows, left);
        const BlockOf<Real> a =
            operands.read_a({tile.rows.first + row, count}, terms, staging.data());
        kernels.pack<Real>().rows(a, ahead, packed_rows.data(), rows.from(row));
        BlockOf<Real> upcoming{};
        if (a.data != staging.data() && left > count) {
          upcoming = {a.data + count * a.row_stride, a.row_stride, std::min(count, left - count),
                      a.columns};
        }
        use(PackedBlock{packed_rows.data(), panels.data(), count, tile.columns.count, terms.count},
            row, done == 0, upcoming);
      }
    }
  }

  void pack_columns(const ProductKernels& kernels, const OperandsOf<Real>& operands, Range terms,
                    Range wanted) {
    if constexpr (std::is_same_v<Real, float>) {
      if (const KeptColumns* kept = operands.kept_b()) {
        if (terms.first == 0) kept->copy_totals(wanted, columns.from(0));
        return kept->widen(terms, wanted, panels.data());
      }
    }
    // Patches are packed while they are in the first cache.
    const int64_t band = operands.has_patches() ? 16 : block_terms;
    for (int64_t first = 0; first < terms.count; first += band) {
      const Range some{terms.first + first, std::min(band, terms.count - first)};
      kernels.pack<Real>().columns(operands.read_b(some, wanted, staging.data()), terms.count,
                                   panels.data() + first * kernels.tile_columns, columns.from(0));
    }
  }
};

}  // namespace isobit::cpu
