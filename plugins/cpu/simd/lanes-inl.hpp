// <isobit/arithmetic/functions/lanes.h> on vectors, and the estimates that are written in it.
// Included once for each target, as Highway's -inl headers are.
#if defined(ISOBIT_CPU_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ISOBIT_CPU_LANES_INL
#undef ISOBIT_CPU_LANES_INL
#else
#define ISOBIT_CPU_LANES_INL
#endif

#include <isobit/arithmetic/functions.h>

#include "plugins/cpu/simd/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace isobit::cpu::HWY_NAMESPACE::lanewise {

using Longs = hn::RebindToUnsigned<Doubles>;

// An estimate is one long chain of dependent steps, so several run side by side.
inline constexpr int way_count = HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3 ? 4 : 1;

#define ISOBIT_EACH_WAY(way) _Pragma("GCC unroll 4") for (int way = 0; way < way_count; ++way)

#define ISOBIT_BY_WAY(expression)                       \
  isobit_real result;                                   \
  ISOBIT_EACH_WAY(way) result.ways[way] = (expression); \
  return result

struct isobit_real {
  isobit_real() = default;
  HWY_INLINE isobit_real(double value) { ISOBIT_EACH_WAY(way) ways[way] = wide(value); }

  DoubleVector ways[way_count];
};

using Real = const isobit_real&;

HWY_INLINE auto long_bits(DoubleVector x) { return hn::BitCast(Longs(), x); }
HWY_INLINE auto long_word(uint64_t value) { return hn::Set(Longs(), value); }
HWY_INLINE DoubleVector doubles_of(hn::Vec<Longs> bits) { return hn::BitCast(Doubles(), bits); }

HWY_INLINE isobit_real operator+(Real a, Real b) { ISOBIT_BY_WAY(a.ways[way] + b.ways[way]); }
HWY_INLINE isobit_real operator-(Real a, Real b) { ISOBIT_BY_WAY(a.ways[way] - b.ways[way]); }
HWY_INLINE isobit_real operator*(Real a, Real b) { ISOBIT_BY_WAY(a.ways[way] * b.ways[way]); }
HWY_INLINE isobit_real operator/(Real a, Real b) { ISOBIT_BY_WAY(a.ways[way] / b.ways[way]); }
HWY_INLINE isobit_real operator-(Real x) { ISOBIT_BY_WAY(hn::Neg(x.ways[way])); }

constexpr bool isobit_fuses() {
  return HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON;
}

HWY_INLINE isobit_real isobit_mul_add(Real a, Real b, Real c) {
  ISOBIT_BY_WAY(hn::MulAdd(a.ways[way], b.ways[way], c.ways[way]));
}

HWY_INLINE isobit_real isobit_quotient(Real a, Real b) { return a / b; }
HWY_INLINE isobit_real isobit_real_abs(Real x) { ISOBIT_BY_WAY(hn::Abs(x.ways[way])); }

// The portable targets of Highway only approximate a root.
HWY_INLINE DoubleVector root_of(DoubleVector x) {
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
  std::array<double, double_lanes> values{};
  hn::StoreU(x, Doubles(), values.data());
  for (double& value : values) value = ::isobit_real_sqrt(value);
  return hn::LoadU(Doubles(), values.data());
#else
  return hn::Sqrt(x);
#endif
}

HWY_INLINE isobit_real isobit_real_sqrt(Real x) { ISOBIT_BY_WAY(root_of(x.ways[way])); }

HWY_INLINE isobit_real isobit_if_less(Real a, Real b, Real then, Real otherwise) {
  ISOBIT_BY_WAY(hn::IfThenElse(a.ways[way] < b.ways[way], then.ways[way], otherwise.ways[way]));
}

// Only x86's own instructions take every NaN to their second operand.
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
HWY_INLINE isobit_real isobit_at_most(Real x, double limit) {
  ISOBIT_BY_WAY(hn::Min(x.ways[way], wide(limit)));
}

