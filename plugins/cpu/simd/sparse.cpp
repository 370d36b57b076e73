// Every sum is a pair sum, which decides ties, and where that is undecided a full sum.
//
// A product takes short rows side by side, one in each lane: their values, and the elements of x
// that those meet, are first copied into a tile. A long row fills all the lanes itself.
#include "plugins/cpu/simd/sparse.hpp"

#include <isobit/arithmetic/full_sum.h>

#include <bit>

#include "plugins/cpu/simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/cpu/simd/sparse.cpp"
#include <hwy/foreach_target.h>

#include "plugins/cpu/simd/pairs-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace isobit::cpu::HWY_NAMESPACE {
namespace {

template <class Real>
constexpr Dtype real_dtype = sizeof(Real) == 8 ? ISOBIT_F64 : ISOBIT_F32;
template <class Real>
using Bits = hwy::MakeUnsigned<Real>;

template <class Real>
HWY_INLINE Real real_of(uint64_t bits) {
  return std::bit_cast<Real>(static_cast<Bits<Real>>(bits));
}

class FullSum {
 public:
  FullSum() { isobit_full_clear(&sum_); }
  HWY_NOINLINE void add_product(double a, double b) {
    isobit_full_add_product(&sum_, std::bit_cast<uint64_t>(a), std::bit_cast<uint64_t>(b));
  }
  template <class Real>
  Real round() {
    return real_of<Real>(isobit_full_round(real_dtype<Real>, &sum_, 1));
  }

 private:
  isobit_full_sum sum_;
};

// Gathers products until there are enough to fill the lanes many times over.
template <class Real>
class LongSum {
 public:
  HWY_INLINE LongSum() : sums_(Pairs<Real, Doubles>::of(wide(0))) {}

  HWY_INLINE void add_product(double a, double b) {
    a_[count_] = a;
    b_[count_] = b;
    if (++count_ == piece) add_gathered();
  }

  isobit_pair_sum total() {
    add_gathered();
    return sums_.total();
  }

 private:
  static constexpr int64_t piece = 128;

  HWY_NOINLINE void add_gathered() {
    hn::StoreU(wide(0), Doubles(), a_ + count_);
    hn::StoreU(wide(0), Doubles(), b_ + count_);
    Pairs<Real, Doubles> sums = sums_;
    for (int64_t at = 0; at < count_; at += double_lanes) {
      sums.add_product(hn::LoadU(Doubles(), a_ + at), hn::LoadU(Doubles(), b_ + at));
    }
    sums_ = sums;
    count_ = 0;
  }

  Pairs<Real, Doubles> sums_;
  double a_[piece + double_lanes];
  double b_[piece + double_lanes];
  int64_t count_ = 0;
};

template <class Real, class Index>
class Rows {
 public:
  explicit Rows(const SparseProduct& product)
      : offsets_(reinterpret_cast<const Index*>(product.offsets)),
        columns_(reinterpret_cast<const Index*>(product.columns)),
        values_(reinterpret_cast<const Real*>(product.values)),
        x_(reinterpret_cast<const Real*>(product.x)),
        y_(reinterpret_cast<Real*>(product.y)) {}

  void multiply(int64_t first, int64_t end) const {
    Tile tile{};
    for (int64_t row = first; row < end; row += tile_rows) {
      const int64_t count = std::min(tile_rows, end - row);
      fill(tile, row, count);
      for (int64_t lane = 0; lane < count; lane += double_lanes) {
        sum_side_by_side(tile, lane, row + lane, std::min(double_lanes, count - lane));
      }
    }
  }

  [[nodiscard]] isobit_pair_sum sum(int64_t first, int64_t end) const {
    LongSum<Real> sum;
    for (int64_t at = first; at < end; ++at) sum.add_product(values_[at], x_[columns_[at]]);
    return sum.total();
  }

  void finish(int64_t row, isobit_pair_sum sum) const {
    uint64_t bits = 0;
    y_[row] = isobit_pair_decide(real_dtype<Real>, sum, 1, &bits) ? real_of<Real>(bits) : redo(row);
  }

