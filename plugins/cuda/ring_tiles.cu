// plugins/gpu/kernels/tiles.cl for f32 on Hopper, where that is held back by shared memory. Here
// the terms stay f32 until they are in a register, and each of four warps has 32 by 32 outputs. The
// next stages are on their way into a ring while one is multiplied.
#include "plugins/cuda/ring_loads.cuh"
#include "plugins/cuda/ring_measures.cuh"

namespace isobit::cuda::ring {
namespace {

constexpr int stages = 4;
constexpr int block_terms = 128;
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

struct Terms {
  float rows[4][4];     // By line and term.
  float columns[4][4];  // By term and line.
};

// A thread reads four terms of four rows and of four columns. It sums those rows, with eight
// columns. Each warp measures its rows or its columns.
class Multiplier {
 public:
  __device__ Multiplier(const Panel& panel, Place corner, bool may_hurry)
      : measurer_(may_hurry),
        has_outputs_(corner.row + warp() / 2 * 32 < panel.rows.count &&
                     corner.column + warp() % 2 * 32 < panel.columns.count) {}

  __device__ static Terms read(uint32_t stage) {
    Terms terms;
    EACH_OF(4, at) {
      read_four(moved<false>(stage + slot_of<false>(row(), term()), at, 0), terms.rows[at]);
      read_four(moved<true>(stage + side_bytes + slot_of<true>(column(), term()), 0, at),
                terms.columns[at]);
    }
    return terms;
  }

  __device__ void add(const Terms& terms) {
    if (measures_rows()) {
      measurer_.add([&](int line, int term) { return terms.rows[line][term]; });
    } else {
      measurer_.add([&](int line, int term) { return terms.columns[term][line]; });
    }
    if (has_outputs_) multiply(terms.rows, terms.columns);
  }

  __device__ void end_block(Memory& memory, bool is_first) {
    if (!has_outputs_) return;
    const auto total = [&](int at) -> double2& {
      return total_at(memory, row() + at / 4, warp() % 2 * 32 + threadIdx.x % 4 * 8 + at % 4 * 2);
    };
    EACH_OF(2, half) {
      double2 before[8] = {};
      if (!is_first) EACH_OF(8, at) before[at] = total(8 * half + at);
      EACH_OF(8, at) {
        double* const sums = sums_[2 * half + at / 4] + at % 4 * 2;
        total(8 * half + at) = {before[at].x + sums[0], before[at].y + sums[1]};
        sums[0] = sums[1] = 0;
      }
    }
  }

  __device__ bool hand_in(Memory& memory) const {
    return measurer_.finish(
        memory.lines[(measures_rows() ? row() : TILE + column()) + threadIdx.x % 4]);
  }

 private:
  // The order varies, so that at an edge the warps with outputs do not all share one matrix unit.
  __device__ static int warp() { return threadIdx.x / 32 ^ blockIdx.x * 0x9E3779B1U >> 30; }
  __device__ static int row() { return warp() / 2 * 32 + threadIdx.x % 32 / 4 * 4; }
  __device__ static int column() { return warp() % 2 * 32 + threadIdx.x % 32 / 4 * 4; }
  __device__ static int term() { return threadIdx.x % 4 * 4; }
  __device__ static bool measures_rows() { return warp() / 2 == warp() % 2; }

  __device__ void multiply(const float (&rows)[4][4], const float (&columns)[4][4]) {
    EACH_OF(4, step) {
      double a[4];
      double b[4];
      EACH_OF(4, at) {
        a[at] = rows[at][step];
        b[at] = columns[step][at];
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
  Measurer measurer_;
  bool has_outputs_;
};

// Returns whether the lines' measures are good.
template <class ColumnLoader>
__device__ bool sum_tile(const ProductParameters& p, Memory& memory, MatrixLoader<false> rows,
                         ColumnLoader columns, Place corner, int terms, bool may_hurry) {
  const auto stage_of = [&](uint32_t first) {
    return hopper::address_of(memory.ring) + first / stage_terms % stages * 2 * side_bytes;
  };
  const auto load = [&](int first) {
    const uint32_t stage = stage_of(first);
    if (first < terms) {
      rows.load(p, stage, terms - first);
      columns.load(p, stage + side_bytes, terms - first);
    }
    asm volatile("cp.async.commit_group;" : : : "memory");
  };
  constexpr int lead = (stages - 1) * stage_terms;
  ISOBIT_ROLLED for (int first = 0; first < lead; first += stage_terms) load(first);
  Multiplier multiplier(p.panel, corner, may_hurry);
  ISOBIT_ROLLED for (int first = 0; first < terms;) {
    asm volatile("cp.async.wait_group %0;" : : "n"(stages - 2) : "memory");
    __syncthreads();
    const Terms own = Multiplier::read(stage_of(first));
    load(first + lead);
    multiplier.add(own);
    first += stage_terms;
    if ((first & (block_terms - 1)) == 0 || first >= terms)
      multiplier.end_block(memory, first <= block_terms);
  }
  if (threadIdx.x == 0) memory.open_count = 0;
  return __syncthreads_and(multiplier.hand_in(memory)) != 0;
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
  ISOBIT_ROLLED for (bool may_hurry = true;; may_hurry = false) {
    const Place corner = corner_of(&p, launch);
    const int begin = static_cast<int>(segment_of(&p, launch) * p.segments.terms);
    const int terms = static_cast<int>(min(p.segments.terms, p.product.sums.terms - begin));
    if (corner.row + TILE > p.product.panel.rows.count ||
        corner.column + TILE > p.product.panel.columns.count) {
      ISOBIT_ROLLED for (int at = threadIdx.x; at < sizeof(memory.ring) / sizeof(uint4);
                         at += RING_THREADS) reinterpret_cast<uint4*>(memory.ring)[at] = {};
      __syncthreads();
    }
    const auto columns = [&] {
      if constexpr (Windowed) {
        return PatchLoader(p.product, launch, corner, begin, terms, memory.taps);
      } else {
        return MatrixLoader<true>(p.product, launch, corner, begin);
      }
    };
    if (sum_tile(p.product, memory, {p.product, launch, corner, begin}, columns(), corner, terms,
                 may_hurry))
      break;
  }
  let_next_kernel_start();
  finish_tile(p, launch, memory);
}

}  // namespace

static_assert(GROUP == RING_THREADS);
KERNEL(matrix_tiles, TileParameters, 3) { run_tile<false>(parameters, THE_LAUNCH); }
KERNEL(window_tiles, TileParameters, 3) { run_tile<true>(parameters, THE_LAUNCH); }

}  // namespace isobit::cuda::ring
