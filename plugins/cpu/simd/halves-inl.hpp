// Vectors of f32 from and to f32, f16 and bf16. Included once for each target.
#if defined(ISOBIT_CPU_HALVES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ISOBIT_CPU_HALVES_INL
#undef ISOBIT_CPU_HALVES_INL
#else
#define ISOBIT_CPU_HALVES_INL
#endif

#include "plugins/cpu/simd/vectors-inl.hpp"

// These convert f16 in hardware. The others leave the rarer dtypes to blocks.cpp.
#define ISOBIT_IS_MAIN_TARGET \
  (HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON)

HWY_BEFORE_NAMESPACE();
namespace isobit::cpu::HWY_NAMESPACE {

using Halves = hn::Rebind<uint16_t, Singles>;
using SignedWords = hn::RebindToSigned<Singles>;

inline constexpr bool converts_f16 = ISOBIT_IS_MAIN_TARGET;

template <Dtype dtype>
using Stored = std::conditional_t<dtype == ISOBIT_F32, float, uint16_t>;

HWY_INLINE auto below(WordVector x, int32_t limit) {
  return hn::RebindMask(Words(), hn::BitCast(SignedWords(), x) < hn::Set(SignedWords(), limit));
}

template <Dtype dtype>
HWY_INLINE SingleVector load(const Stored<dtype>* values) {
  if constexpr (dtype == ISOBIT_F32) {
    return hn::LoadU(Singles(), values);
  } else if constexpr (dtype == ISOBIT_F16 && converts_f16) {
    return hn::PromoteTo(
        Singles(), hn::BitCast(hn::Rebind<hwy::float16_t, Singles>(), hn::LoadU(Halves(), values)));
  } else {
    const WordVector bits = hn::PromoteTo(Words(), hn::LoadU(Halves(), values));
    if constexpr (dtype == ISOBIT_BF16) return singles_of(hn::ShiftLeft<16>(bits));
    const WordVector magnitude = bits & word(0x7FFF);
    const WordVector rebiased = hn::ShiftLeft<13>(magnitude) + word(112 << 23);
    const SingleVector least_normal = hn::Set(Singles(), 0x1p-14F);
    const WordVector subnormal = bits_of(singles_of(rebiased + word(1 << 23)) - least_normal);
    const WordVector finite = hn::IfThenElse(below(magnitude, 0x400), subnormal, rebiased);
    const WordVector value =
        hn::IfThenElse(below(magnitude, 0x7C00), finite, rebiased + word(112 << 23));
    return singles_of(value | hn::ShiftLeft<16>(bits ^ magnitude));
  }
}

// Rounds to nearest, and makes every NaN the canonical one.
template <Dtype dtype>
HWY_INLINE auto narrow(SingleVector x) {
  x = hn::IfThenElse(x == x, x, singles_of(word(0x7FC00000)));
  const WordVector bits = bits_of(x);
  if constexpr (dtype == ISOBIT_F32) {
    return x;
  } else if constexpr (dtype == ISOBIT_BF16) {
    const WordVector rounded =
        hn::ShiftRight<16>(bits + word(0x7FFF) + (hn::ShiftRight<16>(bits) & word(1)));
    return hn::DemoteTo(Halves(), hn::BitCast(SignedWords(), rounded));
  } else if constexpr (converts_f16) {
    return hn::BitCast(Halves(), hn::DemoteTo(hn::Rebind<hwy::float16_t, Singles>(), x));
  } else {
    const WordVector magnitude = bits & word(0x7FFFFFFF);
    // Beside 0.5, the last place of f32 is that of f16's subnormals.
    const SingleVector half = hn::Set(Singles(), 0.5F);
    const WordVector subnormal = bits_of(singles_of(magnitude) + half) - bits_of(half);
    const WordVector normal = hn::ShiftRight<13>(magnitude - word(112 << 23) + word(0xFFF) +
                                                 (hn::ShiftRight<13>(magnitude) & word(1)));
    const WordVector finite =
        hn::IfThenElse(below(magnitude, 113 << 23), subnormal, hn::Min(normal, word(0x7C00)));
    const WordVector rounded = hn::IfThenElse(below(magnitude, 0x7FC00000), finite, word(0x7E00));
    return hn::DemoteTo(Halves(),
                        hn::BitCast(SignedWords(), rounded | hn::ShiftRight<16>(bits ^ magnitude)));
  }
}

template <Map map, class Vector>
HWY_INLINE Vector operate(Vector x, Vector y) {
  if constexpr (map == MAP_ADD) return x + y;
  if constexpr (map == MAP_SUB) return x - y;
  if constexpr (map == MAP_MUL) return x * y;
}

}  // namespace isobit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
