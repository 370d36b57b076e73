// The tiers of <isobit/arithmetic/estimate.h> and exact_sum.h, with a sum in each lane.
#include "plugins/cpu/simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/cpu/simd/sum.cpp"
#include <hwy/foreach_target.h>

#include "plugins/cpu/simd/slices-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace isobit::cpu::HWY_NAMESPACE {
namespace {

isobit_estimate estimate(const float* terms, int64_t count) {
  // Independent sums, to cover an addition's latency.
  constexpr int64_t chains = 4;
  constexpr int64_t step = chains * double_lanes;
  std::array<DoubleVector, chains> sums;
  std::array<DoubleVector, chains> errors;
  for (int64_t chain = 0; chain < chains; ++chain) sums[chain] = errors[chain] = wide(0);
  const auto add = [&](const float* some) HWY_ATTR {
#pragma GCC unroll 4
    for (int64_t chain = 0; chain < chains; ++chain) {
      sums[chain] += load_widened(some + chain * double_lanes);
      errors[chain] += hn::Abs(sums[chain]);
    }
  };
  int64_t at = 0;
  for (; at + step <= count; at += step) {
    prefetch_far(terms + at + 1024);
    if (step > 16) prefetch_far(terms + at + 1040);
    add(terms + at);
  }
  if (at < count) add(padded<step>(terms + at, count - at).data());

  const DoubleVector left = sums[0] + sums[1];
  const DoubleVector right = sums[2] + sums[3];
  const DoubleVector sum = left + right;
  // Adding the lanes up takes double_lanes - 1 more additions, none beyond their magnitudes' sum.
  const DoubleVector error = errors[0] + errors[1] + errors[2] + errors[3] + hn::Abs(left) +
                             hn::Abs(right) + hn::Abs(sum) * wide(double_lanes);
  return {total_of(sum), total_of(error)};
}

template <int64_t rows>
HWY_INLINE void add_rows(const float* first, int64_t row_stride, int64_t columns, Estimates to) {
  const auto add = [&](int64_t at, auto load) HWY_ATTR {
    DoubleVector sum = hn::LoadU(Doubles(), to.sums + at);
    DoubleVector lost = wide(0);
#pragma GCC unroll 4
    for (int64_t row = 0; row < rows; ++row) {
      lost += hn::Abs(two_sum(sum, load(first + row * row_stride + at)));
    }
    hn::StoreU(sum, Doubles(), to.sums + at);
    hn::StoreU(hn::MulAdd(lost, wide(0x1p53), hn::LoadU(Doubles(), to.errors + at)), Doubles(),
               to.errors + at);
  };
  const int64_t ahead = columns < 256 ? 32 : rows;
  int64_t at = 0;
  for (; at + double_lanes <= columns; at += double_lanes) {
    if (rows > 1 && at % 16 == 0) {
#pragma GCC unroll 4
      for (int64_t row = 0; row < rows; ++row)
        prefetch_far(first + (ahead + row) * row_stride + at);
    }
    add(at, [](const float* some) HWY_ATTR { return load_widened(some); });
  }
  if (at < columns) {
    add(at, [&](const float* some)
                HWY_ATTR { return load_widened(padded<double_lanes>(some, columns - at).data()); });
  }
}

void add_columns(const Block& block, Estimates estimates) {
  int64_t row = 0;
  for (; row + 4 <= block.rows; row += 4) {
    add_rows<4>(block.data + row * block.row_stride, block.row_stride, block.columns, estimates);
  }
  for (; row < block.rows; ++row) {
    add_rows<1>(block.data + row * block.row_stride, block.row_stride, block.columns, estimates);
  }
}

// Rounds to a format no wider than f32, by adding and taking away a number whose last place in f64
// is the format's last place. Values past f16's range become infinite when they are stored.
class Rounder {
 public:
  explicit Rounder(Dtype dtype)
      : is_f32_(dtype == ISOBIT_F32),
        least_normal_(
            isobit_wide_power(isobit_least_exponent(dtype) + isobit_fraction_bits(dtype))),
        scale_(1.5 * isobit_wide_power(52 - isobit_fraction_bits(dtype))) {}

  HWY_INLINE hn::Vec<NarrowedDoubles> operator()(DoubleVector x) const {
    if (is_f32_) return round_to_singles(x);
    const DoubleVector binade = hn::And(x, hn::Inf(Doubles()));
    const DoubleVector shifter =
        hn::Min(hn::Max(binade, wide(least_normal_)), wide(0x1p128)) * wide(scale_);
    return round_to_singles(hn::CopySign((x + shifter) - shifter, x));
  }

 private:
  bool is_f32_;
  double least_normal_;
  double scale_;
};

int64_t decide(Estimates estimates, int64_t count, Dtype dtype, uint64_t divisor, float* rounded,
               int32_t* undecided) {
  const hn::RebindToUnsigned<NarrowedDoubles> bits;
  const Rounder round(dtype);
  int64_t found = 0;
  for (int64_t at = 0; at < count; at += double_lanes) {
    const DoubleVector sum = hn::LoadU(Doubles(), estimates.sums + at) + wide(0);
    const DoubleVector error = hn::LoadU(Doubles(), estimates.errors + at);
    DoubleVector radius = error * wide(0x1p-53 + 0x1p-57) + hn::Abs(sum) * wide(0x1p-51);
    if (divisor == 1) radius = hn::IfThenZeroElse(error == wide(0), radius);
    radius = hn::IfThenElseZero(hn::Abs(sum) < hn::Inf(Doubles()), radius);
    DoubleVector low = sum - radius;
    DoubleVector high = sum + radius;
    if (divisor != 1) {
      low /= wide(static_cast<double>(divisor));
      high /= wide(static_cast<double>(divisor));
    }
    const auto result = round(low);
    hn::StoreU(result, NarrowedDoubles(), rounded + at);
    const auto differ = hn::BitCast(bits, result) != hn::BitCast(bits, round(high));
    if (HWY_LIKELY(hn::AllFalse(bits, differ))) continue;
    std::array<uint8_t, 8> lanes{};
    hn::StoreMaskBits(bits, differ, lanes.data());
    for (int64_t lane = 0; lane < std::min(double_lanes, count - at); ++lane) {
      if ((lanes[0] >> lane & 1) != 0) undecided[found++] = static_cast<int32_t>(at + lane);
    }
  }
  return found;
}

void add_exactly(const float* a, const float* b, int64_t count, ExactSum& sum) {
  Slicer slicer;
  int64_t at = 0;
  while (at + Slicer::step <= count) {
    const int64_t taken = std::min((count - at) / Slicer::step * Slicer::step, Slicer::capacity);
    slicer.take(taken, [a, b, at](int64_t next) HWY_ATTR {
      const DoubleVector term = load_widened(a + at + next);
      if (b != nullptr) return term * load_widened(b + at + next);
      prefetch_far(a + at + next + 1024);
      return term;
    });
    slicer.add_up([&](double part) { sum.add(part); });
    at += taken;
  }
  for (; at < count; ++at) sum.add(double{a[at]} * (b == nullptr ? 1 : b[at]));
}

}  // namespace

constexpr SumKernels sum_table{estimate, add_columns, decide, add_exactly};

}  // namespace isobit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace isobit::cpu {
const SumKernels* sum_kernels(int64_t target) { return ISOBIT_FOR_TARGET(target, sum_table); }
}  // namespace isobit::cpu
#endif
