// The later tiers of matmul and conv2d, for the outputs that are still open: offset sums where a
// tile has many, and then an exact sum for each that is left (docs/cpu-products.md).
#pragma once

#include "plugins/cpu/product_offset.hpp"

namespace isobit::cpu {

template <class Real>
class LaterTiers {
 public:
  // With several segments they share the terms among the threads, and no task may call them.
  LaterTiers(const Context& context, const plugin::Product& problem, Tiling tiling,
             int64_t segment_terms);

  [[nodiscard]] int64_t bytes() const { return static_cast<int64_t>(memory_.bytes()); }
  // Room for a tile's places, in that much memory.
  [[nodiscard]] Place* places(std::byte* memory) const { return array_at<Place>(memory, places_); }

  // Writes the outputs at the first `count` places, which are in row order.
  void settle(const OperandsOf<Real>& operands, const Tile& tile, int64_t count,
              std::byte* memory) const;

 private:
  [[nodiscard]] bool is_split() const { return segment_terms_ < problem_.terms; }
  template <class Work>
  void for_each_segment(Work work) const;
  std::span<Place> add_offset_sums(const OperandsOf<Real>& operands, const Tile& tile,
                                   std::span<Place> places, std::byte* memory) const;
  void add_exact_sums(const OperandsOf<Real>& operands, const Tile& tile,
                      std::span<const Place> places, std::byte* memory) const;

  const Context& context_;
  const plugin::Product& problem_;
  int64_t segment_terms_;
  int64_t segment_bytes_;
  plugin::Arena memory_;
  int64_t places_;
  int64_t work_;  // One segment's scratch, or what several add up to.
};

// Rounds a tile's estimates, and sends those that stay open through the later tiers.
class TileRounder {
 public:
  TileRounder(const Context& context, const plugin::Product& problem, Tiling tiling,
              int64_t segment_terms)
      : kernels_(*context.kernels.sum),
        out_dtype_(problem.out_dtype),
        tiers_(context, problem, {tiling.rows, std::min(tiling.columns, most_tile_columns)},
               segment_terms) {}

  [[nodiscard]] int64_t bytes() const { return tiers_.bytes(); }

  // estimates_of(row, columns) counts both from the tile's corner. The bias is added to its result.
  template <class Source>
  void round(const ProductOperands& operands, const Tile& tile, std::byte* memory,
             Source estimates_of) const {
    for (int64_t piece = 0; piece * most_tile_columns < tile.columns.count; ++piece) {
      const Range columns = piece_of(tile.columns.count, most_tile_columns, piece);
      const Tile part{tile.batch, tile.rows, {tile.columns.first + columns.first, columns.count}};
      int64_t open = 0;
      for (int64_t row = 0; row < tile.rows.count; ++row)
        open += round_row(operands, part, row, estimates_of(row, columns),
                          tiers_.places(memory) + open);
      if (open > 0) tiers_.settle(operands, part, open, memory);
    }
  }

 private:
  // Writes every output, and lists those that are not yet right.
  int64_t round_row(const ProductOperands& operands, const Tile& tile, int64_t row,
                    Estimates estimates, Place* places) const;

  const SumKernels& kernels_;
  Dtype out_dtype_;
  LaterTiers<float> tiers_;
};

}  // namespace isobit::cpu
