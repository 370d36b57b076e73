// The step `multiply_residues` on Hopper. Unlike a library's product, it reduces each sum to a byte
// before storing it, so `rebuild` has a quarter as much to read.
//
// Each cluster stays, and takes every so-manyth tile. A group loads its own rows, and half of the
// columns for both.
#include "plugins/common/residues.h"
#include "plugins/cuda/hopper.cuh"
#include "plugins/cuda/residue_tiles.hpp"

namespace isobit::cuda::hopper {
namespace {

constexpr int segment_steps = MOST_RESIDUE_TERMS / stage_terms;
// Tiles that run together lie in a band of so many rows of tiles, and so share more of the cache.
constexpr int band = 8;

struct Tile {
  int plane;  // Of the sums.
  int modulus;
  int batch;
  int row;
  int column;
  int first_step;
  int end_step;
};

__device__ Tile find_tile(const ResidueProduct& p, unsigned index) {
  const unsigned down = (p.rows.lines - 1) / (cluster_groups * tile_rows) + 1;
  const unsigned across = (p.columns.lines - 1) / tile_columns + 1;
  const int plane = index / (down * across);
  const unsigned within = index % (down * across);
  const unsigned top = within / (band * across) * band;
  const unsigned height = min(down - top, band);
  const unsigned in_band = within - top * across;
  const int moduli = static_cast<int>(p.moduli.count);
  const int first_step = plane / p.batches / moduli * segment_steps;
  return {
      plane,
      plane / p.batches % moduli,
      plane % p.batches,
      static_cast<int>((top + in_band % height) * cluster_groups + blockIdx.x % cluster_groups) *
          tile_rows,
      static_cast<int>(in_band / height) * tile_columns,
      first_step,
      min(first_step + segment_steps, p.steps)};
}

// Among the lines of all moduli and batches. A tile that overhangs its matrix reads those of the
// next, or zeros, into sums that are not stored.
__device__ int first_line(Side side, const Tile& tile) {
  return (tile.modulus * side.batches + (side.batches == 1 ? 0 : tile.batch)) * side.lines;
}

struct Ring {
  Barrier filled[stages];
  Barrier emptied[stages];
};

// `turn` counts the stages that have gone by.
__device__ uint32_t parity_of(uint32_t turn) { return turn / stages % 2; }

__device__ void load_tiles(const ResidueProduct& p, Ring& ring, uint32_t memory) {
  const int half = blockIdx.x % cluster_groups * (tile_columns / cluster_groups);
  uint32_t turn = 0;
  for (int index = blockIdx.x / cluster_groups; index < p.tiles;
       index += gridDim.x / cluster_groups) {
    const Tile tile = find_tile(p, index);
    const int row = first_line(p.rows, tile) + tile.row;
    const int run = (first_line(p.columns, tile) + tile.column + half) / column_run;
    for (int step = tile.first_step; step < tile.end_step; ++step, ++turn) {
      const uint32_t stage = memory + turn % stages * stage_bytes;
      Barrier& filled = ring.filled[turn % stages];
      ring.emptied[turn % stages].await(parity_of(turn) ^ 1);
      filled.arrive_expecting(stage_bytes);
      load_box(stage, p.row_map, step * stage_terms, row, filled);
      share_box(stage + (tile_rows + half) * stage_terms, p.column_map, step * stage_terms, run,
                filled);
    }
  }
}

// The order in which a run is loaded gives each thread 16 neighbouring columns of it.
__device__ void store_sums(const ResidueProduct& p, const Tile& tile, const int32_t (&sums)[128]) {
  const Modulus modulus = p.moduli.each[tile.modulus];
  const int row = tile.row + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
  uint8_t* const first = p.sums + (int64_t{tile.plane} * p.rows.lines + row) * p.columns.lines +
                         tile.column + threadIdx.x % 4 * 16;
  if (row >= p.rows.lines) return;
#pragma unroll
  for (int run = 0; run < tile_columns / column_run; ++run) {
    if (tile.column + run * column_run >= p.columns.lines) break;
#pragma unroll
    for (int lower = 0; lower < 2; ++lower) {
      uint32_t words[4];
#pragma unroll
      for (int word = 0; word < 4; ++word) {
        const int32_t* const own = sums + 32 * run + 8 * word + 2 * lower;
        const uint32_t four[4] = {least_residue(&modulus, own[0]), least_residue(&modulus, own[1]),
                                  least_residue(&modulus, own[4]), least_residue(&modulus, own[5])};
        words[word] = join_low_bytes(four);
      }
      *reinterpret_cast<uint4*>(first + int64_t{8} * lower * p.columns.lines + run * column_run) = {
          words[0], words[1], words[2], words[3]};
    }
  }
}

__device__ void multiply_tiles(const ResidueProduct& p, Ring& ring, uint32_t memory) {
  const auto release = [&](uint32_t turn) {
    if (threadIdx.x % 32 < cluster_groups) ring.emptied[turn % stages].arrive_in(threadIdx.x % 32);
  };
  // The shuffle tells the compiler that this is the same in the whole warp.
  const uint32_t own_rows = __shfl_sync(~0U, threadIdx.x / 128, 0) * 64 * stage_terms;
  uint32_t turn = 0;
  int32_t sums[128] = {};
  for (int index = blockIdx.x / cluster_groups; index < p.tiles;
       index += gridDim.x / cluster_groups) {
    const Tile tile = find_tile(p, index);
    for (int step = tile.first_step; step < tile.end_step; ++step, ++turn) {
      const uint32_t stage = memory + turn % stages * stage_bytes;
      const uint64_t rows = describe_lines(stage + own_rows);
      const uint64_t columns = describe_lines(stage + tile_rows * stage_terms);
      ring.filled[turn % stages].await(parity_of(turn));
      open_products();
#pragma unroll
      for (int term = 0; term < stage_terms; term += 32)
        start_product(sums, rows + term / 16, columns + term / 16,
                      step > tile.first_step || term > 0);
      close_products();
      await_earlier_products();
      if (step > tile.first_step) release(turn - 1);
    }
    await_all_products(sums);
    release(turn - 1);
    store_sums(p, tile, sums);
  }
}

}  // namespace

extern "C" __global__ __cluster_dims__(cluster_groups)
    __launch_bounds__(group_threads,
                      1) void multiply_residues(const __grid_constant__ ResidueProduct p) {
  extern __shared__ uint8_t unaligned[];
  __shared__ Ring ring;
  const uint32_t memory = (address_of(unaligned) + 1023) & ~1023U;
  if (threadIdx.x < stages) {
    ring.filled[threadIdx.x].start(1);
    ring.emptied[threadIdx.x].start(cluster_groups * multiplying_warps);
  }
  synchronize_cluster();
  cudaGridDependencySynchronize();
  if (threadIdx.x / 32 < multiplying_warps) {
    multiply_tiles(p, ring, memory);
  } else if (threadIdx.x % 32 == 0) {
    load_tiles(p, ring, memory);
  }
  // Neither group may leave while the other can still reach its barriers.
  __syncwarp();
  synchronize_cluster();
}

}  // namespace isobit::cuda::hopper