 private:
  using Sums = Pairs<Real, Doubles>;
  static constexpr int64_t tile_rows = 32;
  static constexpr int64_t tile_terms = 24;

  // Past a row's length it holds anything. A longer row has the length -1.
  struct Tile {
    alignas(64) double values[tile_terms][tile_rows];
    double x[tile_terms][tile_rows];
    double lengths[tile_rows];
  };

  HWY_INLINE void fill(Tile& tile, int64_t first, int64_t count) const {
    for (int64_t lane = 0; lane < count; ++lane) {
      const int64_t begin = offsets_[first + lane];
      int64_t length = offsets_[first + lane + 1] - begin;
      if (length > tile_terms) length = -1;
      tile.lengths[lane] = static_cast<double>(length);
      for (int64_t term = 0; term < length; ++term) {
        tile.values[term][lane] = values_[begin + term];
        tile.x[term][lane] = x_[columns_[begin + term]];
      }
    }
    std::fill(tile.lengths + count, tile.lengths + tile_rows, 0);
  }

  HWY_INLINE void sum_side_by_side(const Tile& tile, int64_t lane, int64_t row,
                                   int64_t count) const {
    const DoubleVector lengths = hn::Load(Doubles(), &tile.lengths[lane]);
    const auto load = [&](const auto& table, int64_t term) HWY_ATTR {
      return hn::IfThenElseZero(wide(static_cast<double>(term)) < lengths,
                                hn::Load(Doubles(), &table[term][lane]));
    };
    const auto longest = static_cast<int64_t>(hn::GetLane(hn::MaxOfLanes(Doubles(), lengths)));
    // The memory would otherwise stand idle during the arithmetic.
    const int64_t ahead = offsets_[row] + 1024;
    prefetch_far(values_ + ahead);
    prefetch_far(columns_ + ahead);
    Sums sums = Sums::of_product(load(tile.values, 0), load(tile.x, 0));
    for (int64_t term = 1; term < longest; ++term) {
      prefetch_far(values_ + ahead + term * double_lanes);
      prefetch_far(columns_ + ahead + term * double_lanes);
      sums.add_product(load(tile.values, term), load(tile.x, term));
    }
    const auto done = hn::AndNot(lengths < wide(0), sums.decided());
    const auto results = Sums::lanes_of(sums.nearest());
    if (count == double_lanes && hn::AllTrue(Doubles(), done)) {
      for (int64_t at = 0; at < double_lanes; ++at) y_[row + at] = static_cast<Real>(results[at]);
      return;
    }
    const auto are_done = Sums::lanes_of(hn::IfThenElseZero(done, wide(1)));
    for (int64_t at = 0; at < count; ++at) {
      if (tile.lengths[lane + at] < 0) {
        finish(row + at, sum(offsets_[row + at], offsets_[row + at + 1]));
      } else {
        y_[row + at] = are_done[at] != 0 ? static_cast<Real>(results[at]) : redo(row + at);
      }
    }
  }

  [[nodiscard]] HWY_NOINLINE Real redo(int64_t row) const {
    FullSum sum;
    for (int64_t at = offsets_[row]; at < offsets_[row + 1]; ++at) {
      sum.add_product(values_[at], x_[columns_[at]]);
    }
    return sum.round<Real>();
  }

