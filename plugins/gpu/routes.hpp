// The ways to compute a product, and the choice among them. None changes a bit.
#pragma once

#include "plugins/gpu/planners.hpp"

namespace isobit::gpu {

enum class Route : uint8_t {
  wide,      // Packed panels, multiplied in f64, or for f64 in offset sums.
  tiles,     // The same in one kernel, straight from the inputs.
  residues,  // Packed panels, multiplied as i8.
  direct,    // Each output by itself, as a reduction.
};

// One that fits the workspace, as `direct` always does. A fast product gets that or `wide`.
Route choose_route(const Sums& sums, const Limits& limits, bool fast);

// Among how many groups the route `tiles` shares the terms of a tile.
int64_t tile_segments(const Sums& sums, const Limits& limits);

int64_t moduli_for(const Sums& sums);

// Whether the kernels that keep offsets in 32 bits can take the operands.
bool has_short_offsets(const Sums& sums);
bool suits_tiles(const Sums& sums, const Limits& limits);
// Of those that suit tiles, whether `ring_tiles` takes them.
bool suits_ring(const Sums& sums, const Limits& limits);

struct Extent {
  int64_t batches;
  int64_t rows;
  int64_t columns;
};

// For `wide` or `residues`. Nothing if only thin panels would fit the workspace, or too many.
std::optional<Extent> panel_size(const Sums& sums, const Limits& limits, Route route);
int64_t panel_count(const Sums& sums, Extent size);
// For a route that has a panel_size.
Plan plan_panels(const Sums& sums, Plan start, const Limits& limits, Route route, bool fast);

int64_t tile_count(const Panel& panel, int64_t side);
Step tiles_step(const TileParameters& parameters, const Limits& limits);
Step redo_step(ProductParameters parameters, const Limits& limits);
Step finish_step(const ProductParameters& parameters, const Limits& limits);

// With no more rows or columns than this, reading the other operand that often beats packing it.
inline constexpr int64_t thin = 4;

inline int64_t batches_of(const Sums& sums) { return sums.outputs / sums.rows / sums.columns; }

}  // namespace isobit::gpu
