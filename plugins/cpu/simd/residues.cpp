// Residues in f32 lanes. Every product here is exact or has room to round, so it makes no
// difference whether MulAdd fuses. The proofs are in docs/cpu-products.md.
#include "plugins/cpu/simd/residues.hpp"

#include "plugins/cpu/simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/cpu/simd/residues.cpp"
#include <hwy/foreach_target.h>

#include "plugins/cpu/simd/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace isobit::cpu::HWY_NAMESPACE {
namespace {

using Integers = hn::RebindToSigned<Singles>;
using Quad = std::array<SingleVector, 4>;

// Adding this rounds to an integer, which the low bits then hold.
constexpr float rounder = 0x1.8p23F;

HWY_INLINE SingleVector single(float value) { return hn::Set(Singles(), value); }

HWY_INLINE SingleVector nearest(SingleVector x, float factor) {
  return hn::MulAdd(x, single(factor), single(rounder)) - single(rounder);
}

// The residue nearest to zero, of an integer under 2^22; near it, of one up to 2^24.
HWY_INLINE SingleVector reduced(const ResidueModulus& modulus, SingleVector x) {
  return hn::NegMulAdd(nearest(x, modulus.inverse), single(modulus.value), x);
}

HWY_INLINE WordVector word_of(const Quad& bytes) {
  const auto low = [&](int at) HWY_ATTR { return bits_of(bytes[at] + single(rounder)); };
  return (low(0) & word(0xFF)) | (hn::ShiftLeft<8>(low(1)) & word(0xFF00)) |
         (hn::ShiftLeft<16>(low(2)) & word(0xFF0000)) | hn::ShiftLeft<24>(low(3));
}

template <class Tag>
HWY_INLINE hn::Vec<Tag> byte_of(Tag tag, const uint32_t* words, int at) {
  const auto all = hn::BitCast(tag, hn::LoadU(hn::RebindToUnsigned<Tag>(), words));
  return hn::ShiftRight<24>(hn::ShiftLeftSame(all, 24 - 8 * at));
}

double sum_squares(const float* values, int64_t count) {
  std::array<DoubleVector, 4> sums;
  sums.fill(wide(0));
  int64_t at = 0;
  for (; at + 4 * double_lanes <= count; at += 4 * double_lanes) {
#pragma GCC unroll 4
    for (int64_t chain = 0; chain < 4; ++chain) {
      const DoubleVector x = load_widened(values + at + chain * double_lanes);
      sums[chain] = hn::MulAdd(x, x, sums[chain]);
    }
  }
  double sum = hn::GetLane(hn::SumOfLanes(Doubles(), sums[0] + sums[1] + sums[2] + sums[3]));
  for (; at < count; ++at) sum += double{values[at]} * values[at];
  return sum;
}

void add_column_squares(const Block& b, double* squares) {
  for (int64_t row = 0; row < b.rows; ++row) {
    const float* const values = b.data + row * b.row_stride;
    for (int64_t at = 0; at < b.columns; at += 16) prefetch_far(values + 16 * b.row_stride + at);
#pragma omp simd
    for (int64_t at = 0; at < b.columns; ++at) squares[at] += double{values[at]} * values[at];
  }
}

// One vector of words for each modulus, from four vectors of values that lie `spacing` apart.
HWY_INLINE void reduce(const ResidueModuli& moduli, const float* values, int64_t spacing,
                       LaneRounding& lanes, int64_t lane, Planes target) {
  SingleVector largest = hn::Load(Singles(), &lanes.largest[lane]);
  SingleVector dropped = hn::Load(Singles(), &lanes.dropped[lane]);
  Quad high;
  Quad middle;
  Quad low;
#pragma GCC unroll 4
  for (int at = 0; at < 4; ++at) {
    SingleVector rest =
        hn::LoadU(Singles(), values + at * spacing) * hn::Load(Singles(), &lanes.scales[lane]);
    largest = hn::Max(largest, hn::Abs(rest));
    high[at] = nearest(rest, 0x1p-30F);
    rest = hn::NegMulAdd(high[at], single(0x1p30F), rest);
    middle[at] = nearest(rest, 0x1p-15F);
    rest = hn::NegMulAdd(middle[at], single(0x1p15F), rest);
    low[at] = nearest(rest, 1);
    dropped += hn::Abs(rest - low[at]);
  }
  hn::Store(largest, Singles(), &lanes.largest[lane]);
  hn::Store(dropped, Singles(), &lanes.dropped[lane]);
  for (int64_t index = 0; index < moduli.count; ++index) {
    const ResidueModulus& modulus = moduli.each[index];
    Quad residues;
#pragma GCC unroll 4
    for (int at = 0; at < 4; ++at) {
      const SingleVector lower = hn::MulAdd(middle[at], single(modulus.weights[0]), low[at]);
      residues[at] = reduced(modulus, hn::MulAdd(high[at], single(modulus.weights[1]), lower));
    }
    hn::StoreU(word_of(residues), Words(), target.words + index * target.stride);
  }
}

void reduce_row(const ResidueModuli& moduli, const float* terms, int64_t count, LaneRounding& lanes,
                Planes target) {
  for (int64_t group = 0; group < count; group += residue_group) {
    for (int64_t lane = 0; lane < group_words; lane += single_lanes) {
      reduce(moduli, terms + group + lane, group_words, lanes, lane,
             {target.words + group / 4 + lane, target.stride});
    }
  }
}

void reduce_columns(const ResidueModuli& moduli, const Block& b, LaneRounding& lanes,
                    Planes target) {
  for (int64_t row = 0; row < group_words; ++row) {
    for (int64_t lane = 0; lane < residue_group; lane += single_lanes) {
      const float* const values = b.data + row * b.row_stride + lane;
#pragma GCC unroll 4
      for (int64_t at = 4; at < 8; ++at) prefetch_far(values + at * group_words * b.row_stride);
      reduce(moduli, values, group_words * b.row_stride, lanes, lane,
             {target.words + row * residue_group + lane, target.stride});
    }
  }
}

void multiply(WordProduct size, const uint32_t* a, const uint32_t* b, int32_t* sums) {
  for (int64_t column = 0; column < size.columns; column += single_lanes) {
    const uint32_t* const panel =
        b + column / residue_group * residue_group * size.words + column % residue_group;
    for (int64_t row = 0; row < size.rows; ++row) {
      auto sum = hn::Zero(Integers());
      for (int64_t term = 0; term < size.words; ++term) {
#pragma GCC unroll 4
        for (int at = 0; at < 4; ++at) {
          const auto factor = static_cast<int8_t>(a[row * size.words + term] >> 8 * at);
          sum +=
              hn::Set(Integers(), factor) * byte_of(Integers(), panel + term * residue_group, at);
        }
      }
      hn::StoreU(sum, Integers(), sums + row * size.columns + column);
    }
  }
}

void shrink(const ResidueModulus& given, const int32_t* sums, int64_t count, bool first,
            uint32_t* residues, std::array<std::span<const uint32_t>, 2> upcoming) {
  const ResidueModulus modulus = given;
  const int64_t groups = count / residue_group;
  const std::array steps{std::ssize(upcoming[0]) / groups, std::ssize(upcoming[1]) / groups};
  for (int64_t group = 0; group < groups; ++group) {
#pragma GCC unroll 2
    for (int side = 0; side < 2; ++side) {
      for (int64_t at = 0; at < steps[side]; at += group_words)
        prefetch_far(upcoming[side].data() + group * steps[side] + at);
    }
    for (int64_t lane = 0; lane < group_words; lane += single_lanes) {
      uint32_t* const words = residues + group * group_words + lane;
      Quad bytes;
#pragma GCC unroll 4
      for (int at = 0; at < 4; ++at) {
        const int32_t* const some = sums + group * residue_group + at * group_words + lane;
        SingleVector sum = reduced(modulus, hn::ConvertTo(Singles(), hn::LoadU(Integers(), some)));
        if (!first) sum += hn::ConvertTo(Singles(), byte_of(Integers(), words, at));
        bytes[at] = reduced(modulus, sum);
      }
      hn::StoreU(word_of(bytes), Words(), words);
    }
  }
}

using Pieces = std::array<DoubleVector, 3>;

// As rebuild_sum. Returns the sum, and adds to `error` what it lost.
template <int count>
HWY_INLINE DoubleVector join_pieces(const ResidueModuli& moduli, const Pieces& pieces,
                                    DoubleVector& error) {
  constexpr std::array places{1.0, 0x1p40, 0x1p80};
  const DoubleVector whole = wide(0x1.8p52);
  DoubleVector total = pieces[0];
#pragma GCC unroll 2
  for (int at = 1; at < count; ++at) total = hn::MulAdd(pieces[at], wide(places[at]), total);
  const DoubleVector turns = hn::MulAdd(total, wide(moduli.inverse_product), whole) - whole;
  const auto piece = [&](int at) HWY_ATTR {
    return hn::NegMulAdd(turns, wide(moduli.product[at]), pieces[at]) * wide(places[at]);
  };
  DoubleVector sum = piece(count - 1);
#pragma GCC unroll 2
  for (int at = count - 2; at >= 0; --at) error += hn::Abs(two_sum(sum, piece(at)));
  return sum;
}

template <int piece_count>
void rebuild_in(const ResidueModuli& moduli, Planes residues, int64_t count, Certificates row,
                Certificates columns, Estimates estimates) {
  for (int64_t first = 0; first < count / 4; first += double_lanes) {
    std::array<Pieces, 4> pieces;
#pragma GCC unroll 4
    for (int at = 0; at < 4; ++at) pieces[at] = {wide(0), wide(0), wide(0)};
    for (int64_t index = 0; index < moduli.count; ++index) {
      const uint32_t* const words = residues.words + index * residues.stride + first;
      prefetch_near(words + count / 4);
#pragma GCC unroll 4
      for (int at = 0; at < 4; ++at) {
        const DoubleVector residue =
            hn::PromoteTo(Doubles(), byte_of(hn::Rebind<int32_t, Doubles>(), words, at));
#pragma GCC unroll 3
        for (int piece = 0; piece < piece_count; ++piece) {
          pieces[at][piece] =
              hn::MulAdd(residue, wide(moduli.each[index].pieces[piece]), pieces[at][piece]);
        }
      }
    }
#pragma GCC unroll 4
    for (int at = 0; at < 4; ++at) {
      const int64_t column =
          first / group_words * residue_group + at * group_words + first % group_words;
      const auto of = [&](const double* values)
                          HWY_ATTR { return hn::LoadU(Doubles(), values + column); };
      DoubleVector error =
          wide(*row.dropped) * of(columns.largest) + wide(*row.largest) * of(columns.dropped);
      const DoubleVector sum = join_pieces<piece_count>(moduli, pieces[at], error);
      const DoubleVector unit = wide(*row.units) * of(columns.units);
      hn::StoreU(sum * unit, Doubles(), estimates.sums + column);
      hn::StoreU(error * unit * wide(0x1p53), Doubles(), estimates.errors + column);
    }
  }
}

void rebuild(const ResidueModuli& moduli, Planes residues, int64_t count, Certificates row,
             Certificates columns, Estimates estimates) {
  (moduli.product[2] == 0 ? rebuild_in<2> : rebuild_in<3>)(moduli, residues, count, row, columns,
                                                           estimates);
}

uint32_t join_halves(const Block& low, int64_t distance, uint32_t* words) {
  WordVector least = word(~0U);
  for (int64_t row = 0; row < low.rows; ++row) {
    for (int64_t at = 0; at < low.columns; at += single_lanes, words += single_lanes) {
      const float* const some = low.data + row * low.row_stride + at;
      const WordVector first = bits_of(hn::LoadU(Singles(), some));
      const WordVector second = bits_of(hn::LoadU(Singles(), some + distance));
      hn::StoreU(hn::ShiftRight<16>(first) | second, Words(), words);
      least = hn::Min(least, hn::Min((first & word(0x7FFFFFFF)) - word(1),
                                     (second & word(0x7FFFFFFF)) - word(1)));
    }
  }
  return hn::GetLane(hn::MinOfLanes(Words(), least));
}

}  // namespace

constexpr ResidueKernels residue_table{sum_squares,    add_column_squares, reduce_row,
                                       reduce_columns, multiply,           shrink,
                                       rebuild,        join_halves};

}  // namespace isobit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace isobit::cpu {
const ResidueKernels* residue_kernels(int64_t target) {
  return ISOBIT_FOR_TARGET(target, residue_table);
}
}  // namespace isobit::cpu
#endif
