// How ring_tiles.cu copies its operands into shared memory, past the registers.
#pragma once

#include "plugins/cuda/hopper.cuh"
#include "plugins/gpu/kernels/tile_outputs.h"

namespace isobit::cuda::ring {

constexpr int stage_terms = 16;
constexpr int side_bytes = 4 * TILE * stage_terms;

// Where a term lies among a stage's rows, whose terms are side by side, or its columns, whose lines
// are. The order keeps threads from meeting in a bank.
template <bool IsColumn>
__host__ __device__ constexpr uint32_t slot_of(int line, int term) {
  if (IsColumn) return 4 * (term * TILE + (line ^ 4 * ((term / 4 * 2) ^ (term & 1))));
  return 4 * ((line ^ (line >> 2 & 1)) * stage_terms + (term ^ 4 * (line >> 1 & 3)));
}

// The address of the place so much further on. The two must have no bit in common, and the stage
// must start at a multiple of 128.
template <bool IsColumn>
__device__ uint32_t moved(uint32_t address, int line, int term) {
  const uint32_t step = slot_of<IsColumn>(line, term);
  return (address ^ step % 128) + step / 128 * 128;
}

__device__ inline const float* strided(const float* start, int count, int stride) {
  const float* result = nullptr;
  asm("mad.wide.s32 %0, %1, %2, %3;" : "=l"(result) : "r"(stride), "r"(4 * count), "l"(start));
  return count == 0 ? start : result;
}

__device__ inline void copy_pack(uint32_t target, const float* source) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" : : "r"(target), "l"(source) : "memory");
}

// Or writes a zero, and reads nothing.
__device__ inline void copy_term(uint32_t target, const float* source, bool is_stored) {
  asm volatile(
      "{ .reg .pred absent; setp.eq.u32 absent, %2, 0;"
      "cp.async.ca.shared.global [%0], [%1], 4, absent; }"
      :
      : "r"(target), "l"(source), "r"(is_stored ? 1 : 0)
      : "memory");
}

// A thread copies eight terms of each stage.
template <bool IsColumn>
class MatrixLoader {
 public:
  __device__ MatrixLoader(const ProductParameters& p, const Launch& launch, Place corner,
                          int begin) {
    const Operand& operand = IsColumn ? p.sums.b : p.sums.a;
    const PackedLines& side = IsColumn ? p.panel.columns : p.panel.rows;
    const int64_t first = IsColumn ? corner.column : corner.row;
    const int lines = static_cast<int>(min(side.count - first, int64_t{TILE}));
    const int line_stride = static_cast<int>(operand.lines.strides[0]);
    const int term_stride = static_cast<int>(operand.terms.strides[0]);
    const uint8_t* start =
        find_line(&p.sums, &operand, base_of(&side, launch), corner.batch, first).start;
    has_packs_ = bytes_to_alignment(start) == 0 &&
                 (IsColumn ? line_stride == 1 && (term_stride | lines) % 4 == 0
                           : term_stride == 1 && line_stride % 4 == 0);
    const int thread = threadIdx.x;
    int line = side.are_closer != 0 ? thread % TILE : thread / stage_terms;
    term_ = side.are_closer != 0 ? thread / TILE * 8 : thread % stage_terms;
    if (has_packs_) {
      line = IsColumn ? thread % 16 * 4 : thread / 4;
      term_ = IsColumn ? thread / 16 : thread % 4 * 4;
    }
    lines_left_ = lines - line;
    slot_ = slot_of<IsColumn>(line, term_);
    source_ = reinterpret_cast<const float*>(start) + line * line_stride +
              int64_t{begin + term_} * term_stride;
  }

  // `terms` are left, from this stage's first on. Lines past the edge keep the ring's first zeros.
  __device__ void load(const ProductParameters& p, uint32_t stage, int terms) {
    const Operand& operand = IsColumn ? p.sums.b : p.sums.a;
    const int line_stride = static_cast<int>(operand.lines.strides[0]);
    const int term_stride = static_cast<int>(operand.terms.strides[0]);
    const auto target = [&](int line, int term) {
      return moved<IsColumn>(stage + slot_, line, term);
    };
    const auto source = [&](int line, int term) {
      return strided(strided(source_, line, line_stride), term, term_stride);
    };
    constexpr int next_line = IsColumn ? 0 : 32;
    constexpr int next_term = IsColumn ? 8 : 0;
    if (has_packs_ && terms >= stage_terms) {
      EACH_OF(2, at) {
        if (at * next_line < lines_left_)
          copy_pack(target(at * next_line, at * next_term), source(at * next_line, at * next_term));
      }
    } else {
      const int terms_left = terms - term_;
      const auto copy = [&](int line, int term) {
        copy_term(target(line, term), source(line, term), line < lines_left_ && term < terms_left);
      };
      if (has_packs_) {
        EACH_OF(8, at)
        copy(IsColumn ? at % 4 : at / 4 * next_line, IsColumn ? at / 4 * next_term : at % 4);
      } else if ((IsColumn ? p.panel.columns : p.panel.rows).are_closer != 0) {
        EACH_OF(8, at) copy(0, at);
      } else {
        EACH_OF(8, at) copy(8 * at, 0);
      }
    }
    source_ = source(0, stage_terms);
  }

