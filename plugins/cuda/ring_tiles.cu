// plugins/gpu/kernels/tiles.cl for f32 on Hopper, where that is held back by shared memory. Here
// the terms stay f32 until they are in a register, and each of four warps has 32 by 32 outputs. The
// next stages are on their way into a ring while one is multiplied.
#include "plugins/cuda/ring_loads.cuh"

#ifndef BLOCK
#define BLOCK 128
#endif

namespace isobit::cuda::ring {
namespace {

constexpr int stages = 4;
constexpr int block_terms = BLOCK;
// A tile with more open outputs leaves them to the next kernel.
constexpr int most_redone = 4;

struct Memory {
  uint8_t ring[stages][2][side_bytes];
  double2 totals[TILE * TILE / 2];
  Tap taps[table_taps];
  isobit_line lines[2 * TILE];
  isobit_pair_sum pairs[RING_THREADS / 32];
  int open_count;
  int open_outputs[most_redone];
};
static_assert(sizeof(Memory) <= RING_BYTES);

// Of two neighbouring outputs, in an order that keeps threads from meeting in a bank.
__device__ double2& total_at(Memory& memory, int row, int column) {
  return memory.totals[row * (TILE / 2) + (column / 2 ^ (column >> 4 & 1) ^ (row >> 1 & 2))];
}

__device__ void read_four(uint32_t address, float (&four)[4]) {
  asm volatile("ld.shared.v4.f32 {%0, %1, %2, %3}, [%4];"
               : "=f"(four[0]), "=f"(four[1]), "=f"(four[2]), "=f"(four[3])
               : "r"(address)
               : "memory");
}

// A thread reads four terms of four rows and of four columns. It sums those rows, with eight
// columns. Each warp measures its rows or its columns.
class Multiplier {
 public:
  __device__ void add_stage(uint32_t stage) {
    float rows[4][4];     // By line and term.
    float columns[4][4];  // By term and line.
    EACH_OF(4, at) {
      read_four(moved<false>(stage + slot_of<false>(row(), term()), at, 0), rows[at]);
      read_four(moved<true>(stage + side_bytes + slot_of<true>(column(), term()), 0, at),
                columns[at]);
    }
    if (measures_rows()) {
      multiply<true>(rows, columns);
    } else {
      multiply<false>(rows, columns);
    }
  }

  __device__ void end_block(Memory& memory, bool is_first) {
    EACH_OF(16, at) {
      const int own = at % 4 * 2;
      double2& total =
          total_at(memory, row() + at / 4, warp() % 2 * 32 + threadIdx.x % 4 * 8 + own);
      double* const sums = sums_[at / 4] + own;
      const double2 before = is_first ? double2{0, 0} : total;
      total = {before.x + sums[0], before.y + sums[1]};
      sums[0] = sums[1] = 0;
    }
  }

  __device__ void hand_in(Memory& memory) const {
    double squares = 0;
    uint32_t grain = NO_GRAIN;
    EACH_OF(4, at) {
      double sum = squares_[at];
      uint32_t finest = grains_[at];
      EACH_OF(2, round) {
        sum += __shfl_xor_sync(~0U, sum, 1 << round);
        finest = finer_grain(finest, __shfl_xor_sync(~0U, finest, 1 << round));
      }
      if (at != threadIdx.x % 4) continue;
      squares = sum;
      grain = finest;
    }
    memory.lines[(measures_rows() ? row() : TILE + column()) + threadIdx.x % 4] =
        line_of_grain(squares, grain);
  }

 private:
  __device__ static int warp() { return threadIdx.x / 32; }
  __device__ static int row() { return warp() / 2 * 32 + threadIdx.x % 32 / 4 * 4; }
  __device__ static int column() { return warp() % 2 * 32 + threadIdx.x % 32 / 4 * 4; }
  __device__ static int term() { return threadIdx.x % 4 * 4; }
  __device__ static bool measures_rows() { return warp() / 2 == warp() % 2; }

