// An exact sum in slices of 42 bits: adding a term to a large offset keeps its upper bits, which
// add up without error, and leaves the rest for a smaller offset (docs/cpu-products.md).
// Included once for each target, as Highway's -inl headers are.
#if defined(ISOBIT_CPU_SLICES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ISOBIT_CPU_SLICES_INL
#undef ISOBIT_CPU_SLICES_INL
#else
#define ISOBIT_CPU_SLICES_INL
#endif

#include "plugins/cpu/simd/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace isobit::cpu::HWY_NAMESPACE {

HWY_INLINE double total_of(DoubleVector x) { return hn::GetLane(hn::SumOfLanes(Doubles(), x)); }

// Terms that are finite, under 2^900, and multiples of 2^-950.
class Slicer {
 public:
  static constexpr int64_t capacity = 1024;
  static constexpr int64_t chains = 4;
  static constexpr int64_t step = chains * double_lanes;

  // Takes `count` terms, a multiple of `step`, from terms_at(0), terms_at(double_lanes) and so on.
  template <class Terms>
  HWY_INLINE void take(int64_t count, Terms terms_at) {
    std::array<DoubleVector, chains> largest;
    largest.fill(wide(0));
    for (int64_t at = 0; at < count; at += step) {
#pragma GCC unroll 4
      for (int64_t chain = 0; chain < chains; ++chain) {
        const DoubleVector term = terms_at(at + chain * double_lanes);
        largest[chain] = hn::Max(largest[chain], hn::Abs(term));
        hn::Store(term, Doubles(), terms_.data() + at + chain * double_lanes);
      }
    }
    count_ = count;
    largest_ = largest_of(largest);
  }

  // Calls add(part) on a few values whose sum is exactly that of the terms.
  template <class Add>
  HWY_INLINE void add_up(Add add) {
    while (largest_ != 0) {
      for (const double part : cut_two_slices()) add(part);
    }
  }

 private:
  static HWY_INLINE double largest_of(const std::array<DoubleVector, chains>& x) {
    return hn::GetLane(
        hn::MaxOfLanes(Doubles(), hn::Max(hn::Max(x[0], x[1]), hn::Max(x[2], x[3]))));
  }

  static HWY_INLINE DoubleVector keep_upper(DoubleVector& sum, DoubleVector term) {
    const DoubleVector before = sum;
    sum += term;
    return term - (sum - before);
  }

  HWY_INLINE std::array<double, 2> cut_two_slices() {
    const DoubleVector first = hn::And(wide(largest_), hn::Inf(Doubles())) * wide(0x1.8p12);
    const DoubleVector second = first * wide(0x1p-42);
    std::array<DoubleVector, chains> upper;
    std::array<DoubleVector, chains> lower;
    std::array<DoubleVector, chains> largest;
    upper.fill(first);
    lower.fill(second);
    largest.fill(wide(0));
    for (int64_t at = 0, count = count_; at < count; at += step) {
#pragma GCC unroll 4
      for (int64_t chain = 0; chain < chains; ++chain) {
        double* const some = terms_.data() + at + chain * double_lanes;
        const DoubleVector rest =
            keep_upper(lower[chain], keep_upper(upper[chain], hn::Load(Doubles(), some)));
        largest[chain] = hn::Max(largest[chain], hn::Abs(rest));
        hn::Store(rest, Doubles(), some);
      }
    }
    largest_ = largest_of(largest);
    return {
        total_of((upper[0] - first) + (upper[1] - first) + (upper[2] - first) + (upper[3] - first)),
        total_of((lower[0] - second) + (lower[1] - second) + (lower[2] - second) +
                 (lower[3] - second))};
  }

  alignas(64) std::array<double, capacity> terms_;
  int64_t count_ = 0;
  double largest_ = 0;
};

}  // namespace isobit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
