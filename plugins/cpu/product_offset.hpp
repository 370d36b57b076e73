// The offset sums of docs/sums.md, for a tile with many open outputs. The lines stay as they are,
// and each offset is scaled instead (docs/cpu-products.md).
#pragma once

#include <isobit/arithmetic/pair_sum.h>

#include <limits>
#include <span>

#include "plugins/cpu/product_blocks.hpp"

namespace isobit::cpu {

// An output's place in its tile.
struct Place {
  uint16_t column;
  uint16_t row;
};

template <class Real>
class OffsetSums {
 public:
  static int64_t bytes_for(Tiling tiling) {
    return sizeof(Scratch) + size_for(tiling.rows, tiling.columns) * (2 * sizeof(double) + 1);
  }

  OffsetSums(const ProductKernels& kernels, const OperandsOf<Real>& operands, const Tile& tile,
             Range terms, std::span<const Place> places, std::byte* memory)
      : scratch_(*array_at<Scratch>(memory, 0)),
        stride_(sums_stride_for(tile.columns.count)),
        size_(size_for(tile.rows.count, tile.columns.count)),
        high_(array_at<double>(memory, sizeof(Scratch))),
        low_(high_ + size_),
        error_(static_cast<double>(terms.count) * 0x1p-96) {
    BlockScratch<Real>& blocks = scratch_.blocks;
    blocks.for_each_block(kernels, operands, tile, terms, [](auto&&...) {});
    scratch_.rows.fill({});
    scratch_.columns.fill({});
    for (int64_t at = 0; at < tile.rows.count; ++at) scratch_.rows[at] = scale_of(blocks.rows, at);
    for (int64_t at = 0; at < tile.columns.count; ++at)
      scratch_.columns[at] = scale_of(blocks.columns, at);

    auto* const wanted = reinterpret_cast<bool*>(low_ + size_);
    std::fill_n(wanted, size_, false);
    for (const auto [column, row] : places)
      wanted[(row & -kernels.offset_rows) * stride_ + (column & -kernels.tile_columns)] = true;
    std::fill_n(low_, size_, 0);
    for (int64_t row = 0; row < size_ / stride_; ++row) {
      for (int64_t column = 0; column < round_up(tile.columns.count, widest_vector); ++column)
        high_[row * stride_ + column] =
            offset * scratch_.rows[row].power * scratch_.columns[column].power;
    }
    blocks.packed_rows.fill(0);
    blocks.for_each_block(
        kernels, operands, tile, terms, [&](const PackedBlock& block, int64_t row, auto&&...) {
          const int64_t at = row * stride_;
          kernels.multiply_offset(block, {high_ + at, low_ + at, wanted + at, stride_});
        });
  }

  // For one of the places. The high part is NaN only if the sum is.
  [[nodiscard]] isobit_pair_sum at(Place place) const {
    const Scale row = scratch_.rows[place.row];
    const Scale column = scratch_.columns[place.column];
    const double power = row.power * column.power;
    if (std::isnan(power)) return {power, 0, 0};
    if (power == 0) return {0, 0, std::numeric_limits<double>::infinity()};
    const int64_t at = place.row * stride_ + place.column;
    const bool is_exact = row.span * column.span < 0x1p96 || row.span == 0 || column.span == 0;
    return {high_[at] - offset * power, low_[at], is_exact ? 0 : error_ * power};
  }

 private:
  static constexpr double offset = 24;

  struct Scale {
    double power;  // NaN for a line with a NaN, and 0 for one that is out of range.
    double span;
  };

  struct Scratch {
    BlockScratch<Real> blocks;
    std::array<Scale, most_tile_rows> rows;
    std::array<Scale, most_tile_columns> columns;
  };

  static int64_t size_for(int64_t rows, int64_t columns) {
    constexpr int64_t most_offset_rows = 4;
    return round_up(rows, most_offset_rows) * sums_stride_for(columns);
  }

  template <class Measured>
  static Scale scale_of(const Measured& lines, int64_t at) {
    const auto [norm, span] = lines.line(at);
    if (std::isnan(norm)) return {norm, span};
    if (lines.is_zero(at)) return {1, 0};
    return {norm > 0x1p-400 && norm < 0x1p400 ? Measured::binade_of(norm) : 0, span};
  }

  Scratch& scratch_;
  int64_t stride_;
  int64_t size_;
  double* high_;
  double* low_;
  double error_;
};

}  // namespace isobit::cpu
