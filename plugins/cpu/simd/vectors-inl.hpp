// Vector types, and the conversions that Highway does not round as IEEE 754 does on every target.
// Included once for each target, as Highway's -inl headers are.
#if defined(ISOBIT_CPU_VECTORS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ISOBIT_CPU_VECTORS_INL
#undef ISOBIT_CPU_VECTORS_INL
#else
#define ISOBIT_CPU_VECTORS_INL
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <algorithm>
#include <array>

#include "plugins/cpu/simd/kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace isobit::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Singles = hn::ScalableTag<float>;
using Words = hn::RebindToUnsigned<Singles>;
using Doubles = hn::ScalableTag<double>;
using NarrowedDoubles = hn::Rebind<float, Doubles>;
using SingleVector = hn::Vec<Singles>;
using WordVector = hn::Vec<Words>;
using DoubleVector = hn::Vec<Doubles>;

inline constexpr int64_t single_lanes = hn::MaxLanes(Singles());
inline constexpr int64_t double_lanes = hn::MaxLanes(Doubles());

HWY_INLINE WordVector word(uint32_t value) { return hn::Set(Words(), value); }
HWY_INLINE WordVector bits_of(SingleVector x) { return hn::BitCast(Words(), x); }
HWY_INLINE SingleVector singles_of(WordVector bits) { return hn::BitCast(Singles(), bits); }
HWY_INLINE DoubleVector wide(double value) { return hn::Set(Doubles(), value); }

// Into the first cache, and into the second. Neither faults past the end of an array.
HWY_INLINE void prefetch_near(const void* address) { __builtin_prefetch(address, 0, 3); }
HWY_INLINE void prefetch_far(const void* address) { __builtin_prefetch(address, 0, 2); }

HWY_INLINE DoubleVector load_widened(const float* values) {
  return hn::PromoteTo(Doubles(), hn::LoadU(NarrowedDoubles(), values));
}

// The portable targets clamp what should overflow to infinity.
HWY_INLINE hn::Vec<NarrowedDoubles> round_to_singles(DoubleVector x) {
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
  std::array<double, double_lanes> before{};
  std::array<float, double_lanes> after{};
  hn::StoreU(x, Doubles(), before.data());
  for (size_t lane = 0; lane < after.size(); ++lane) after[lane] = static_cast<float>(before[lane]);
  return hn::LoadU(NarrowedDoubles(), after.data());
#else
  return hn::DemoteTo(NarrowedDoubles(), x);
#endif
}

// The first `count` values, followed by zeros.
template <size_t size>
HWY_INLINE std::array<float, size> padded(const float* values, int64_t count) {
  std::array<float, size> result{};
  std::copy_n(values, count, result.begin());
  return result;
}

// As isobit_two_sum.
template <class Vector>
HWY_INLINE Vector two_sum(Vector& sum, Vector term) {
  const Vector before = sum;
  sum = before + term;
  const Vector taken = sum - before;
  return (before - (sum - taken)) + (term - taken);
}

}  // namespace isobit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