HWY_INLINE isobit_real isobit_at_least(Real x, double limit) {
  ISOBIT_BY_WAY(hn::Max(x.ways[way], wide(limit)));
}
#else
HWY_INLINE isobit_real isobit_at_most(Real x, double limit) {
  return isobit_if_less(x, limit, x, limit);
}

HWY_INLINE isobit_real isobit_at_least(Real x, double limit) {
  return isobit_if_less(limit, x, x, limit);
}
#endif

HWY_INLINE isobit_real isobit_flip_sign(Real x, Real source, int bit) {
  ISOBIT_BY_WAY(doubles_of(long_bits(x.ways[way]) ^ hn::ShiftLeft<63>(hn::ShiftRightSame(
                                                        long_bits(source.ways[way]), bit))));
}

HWY_INLINE isobit_real isobit_power_of(Real rounded, int skipped) {
  ISOBIT_BY_WAY(
      doubles_of(hn::ShiftLeft<52>(hn::ShiftRightSame(long_bits(rounded.ways[way]), skipped)) +
                 long_word(ISOBIT_ONE_BITS)));
}

HWY_INLINE void isobit_look_up(const double* table, Real rounded, uint32_t mask, isobit_real* high,
                               isobit_real* low) {
  ISOBIT_EACH_WAY(way) {
    const auto places = hn::ShiftLeft<1>(long_bits(rounded.ways[way]) & long_word(mask));
#if HWY_TARGET == HWY_AVX2
    // Four loads of a pair take a fraction of the time of two gathers.
    const hn::Half<Doubles> half;
    HWY_ALIGN std::array<uint64_t, 4> at;
    hn::Store(places, Longs(), at.data());
    const auto even =
        hn::Combine(Doubles(), hn::LoadU(half, table + at[2]), hn::LoadU(half, table + at[0]));
    const auto odd =
        hn::Combine(Doubles(), hn::LoadU(half, table + at[3]), hn::LoadU(half, table + at[1]));
    high->ways[way] = hn::InterleaveLower(Doubles(), even, odd);
    low->ways[way] = hn::InterleaveUpper(Doubles(), even, odd);
#else
    const auto indices = hn::BitCast(hn::RebindToSigned<Doubles>(), places);
    high->ways[way] = hn::GatherIndex(Doubles(), table, indices);
    low->ways[way] = hn::GatherIndex(Doubles(), table + 1, indices);
#endif
  }
}

HWY_INLINE auto from_root_half(DoubleVector x) {
  return long_bits(x) + long_word(ISOBIT_ONE_BITS - ISOBIT_ROOT_HALF_BITS);
}

HWY_INLINE isobit_real isobit_significand_of(Real x) {
  ISOBIT_BY_WAY(doubles_of((from_root_half(x.ways[way]) & long_word(UINT64_MAX >> 12)) +
                           long_word(ISOBIT_ROOT_HALF_BITS)));
}

HWY_INLINE isobit_real isobit_exponent_of(Real x) {
  ISOBIT_BY_WAY(doubles_of(hn::ShiftRight<52>(from_root_half(x.ways[way])) |
                           long_bits(wide(ISOBIT_ROUNDER))) -
                wide(ISOBIT_ROUNDER + 1023));
}

// The lanewise headers again, now that the names in them mean vectors.
#undef ISOBIT_ARITHMETIC_FUNCTIONS_NARROW_H
#undef ISOBIT_ARITHMETIC_FUNCTIONS_PAIR_H
#undef ISOBIT_ARITHMETIC_FUNCTIONS_PAIRED_H
#undef ISOBIT_ARITHMETIC_FUNCTIONS_POLYNOMIALS_H
#pragma push_macro("ISOBIT_INLINE")
#undef ISOBIT_INLINE
#define ISOBIT_INLINE HWY_INLINE
#include <isobit/arithmetic/functions/narrow.h>
#include <isobit/arithmetic/functions/paired.h>
#pragma pop_macro("ISOBIT_INLINE")

}  // namespace isobit::cpu::HWY_NAMESPACE::lanewise
HWY_AFTER_NAMESPACE();

#endif
