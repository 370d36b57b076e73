// The scalar rules of plugins/common/fold.h, in loops that the compiler turns into vectors.
#include "plugins/cpu/simd/fold.hpp"

#include "plugins/cpu/simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/cpu/simd/fold.cpp"
#include <hwy/foreach_target.h>

#include "plugins/cpu/simd/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace isobit::cpu::HWY_NAMESPACE {
namespace {

// Tally i takes term i. The factors and places move on with it if `along`, and are one otherwise.
struct Step {
  const uint64_t* terms;
  const uint64_t* factors;
  int64_t place;
  int64_t count;
};

template <FoldRule rule, Dtype word_dtype, bool multiplies, bool along>
[[gnu::flatten]] void add_step(const Step& step, Tallies tallies) {
  const auto [terms, factors, place, count] = step;
  uint64_t* const first = tallies.words;
  uint64_t* const second = first + tallies.spacing;
  uint64_t* const third = second + tallies.spacing;
  const uint64_t factor = multiplies ? factors[0] : 0;
#pragma omp simd
  for (int64_t at = 0; at < count; ++at) {
    const Tally sum = multiplies ? add_product(rule, {first[at], second[at], third[at]},
                                               along ? factors[at] : factor, terms[at])
                                 : add_term(rule, word_dtype, {first[at], second[at], third[at]},
                                            terms[at], place + (along ? at : 0));
    first[at] = sum.first;
    if (rule == FOLD_SUM || rule == FOLD_PLACE) second[at] = sum.second;
    if (rule == FOLD_SUM) third[at] = sum.third;
  }
}

using Adder = void (*)(const Step&, Tallies);

template <FoldRule rule, bool along>
Adder adder_for(Dtype word_dtype) {
  // Only a place depends on which way the terms run.
  constexpr bool moves = along && rule == FOLD_PLACE;
  return word_dtype == ISOBIT_F64   ? add_step<rule, ISOBIT_F64, false, moves>
         : word_dtype == ISOBIT_I64 ? add_step<rule, ISOBIT_I64, false, moves>
                                    : add_step<rule, ISOBIT_U64, false, moves>;
}

template <bool along>
Adder adder_for(const FoldTerms& terms) {
  if (terms.factors != nullptr) {
    return terms.rule == FOLD_SUM ? add_step<FOLD_SUM, ISOBIT_F64, true, along>
                                  : add_step<FOLD_WRAPPED_SUM, ISOBIT_I64, true, along>;
  }
  switch (terms.rule) {
    case FOLD_SUM: return adder_for<FOLD_SUM, along>(terms.word_dtype);
    case FOLD_WRAPPED_SUM: return add_step<FOLD_WRAPPED_SUM, ISOBIT_I64, false, false>;
    case FOLD_MAXIMUM: return adder_for<FOLD_MAXIMUM, along>(terms.word_dtype);
    case FOLD_MINIMUM: return adder_for<FOLD_MINIMUM, along>(terms.word_dtype);
    default: return adder_for<FOLD_PLACE, along>(terms.word_dtype);
  }
}

void across(const FoldTerms& terms, Tallies tallies) {
  const Adder add = adder_for<false>(terms);
  const WordBlock& block = terms.block;
  for (int64_t row = 0; row < block.rows; ++row) {
    add({block.data + row * block.row_stride,
         terms.factors == nullptr ? nullptr : terms.factors + row, terms.first_place + row,
         block.columns},
        tallies);
  }
}

// Keeps up with memory, by bounding what the low part loses and not measuring it.
Tally sum_quickly(const double* terms, int64_t count) {
  constexpr int64_t chains = 2;
  constexpr int64_t step = chains * double_lanes;
  std::array<DoubleVector, chains> high;
  std::array<DoubleVector, chains> low;
  std::array<DoubleVector, chains> error;
  for (int64_t chain = 0; chain < chains; ++chain)
    high[chain] = low[chain] = error[chain] = wide(0);
  int64_t at = 0;
  for (; at + step <= count; at += step) {
    prefetch_far(terms + at + 512);
    if (step > 8) prefetch_far(terms + at + 520);
#pragma GCC unroll 2
    for (int64_t chain = 0; chain < chains; ++chain) {
      low[chain] += two_sum(high[chain], hn::LoadU(Doubles(), terms + at + chain * double_lanes));
      error[chain] += hn::Abs(low[chain]);
    }
  }
  std::array<std::array<double, step>, 3> lanes;
  for (int64_t chain = 0; chain < chains; ++chain) {
    hn::StoreU(high[chain], Doubles(), &lanes[0][chain * double_lanes]);
    hn::StoreU(low[chain], Doubles(), &lanes[1][chain * double_lanes]);
    hn::StoreU(error[chain], Doubles(), &lanes[2][chain * double_lanes]);
  }
  isobit_pair_sum sum = isobit_pair_zero();
  for (int64_t lane = 0; lane < step; ++lane) {
    // An addition that rounds has a result of 2^-1021 or more, so this does not underflow then.
    sum = isobit_pair_merge(sum, {lanes[0][lane], lanes[1][lane], lanes[2][lane] * 0x1p-53});
  }
  for (; at < count; ++at) sum = isobit_pair_add(sum, terms[at]);
  return tally_of(sum);
}

Tally along(const FoldTerms& terms) {
  const int64_t count = terms.block.rows;
  if (terms.rule == FOLD_SUM && terms.word_dtype == ISOBIT_F64 && terms.factors == nullptr &&
      count >= 256) {
    return sum_quickly(reinterpret_cast<const double*>(terms.block.data), count);
  }
  // Each lane has to be merged in the end.
  constexpr int64_t most_lanes = 64;
  const int64_t lanes = count >= 1024 ? most_lanes : count >= 128 ? 16 : 8;
  std::array<uint64_t, 3 * most_lanes> words;
  std::fill_n(words.begin(), 3 * lanes, 0);
  const Tallies tallies{words.data(), lanes};
  const Adder add = adder_for<true>(terms);
  for (int64_t at = 0; at < count; at += lanes) {
    add({terms.block.data + at, terms.factors == nullptr ? nullptr : terms.factors + at,
         terms.first_place + at, std::min(lanes, count - at)},
        tallies);
  }
  Tally total = empty_tally();
  for (int64_t lane = 0; lane < lanes; ++lane)
    total = merge_tallies(terms.rule, total, tallies.get(lane));
  return total;
}

}  // namespace

constexpr FoldKernels fold_table{along, across};

}  // namespace isobit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace isobit::cpu {
const FoldKernels* fold_kernels(int64_t target) { return ISOBIT_FOR_TARGET(target, fold_table); }
}  // namespace isobit::cpu
#endif
