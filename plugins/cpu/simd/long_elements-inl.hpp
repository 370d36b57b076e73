// Steps of elementwise.cpp on elements of 64 bits.
#if defined(ISOBIT_CPU_LONG_ELEMENTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ISOBIT_CPU_LONG_ELEMENTS_INL
#undef ISOBIT_CPU_LONG_ELEMENTS_INL
#else
#define ISOBIT_CPU_LONG_ELEMENTS_INL
#endif

#include "plugins/cpu/simd/halves-inl.hpp"

#if ISOBIT_IS_MAIN_TARGET
HWY_BEFORE_NAMESPACE();
namespace isobit::cpu::HWY_NAMESPACE {

template <Map map>
struct DoubleStep {
  using In = double;
  using Tag = Doubles;
  static constexpr bool is_binary = true;
  static HWY_INLINE auto compute(const In* a, const In* b) {
    const DoubleVector x = operate<map>(hn::LoadU(Tag(), a), hn::LoadU(Tag(), b));
    return hn::IfThenElse(x == x, x, wide(isobit_wide_of_bits(isobit_nan(ISOBIT_F64))));
  }
};

template <Map map>
struct LongStep {
  using In = uint64_t;
  using Tag = hn::RebindToUnsigned<Doubles>;
  using Vector = hn::Vec<Tag>;
  static constexpr bool is_binary = true;
  static HWY_INLINE auto compute(const In* a, const In* b) {
    const Vector x = hn::LoadU(Tag(), a);
    const Vector y = hn::LoadU(Tag(), b);
    if constexpr (map == MAP_MUL) {
      return lows(x, y) +
             hn::ShiftLeft<32>(lows(hn::ShiftRight<32>(x), y) + lows(x, hn::ShiftRight<32>(y)));
    } else {
      return operate<map>(x, y);
    }
  }
  // The product of the lower halves.
  static HWY_INLINE Vector lows(Vector x, Vector y) {
    return hn::MulEven(hn::BitCast(Words(), x), hn::BitCast(Words(), y));
  }
};

// As isobit_single_products, for both parts of c64 values.
struct ComplexProductStep {
  using In = float;
  using Tag = Singles;
  static constexpr bool is_binary = true;
  static HWY_INLINE auto compute(const In* a, const In* b) {
    return narrow<ISOBIT_F32>(
        hn::Combine(Tag(), half(a + double_lanes, b + double_lanes), half(a, b)));
  }
  static HWY_INLINE hn::Vec<NarrowedDoubles> half(const In* a, const In* b) {
    const hn::RebindToUnsigned<Doubles> longs;
    const DoubleVector x = load_widened(a);
    const DoubleVector y = load_widened(b);
    const DoubleVector imaginary = hn::Xor(hn::DupOdd(x), hn::OddEven(wide(0.0), wide(-0.0)));
    const DoubleVector first = hn::DupEven(x) * y;
    const DoubleVector second = imaginary * hn::Reverse2(Doubles(), y);
    DoubleVector sum = first + second;
    // Every tie of f32 ends in 28 zeros, and any other sum may be rounded twice.
    const auto bits = hn::BitCast(longs, sum);
    if (HWY_UNLIKELY(!hn::AllFalse(longs, hn::ShiftLeft<36>(bits) == hn::Zero(longs)))) {
      sum = first;
      const DoubleVector lost = two_sum(sum, second);
      const auto inward = hn::ShiftRight<63>(bits ^ hn::BitCast(longs, lost));
      const DoubleVector odd = hn::BitCast(Doubles(), (bits - inward) | hn::Set(longs, 1));
      sum = hn::IfThenElse(hn::Abs(lost) > wide(0.0), odd, sum + wide(0.0));
    }
    return round_to_singles(sum);
  }
};

}  // namespace isobit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