  const Index* offsets_;
  const Index* columns_;
  const Real* values_;
  const Real* x_;
  Real* y_;
};

template <class Use>
auto with_rows(const SparseProduct& product, Use use) {
  const bool is_short = product.index_dtype == ISOBIT_I32;
  if (product.dtype == ISOBIT_F64) {
    return is_short ? use(Rows<double, int32_t>(product)) : use(Rows<double, int64_t>(product));
  }
  return is_short ? use(Rows<float, int32_t>(product)) : use(Rows<float, int64_t>(product));
}

void multiply_rows(const SparseProduct& product, int64_t first, int64_t end) {
  with_rows(product, [=](const auto& rows) { rows.multiply(first, end); });
}

isobit_pair_sum sum_entries(const SparseProduct& product, int64_t first, int64_t end) {
  return with_rows(product, [=](const auto& rows) { return rows.sum(first, end); });
}

void finish_row(const SparseProduct& product, int64_t row, isobit_pair_sum sum) {
  with_rows(product, [=](const auto& rows) { rows.finish(row, sum); });
}

template <class Real, bool is_factor>
class Solver {
 public:
  explicit Solver(const Unknowns& unknowns)
      : tables_(unknowns),
        values_(reinterpret_cast<const Real*>(unknowns.values)),
        given_(reinterpret_cast<const Real*>(unknowns.given)),
        found_(reinterpret_cast<Real*>(unknowns.found)),
        shift_(real_of<Real>(unknowns.recipe.shift)) {}

  [[nodiscard]] uint32_t solve(std::span<const KeyRange> runs, int64_t first_side,
                               int64_t end_side) const {
    uint32_t failed = UINT32_MAX;
    for (const KeyRange run : runs) {
      for (uint32_t index = run.begin; index < run.end; ++index) {
        if (!is_factor && run.end - index > ahead) prefetch_terms(index + ahead, first_side);
        const bool holds = is_factor ? find_entry(index) : find_row(index, first_side, end_side);
        if (!holds) [[unlikely]]
          failed = std::min(failed, tables_.equations[index].target);
      }
    }
    return failed;
  }

 private:
  static constexpr uint32_t ahead = 8;
  using One = hn::CappedTag<double, 1>;
  using Sum = Pairs<Real, One>;

  static HWY_INLINE Real quotient(Real dividend, Real divisor) {
    const Real result = dividend / divisor;
    return std::isnan(result) ? canonical_nan() : result;
  }

  // As a call it stays a branch, which the next unknown need not wait for.
  [[gnu::cold, gnu::noipa]] static Real canonical_nan() {
    return real_of<Real>(isobit_nan(real_dtype<Real>));
  }

  // Scattered rows of x would otherwise arrive one after another.
  HWY_INLINE void prefetch_terms(uint32_t index, int64_t side) const {
    const KeyRange keys = tables_.equations[index].keys;
    if (keys.end == keys.begin) return;
#pragma GCC unroll 4
    for (uint32_t term = 0; term < 4; ++term) {
      prefetch_near(found_ +
                    tables_.keys[std::min(keys.begin + term, keys.end - 1)] *
                        tables_.recipe.right_sides +
                    side);
    }
  }

  [[nodiscard]] HWY_INLINE bool holds(Real pivot) const {
    return pivot_holds(real_dtype<Real>, static_cast<int>(tables_.recipe.kind),
                       tables_.recipe.threshold, std::bit_cast<Bits<Real>>(pivot));
  }

  [[nodiscard]] HWY_INLINE bool find_row(uint32_t index, int64_t first_side,
                                         int64_t end_side) const {
    const Equation equation = tables_.equations[index];
    const bool divides = equation.pivot != PIVOT_NONE;
    const Real pivot = (equation.pivot < PIVOT_ABSENT ? values_[equation.pivot] : 0) + shift_;
    for (int64_t side = first_side; side < end_side; ++side) {
      const int64_t target = equation.target * tables_.recipe.right_sides + side;
      const Real sum = rest(index, given_[target], 0, side);
      found_[target] = divides ? quotient(sum, pivot) : sum;
    }
    return !divides || holds(pivot);
  }

  [[nodiscard]] HWY_INLINE bool find_entry(uint32_t index) const {
    const auto [target, pivot, keys] = tables_.equations[index];
    const bool is_pivot = pivot == PIVOT_ITSELF || pivot == PIVOT_ABSENT;
    const Real shift = is_pivot ? shift_ : 0;
    Real sum = found_[target];
    if (keys.begin != keys.end || shift != 0) sum = rest(index, sum, shift, 0);
    if (!is_pivot) {
      found_[target] = pivot == PIVOT_NONE ? sum : quotient(sum, found_[pivot]);
      return true;
    }
    const bool is_sound = pivot == PIVOT_ITSELF && holds(sum);
    found_[target] = is_sound && tables_.recipe.kind == RECURRENCE_CHOLESKY ? std::sqrt(sum) : sum;
    return is_sound;
  }