 private:
  const float* source_;
  uint32_t slot_;
  int term_;
  int lines_left_;
  bool has_packs_;  // Otherwise it has one line if those are closer, and else one term.
};

// Where a term of a convolution lies, from its patch's corner.
struct alignas(8) Tap {
  int32_t offset;
  uint32_t bits;  // One for its row of the filter, and one in the upper half for its column.
};

// Two batches, so that one is worked out while the other is used.
constexpr int table_taps = 2 * RING_THREADS;

// A thread copies eight terms of one patch.
class PatchLoader {
 public:
  __device__ PatchLoader(const ProductParameters& p, const Launch& launch, Place corner, int begin,
                         int terms, Tap* taps)
      : taps_(taps), begin_(begin), terms_(terms) {
    const Window& window = p.sums.window;
    const int64_t index = corner.column + threadIdx.x % TILE;
    const Line line = find_line(&p.sums, &p.sums.b, launch.b, corner.batch, index);
    source_ = reinterpret_cast<const float*>(line.start) +
              window_position(&window.y, line.y, 0) * window.y.image_stride +
              window_position(&window.x, line.x, 0) * window.x.image_stride;
    const uint32_t inside = taps_inside(window.y, line.y) | taps_inside(window.x, line.x) << 16;
    outside_ = index < p.panel.columns.count ? ~inside : ~0U;
    find_taps(window, 0);
    __syncthreads();
  }

  // From the fourth call on, a barrier must lie between them.
  __device__ void load(const ProductParameters& p, uint32_t stage, int terms) {
    const int first = terms_ - terms;
    const int own = threadIdx.x / TILE * 8;
    const uint32_t slot = slot_of<true>(threadIdx.x % TILE, own);
    const auto* pairs = reinterpret_cast<const uint4*>(taps_ + (first & (table_taps - 1)) + own);
    uint4 held[4];
    EACH_OF(4, at) held[at] = pairs[at];
    EACH_OF(8, term) {
      const uint4 pair = held[term / 2];
      copy_term(moved<true>(stage + slot, 0, term),
                strided(source_, 1, static_cast<int>(term % 2 == 0 ? pair.x : pair.z)),
                ((term % 2 == 0 ? pair.y : pair.w) & outside_) == 0);
    }
    if ((first & (RING_THREADS - 1)) == RING_THREADS / 2)
      find_taps(p.sums.window, first + RING_THREADS / 2);
  }

 private:
  __device__ static uint32_t taps_inside(const WindowAxis& axis, int64_t output) {
    uint32_t inside = 0;
    int position = static_cast<int>(window_position(&axis, output, 0));
    ISOBIT_ROLLED for (int tap = 0; tap < static_cast<int>(axis.taps); ++tap) {
      inside |=
          static_cast<uint32_t>(position) < static_cast<uint32_t>(axis.image_size) ? 1U << tap : 0;
      position += static_cast<int>(axis.dilation);
    }
    return inside;
  }

  // Every patch has a bit outside, so a term past the end is in none.
  __device__ void find_taps(const Window& window, int first) {
    const int term = first + threadIdx.x;
    const auto across = static_cast<uint32_t>(window.x.taps);
    const auto down = static_cast<uint32_t>(window.y.taps);
    const int x = (begin_ + term) % across;
    const int y = (begin_ + term) / across % down;
    const int channel = (begin_ + term) / across / down;
    const int64_t offset = channel * window.channel_stride +
                           y * window.y.dilation * window.y.image_stride +
                           x * window.x.dilation * window.x.image_stride;
    taps_[term & (table_taps - 1)] = {static_cast<int32_t>(offset),
                                      term < terms_ ? 1U << y | 0x10000U << x : ~0U};
  }

  const float* source_;
  uint32_t outside_;
  Tap* taps_;
  int begin_;
  int terms_;
};

}  // namespace isobit::cuda::ring
