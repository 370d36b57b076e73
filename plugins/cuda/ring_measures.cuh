// How a thread of ring_tiles.cu measures four terms of four lines in each stage (docs/sums.md).
#pragma once

#include "plugins/gpu/kernels/tile_outputs.h"

namespace isobit::cuda::ring {

// Every other instruction takes time from the matrix unit. So once a warp has met a term with a
// long significand, which leaves little hope of an exact sum, it drops the grain, and adds squares
// in f32, rounding up.
class Measurer {
 public:
  explicit __device__ Measurer(bool may_hurry) : may_hurry_(may_hurry) {}

  // term(line, index) is a float.
  template <class Term>
  __device__ void add(Term term) {
    if (hurries_) {
      EACH_OF(16, at) {
        const float value = term(at % 4, at / 4);
        words_[at % 4] = __float_as_uint(__fmaf_ru(value, value, __uint_as_float(words_[at % 4])));
      }
      return;
    }
    uint32_t bits = 0;
    EACH_OF(16, at) {
      const float value = term(at % 4, at / 4);
      squares_[at % 4] = fma(double{value}, double{value}, squares_[at % 4]);
      words_[at % 4] = finer_grain(words_[at % 4], grain_of(value));
      bits |= __float_as_uint(value);
    }
    hurries_ = may_hurry_ && __any_sync(~0U, bits % 8 != 0) != 0;
    if (hurries_) EACH_OF(4, at) words_[at] = 0;
  }

  // Four neighbouring threads share their lines, and each gets one. Returns false if f32
  // overflowed, or if underflow may have made the norm far too large.
  __device__ bool finish(isobit_line& line) const {
    double squares = 0;
    uint32_t grain = 0;
    EACH_OF(4, at) {
      double sum = squares_[at] + (hurries_ ? __uint_as_float(words_[at]) : 0);
      uint32_t finest = hurries_ ? 0 : words_[at];
      EACH_OF(2, round) {
        sum += __shfl_xor_sync(~0U, sum, 1 << round);
        finest = finer_grain(finest, __shfl_xor_sync(~0U, finest, 1 << round));
      }
      if (at != threadIdx.x % 4) continue;
      squares = sum;
      grain = finest;
    }
    line = line_of_grain(squares, grain);
    return !hurries_ || !(isinf(squares) || (squares > 0 && squares < 0x1p-110));
  }

 private:
  double squares_[4] = {};
  uint32_t words_[4] = {NO_GRAIN, NO_GRAIN, NO_GRAIN, NO_GRAIN};  // Or in a hurry, the squares.
  bool may_hurry_;
  bool hurries_ = false;
};

}  // namespace isobit::cuda::ring
