// The first tier of the elementary functions on vectors; the few lanes that it leaves go to the
// later tiers one by one. The bounds are proved in docs/functions.md.
#include "plugins/cpu/simd/functions.hpp"

#include <isobit/arithmetic/functions.h>

#include <bit>
#include <cmath>
#include <utility>

#include "plugins/cpu/simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/cpu/simd/functions.cpp"
#include <hwy/foreach_target.h>

#include "plugins/cpu/simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace isobit::cpu::HWY_NAMESPACE {
namespace {

using lanewise::way_count;

constexpr int64_t step_elements = way_count * double_lanes;
constexpr int64_t block_elements = 256;

// Each takes whole steps, leaves NaN where it does not decide, and returns whether it left any.
template <class T>
using Estimator = bool (*)(const T* x, T* y, int64_t count);

// Only on these is a step made of whole vectors of f32.
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
using Results = Singles;

HWY_INLINE SingleVector rounded_times(const double* estimates, double factor) {
  return hn::Combine(Singles(),
                     round_to_singles(hn::Load(Doubles(), estimates + double_lanes) * wide(factor)),
                     round_to_singles(hn::Load(Doubles(), estimates) * wide(factor)));
}
#else
using Results = NarrowedDoubles;

HWY_INLINE auto rounded_times(const double* estimates, double factor) {
  return round_to_singles(hn::Load(Doubles(), estimates) * wide(factor));
}
#endif

// A loop of its own, so that the processor need not look as far ahead to keep busy.
HWY_NOINLINE bool decide(const float* x, const double* estimates, float* y, int64_t count) {
  const Results tag;
  auto seen = hn::Zero(tag);
  for (int64_t at = 0; at < count; at += hn::MaxLanes(tag)) {
    const auto low = rounded_times(estimates + at, ISOBIT_NARROW_BELOW);
    const auto high = rounded_times(estimates + at, ISOBIT_NARROW_ABOVE);
    const auto input = hn::LoadU(tag, x + at);
    const auto open = hn::VecFromMask(tag, hn::Not(hn::And(low == high, input == input)));
    seen = hn::Or(seen, open);
    hn::StoreU(hn::Or(low, open), tag, y + at);
  }
  return !hn::AllTrue(tag, seen == seen);
}

template <int function>
bool estimate(const float* x, float* y, int64_t count) {
  HWY_ALIGN std::array<double, block_elements> estimates;
  for (int64_t at = 0; at < count; at += step_elements) {
    prefetch_far(x + at + 2 * block_elements);
    prefetch_near(y + at);
    lanewise::isobit_real input;
    ISOBIT_EACH_WAY(way) input.ways[way] = load_widened(x + at + way * double_lanes);
    const auto value = lanewise::isobit_narrow_estimate(function, input);
    ISOBIT_EACH_WAY(way) hn::Store(value.ways[way], Doubles(), &estimates[at + way * double_lanes]);
  }
  return decide(x, estimates.data(), y, count);
}

template <int function>
bool estimate(const double* x, double* y, int64_t count) {
  const Doubles tag;
  auto seen = hn::Zero(tag);
  for (int64_t at = 0; at < count; at += step_elements) {
    lanewise::isobit_real input;
    ISOBIT_EACH_WAY(way) {
      prefetch_far(x + at + way * double_lanes + 2 * block_elements);
      input.ways[way] = hn::LoadU(tag, x + at + way * double_lanes);
    }
    const auto value = lanewise::isobit_paired_estimate(function, input);
    const auto [high, low] = lanewise::isobit_paired_ends(value);
    ISOBIT_EACH_WAY(way) {
      const auto open = hn::VecFromMask(tag, hn::Not(hn::And(low.ways[way] == high.ways[way],
                                                             input.ways[way] == input.ways[way])));
      seen = hn::Or(seen, open);
      hn::StoreU(hn::Or(low.ways[way] * value.scale.ways[way], open), tag,
                 y + at + way * double_lanes);
    }
  }
  return !hn::AllTrue(tag, seen == seen);
}

template <class T, int... function>
constexpr auto list_estimators(std::integer_sequence<int, function...>) {
  return std::array<Estimator<T>, sizeof...(function)>{estimate<function>...};
}

constexpr auto single_estimators =
    list_estimators<float>(std::make_integer_sequence<int, ISOBIT_FUNCTION_COUNT>());
constexpr auto double_estimators =
    list_estimators<double>(std::make_integer_sequence<int, ISOBIT_FUNCTION_SIGMOID>());

// `count` is at most a block.
template <class T>
bool estimate_block(Estimator<T> estimator, const T* x, T* y, int64_t count) {
  const int64_t whole = count - count % step_elements;
  const bool any_open = estimator(x, y, whole);
  if (whole == count) return any_open;
  std::array<T, step_elements> last{};
  last.fill(1);
  std::copy(x + whole, x + count, last.begin());
  return estimator(last.data(), y + whole, step_elements) || any_open;
}

template <class T, class Bits>
int64_t apply_tiers(Estimator<T> estimator, int function, isobit_dtype dtype, const T* x, T* y,
                    int64_t count) {
  HWY_ALIGN std::array<T, block_elements> spare;
  for (int64_t first = 0; first < count; first += block_elements) {
    const int64_t size = std::min(block_elements, count - first);
    // An input must still be there if it is redone, and a ragged end takes a whole step.
    const bool is_direct = x != y && size == block_elements;
    T* const block = is_direct ? y + first : spare.data();
    const bool any_open = estimate_block(estimator, x + first, block, size);
    for (int64_t at = 0; any_open && at < size; ++at) {
      if (!std::isnan(block[at])) continue;
      const uint64_t bits =
          isobit_function_later_tiers(function, dtype, std::bit_cast<Bits>(x[first + at]));
      if (bits == ISOBIT_UNDECIDED) return first + at;
      block[at] = std::bit_cast<T>(static_cast<Bits>(bits));
    }
    if (!is_direct) std::copy_n(block, size, y + first);
  }
  return count;
}

int64_t apply(int function, isobit_dtype dtype, const std::byte* x, std::byte* y, int64_t count) {
  if (dtype == ISOBIT_F64) {
    return apply_tiers<double, uint64_t>(double_estimators.at(function), function, dtype,
                                         reinterpret_cast<const double*>(x),
                                         reinterpret_cast<double*>(y), count);
  }
  return apply_tiers<float, uint32_t>(single_estimators.at(function), function, dtype,
                                      reinterpret_cast<const float*>(x),
                                      reinterpret_cast<float*>(y), count);
}

}  // namespace

constexpr FunctionKernels function_table{apply};

}  // namespace isobit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace isobit::cpu {
const FunctionKernels* function_kernels(int64_t target) {
  return ISOBIT_FOR_TARGET(target, function_table);
}
}  // namespace isobit::cpu
#endif