  template <bool MeasuresRows>
  __device__ void multiply(const float (&rows)[4][4], const float (&columns)[4][4]) {
    EACH_OF(4, step) {
      double a[4];
      double b[4];
      EACH_OF(4, at) {
        a[at] = rows[at][step];
        b[at] = columns[step][at];
        const double measured = MeasuresRows ? a[at] : b[at];
        squares_[at] = fma(measured, measured, squares_[at]);
        grains_[at] =
            finer_grain(grains_[at], grain_of(MeasuresRows ? rows[at][step] : columns[step][at]));
      }
      EACH_OF(8, at) {
        const int upper = at / 4 * 2;
        const int left = at % 4;
        asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
            "{%0, %1, %2, %3};"
            : "+d"(sums_[upper][left]), "+d"(sums_[upper][left + 4]), "+d"(sums_[upper + 1][left]),
              "+d"(sums_[upper + 1][left + 4])
            : "d"(a[upper]), "d"(a[upper + 1]), "d"(b[left]));
      }
    }
  }

  double sums_[4][8] = {};
  double squares_[4] = {};
  uint32_t grains_[4] = {NO_GRAIN, NO_GRAIN, NO_GRAIN, NO_GRAIN};
};

template <class ColumnLoader>
__device__ void sum_tile(const Sums& sums, Memory& memory, MatrixLoader<false> rows,
                         ColumnLoader columns, int terms) {
  const auto stage_of = [&](uint32_t first) {
    return hopper::address_of(memory.ring) + first / stage_terms % stages * 2 * side_bytes;
  };
  const auto load = [&](int first) {
    const uint32_t stage = stage_of(first);
    if (first < terms) {
      rows.load(sums, stage, terms - first);
      columns.load(sums, stage + side_bytes, terms - first);
    }
    asm volatile("cp.async.commit_group;" : : : "memory");
  };
  constexpr int lead = (stages - 1) * stage_terms;
  ISOBIT_ROLLED for (int first = 0; first < lead; first += stage_terms) load(first);
  Multiplier multiplier;
  ISOBIT_ROLLED for (int first = 0; first < terms;) {
    asm volatile("cp.async.wait_group %0;" : : "n"(stages - 2) : "memory");
    __syncthreads();
    load(first + lead);
    multiplier.add_stage(stage_of(first));
    first += stage_terms;
    if ((first & (block_terms - 1)) == 0 || first >= terms)
      multiplier.end_block(memory, first <= block_terms);
  }
  multiplier.hand_in(memory);
  if (threadIdx.x == 0) memory.open_count = 0;
  __syncthreads();
}

// In a pair sum, by the whole group. Its first thread returns whether that settled the output.
__device__ bool redo_output(const ProductParameters& p, const Launch& launch, Place place,
                            Memory& memory) {
  const Sums& sums = p.sums;
  const Line row = find_line(&sums, &sums.a, launch.a, place.batch, place.row);
  const Line column = find_line(&sums, &sums.b, launch.b, place.batch, place.column);
  isobit_pair_sum sum = isobit_pair_zero();
  constexpr int in_flight = 8;
  ISOBIT_ROLLED for (int first = threadIdx.x; first < sums.terms;
                     first += in_flight * RING_THREADS) {
    int64_t offsets[in_flight];
    EACH_OF(in_flight, at) {
      const int term = first + at * RING_THREADS;
      offsets[at] = term >= sums.terms     ? NO_OFFSET
                    : sums.b.windowed != 0 ? patch_offset(&sums.window, column, term)
                                           : term * sums.b.terms.strides[0];
    }
    float a[in_flight];
    float b[in_flight];
    EACH_OF(in_flight, at) {
      const int term = first + at * RING_THREADS;
      a[at] = term < sums.terms ? isobit_f32_of_bits(load_even(&sums.a, row, term)) : 0;
      b[at] =
          offsets[at] == NO_OFFSET ? 0 : reinterpret_cast<const float*>(column.start)[offsets[at]];
    }
    EACH_OF(in_flight, at) sum = isobit_pair_add(sum, double{a[at]} * b[at]);
  }
  ISOBIT_ROLLED for (int reach = 16; reach > 0; reach /= 2) {
    const auto further = [&](double part) { return __shfl_down_sync(~0U, part, reach); };
    sum = isobit_pair_merge(sum, {further(sum.high), further(sum.low), further(sum.lost)});
  }
  __syncthreads();
  if (threadIdx.x % 32 == 0) memory.pairs[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x != 0) return false;
  ISOBIT_ROLLED for (int warp = 1; warp < RING_THREADS / 32; ++warp) sum =
      isobit_pair_merge(sum, memory.pairs[warp]);
  if (!decide_scaled(&p, launch, place, sum, 0)) return false;
  *marks_at(&p.panel, launch, place) ^= 1 << place.column % 4;
  return true;
}

__device__ void finish_tile(const TileParameters& p, const Launch& launch, Memory& memory) {
  const Panel& panel = p.product.panel;
  const Place corner = corner_of(&p, launch);
  const int64_t segment = segment_of(&p, launch);
  if (p.segments.count == 1) keep_measure(&panel, launch, corner, memory.lines[threadIdx.x]);
  const double weight = weight_of_blocks(&p, block_terms);
  const int column = threadIdx.x % 16 * 4;
  isobit_line columns[4];
  EACH_OF(4, at) columns[at] = memory.lines[TILE + column + at];
  const int rows = static_cast<int>(min(panel.rows.count - corner.row, int64_t{TILE}));
  const uint32_t wanted = outputs_at(&panel, {corner.batch, corner.row, corner.column + column});
  ISOBIT_ROLLED for (int row = threadIdx.x / 16; row < rows; row += RING_THREADS / 16) {
    isobit_estimate estimates[4];
    EACH_OF(4, at) {
      const double2 total = total_at(memory, row, column + at / 2 * 2);
      estimates[at] = isobit_estimate_dot(at % 2 == 0 ? total.x : total.y, memory.lines[row],
                                          columns[at], weight);
    }
    const uint32_t open =
        finish_four(&p, launch, {corner.batch, corner.row + row, corner.column + column}, segment,
                    estimates, wanted);
    ISOBIT_ROLLED for (uint32_t left = open; left != 0; left &= left - 1) {
      const int entry = atomicAdd(&memory.open_count, 1);
      if (entry >= most_redone) break;
      memory.open_outputs[entry] = row * TILE + column + __ffs(left) - 1;
    }
  }
  if (p.segments.count > 1) return;
  __syncthreads();
  const int count = memory.open_count;
  bool is_calm = count <= most_redone;
  ISOBIT_ROLLED for (int entry = 0; count <= most_redone && entry < count; ++entry) {
    const int output = memory.open_outputs[entry];
    is_calm &= redo_output(
        p.product, launch,
        {corner.batch, corner.row + output / TILE, corner.column + output % TILE}, memory);
  }
  if (threadIdx.x == 0) calm_of(&panel, launch)[launch.group] = is_calm ? 1 : 0;
}

template <bool Windowed>
__device__ void run_tile(const TileParameters& p, const Launch& launch) {
  extern __shared__ __align__(128) uint8_t shared[];
  Memory& memory = *reinterpret_cast<Memory*>(shared);
  const Sums& sums = p.product.sums;
  const Place corner = corner_of(&p, launch);
  const int begin = static_cast<int>(segment_of(&p, launch) * p.segments.terms);
  const int terms = static_cast<int>(min(p.segments.terms, sums.terms - begin));
  const MatrixLoader<false> rows(p.product, launch, corner, begin);
  if constexpr (Windowed) {
    sum_tile(sums, memory, rows, PatchLoader(p.product, launch, corner, begin, terms, memory.taps),
             terms);
  } else {
    sum_tile(sums, memory, rows, MatrixLoader<true>(p.product, launch, corner, begin), terms);
  }
  let_next_kernel_start();
  finish_tile(p, launch, memory);
}

}  // namespace

static_assert(GROUP == RING_THREADS);
KERNEL(matrix_tiles, TileParameters, 3) { run_tile<false>(parameters, THE_LAUNCH); }
KERNEL(window_tiles, TileParameters, 3) { run_tile<true>(parameters, THE_LAUNCH); }

}  // namespace isobit::cuda::ring
