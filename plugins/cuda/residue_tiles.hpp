// What residue_product.cu and the code that launches it agree on.
#pragma once

#include <cuda.h>

#include "plugins/common/moduli.h"

namespace isobit::cuda::hopper {

// A group's tile of sums. The two groups of a cluster have one above the other.
inline constexpr int tile_rows = 128;
inline constexpr int tile_columns = 256;
inline constexpr int cluster_groups = 2;

inline constexpr int stage_terms = 128;
inline constexpr int stages = 4;
inline constexpr int stage_bytes = (tile_rows + tile_columns) * stage_terms;
// With room to align the stages.
inline constexpr int shared_bytes = stages * stage_bytes + 1024;

// Eight warps multiply, and one loads.
inline constexpr int multiplying_warps = 8;
inline constexpr int group_threads = 32 * (multiplying_warps + 1);

// The columns are loaded in runs of so many, each in an order of its own.
inline constexpr int column_run = 64;

struct Side {
  int32_t lines;  // Padded, to whole runs.
  int32_t batches;
};

struct ResidueProduct {
  CUtensorMap row_map;
  CUtensorMap column_map;
  uint8_t* sums;
  Side rows;
  Side columns;
  int32_t batches;
  int32_t steps;  // Of stage_terms each.
  int32_t tiles;  // Of clusters, in all planes.
  Moduli moduli;
};

}  // namespace isobit::cuda::hopper