  // Calls add(a, b) for each product that the equation takes away.
  template <class Add>
  HWY_INLINE void for_each_term(uint32_t index, int64_t side, Add add) const {
    const auto value_at = [&](uint32_t at) HWY_ATTR {
      return values_[place_of_key(tables_.places, static_cast<uint32_t>(tables_.recipe.direct_keys),
                                  at)];
    };
    KeyRange walked = tables_.equations[index].keys;
    if constexpr (is_factor) {
      KeyRange searched = tables_.searched[index];
      while (find_shared_key(tables_.keys, &walked, 1, &searched)) {
        add(value_at(walked.begin++), value_at(searched.begin++));
      }
    } else {
      for (uint32_t at = walked.begin; at < walked.end; ++at) {
        add(value_at(at), found_[tables_.keys[at] * tables_.recipe.right_sides + side]);
      }
    }
  }

  // RN(start + shift - the products).
  [[nodiscard]] HWY_INLINE Real rest(uint32_t index, Real start, Real shift, int64_t side) const {
    const KeyRange keys = tables_.equations[index].keys;
    if (keys.end - keys.begin > 32) return long_rest(index, start, shift, side);
    Sum sum = Sum::of(Sum::all(start));
    if (is_factor && shift != 0) sum.add(Sum::all(shift));
    for_each_term(index, side,
                  [&](double a, double b) HWY_ATTR { sum.add_product(Sum::all(-a), Sum::all(b)); });
    if (!hn::AllTrue(One(), sum.decided())) [[unlikely]]
      return redo(index, start, shift, side);
    return static_cast<Real>(hn::GetLane(sum.nearest()));
  }

  [[nodiscard]] HWY_NOINLINE Real long_rest(uint32_t index, Real start, Real shift,
                                            int64_t side) const {
    LongSum<Real> sum;
    sum.add_product(start, 1);
    sum.add_product(shift, 1);
    for_each_term(index, side, [&](double a, double b) HWY_ATTR { sum.add_product(-a, b); });
    uint64_t bits = 0;
    return isobit_pair_decide(real_dtype<Real>, sum.total(), 1, &bits)
               ? real_of<Real>(bits)
               : redo(index, start, shift, side);
  }

  [[nodiscard]] HWY_NOINLINE Real redo(uint32_t index, Real start, Real shift, int64_t side) const {
    FullSum sum;
    sum.add_product(start, 1);
    sum.add_product(shift, 1);
    for_each_term(index, side, [&](double a, double b) HWY_ATTR { sum.add_product(-a, b); });
    return sum.round<Real>();
  }

  Unknowns tables_;
  const Real* values_;
  const Real* given_;
  Real* found_;
  Real shift_;
};

template <class Real>
uint32_t solve_in(const Unknowns& unknowns, std::span<const KeyRange> runs, int64_t first_side,
                  int64_t end_side) {
  return unknowns.recipe.kind == RECURRENCE_SOLVE
             ? Solver<Real, false>(unknowns).solve(runs, first_side, end_side)
             : Solver<Real, true>(unknowns).solve(runs, first_side, end_side);
}

uint32_t solve(const Unknowns& unknowns, std::span<const KeyRange> runs, int64_t first_side,
               int64_t end_side) {
  return (unknowns.recipe.dtype == ISOBIT_F64 ? solve_in<double> : solve_in<float>)(unknowns, runs,
                                                                                    first_side,
                                                                                    end_side);
}

}  // namespace

constexpr SparseKernels sparse_table{multiply_rows, sum_entries, finish_row, solve};

}  // namespace isobit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace isobit::cpu {
const SparseKernels* sparse_kernels(int64_t target) {
  return ISOBIT_FOR_TARGET(target, sparse_table);
}
}  // namespace isobit::cpu
#endif
