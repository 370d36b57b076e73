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

Route choose_route(const Sums& sums, const Limits& limits);

int64_t moduli_for(const Sums& sums);

// Whether the kernels that keep offsets in 32 bits can take the operands.
bool has_short_offsets(const Sums& sums);
bool suits_tiles(const Sums& sums, const Limits& limits);

// Nothing if even a thin panel would not fit the workspace.
std::optional<Plan> plan_panels(const Sums& sums, Plan start, const Limits& limits, Route route,
                                bool fast);

int64_t tile_count(const Panel& panel, int64_t side);
Step tiles_step(const TileParameters& parameters);
Step redo_step(const ProductParameters& parameters, const Limits& limits);
Step finish_step(const ProductParameters& parameters, const Limits& limits);

// With no more rows or columns than this, reading the other operand that often beats packing it.
inline constexpr int64_t thin = 4;

inline int64_t batches_of(const Sums& sums) { return sums.outputs / sums.rows / sums.columns; }

}  // namespace isobit::gpu
