// Steps of elementwise.cpp on f8 and f4, for the targets that convert f16. Moved up to the top of
// an f16, the bits of these formats are their value times a power of two, subnormals included.
#if defined(ISOBIT_CPU_SMALL_FLOATS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ISOBIT_CPU_SMALL_FLOATS_INL
#undef ISOBIT_CPU_SMALL_FLOATS_INL
#else
#define ISOBIT_CPU_SMALL_FLOATS_INL
#endif

#include "plugins/cpu/simd/halves-inl.hpp"

#if ISOBIT_IS_MAIN_TARGET
HWY_BEFORE_NAMESPACE();
namespace isobit::cpu::HWY_NAMESPACE::small {

using Shorts = hn::Repartition<uint16_t, Singles>;
using Bytes = hn::Repartition<uint8_t, Shorts>;
using ShortVector = hn::Vec<Shorts>;

// How many more bits of fraction f16 has.
template <Dtype dtype>
constexpr int spare_bits = dtype == ISOBIT_F8E4M3   ? 7
                           : dtype == ISOBIT_F8E5M2 ? 8
                                                    : 9;

// The value, divided by that of the f16.
template <Dtype dtype>
constexpr float scale = dtype == ISOBIT_F8E4M3   ? 0x1p8F
                        : dtype == ISOBIT_F8E5M2 ? 1
                                                 : 0x1p14F;

template <Dtype dtype, class Tag>
HWY_INLINE auto load_as_f16(Tag tag, const uint8_t* values) {
  const auto bytes = hn::LoadU(hn::Rebind<int8_t, Tag>(), reinterpret_cast<const int8_t*>(values));
  const auto moved = hn::ShiftLeft<spare_bits<dtype>>(
      hn::BitCast(tag, hn::PromoteTo(hn::RebindToSigned<Tag>(), bytes)));
  if constexpr (dtype == ISOBIT_F8E4M3) {
    // Bit 14 is a copy of the sign. Only a NaN carries into it, and so sets it.
    return moved ^ ((moved + hn::Set(tag, 0x80)) & hn::Set(tag, 0x4000));
  } else if constexpr (dtype == ISOBIT_F4E2M1) {
    return (moved | hn::ShiftLeft<3>(moved & hn::Set(tag, 0x1000))) & hn::Set(tag, 0x8E00);
  } else {
    return moved;
  }
}

template <class Vector>
HWY_INLINE SingleVector widen(Vector halves) {
  return hn::PromoteTo(Singles(), hn::BitCast(hn::Rebind<hwy::float16_t, Singles>(), halves));
}

template <Dtype dtype>
HWY_INLINE SingleVector times_scale(SingleVector x, bool inverse = false) {
  if constexpr (scale<dtype> == 1) return x;
  return x * hn::Set(Singles(), inverse ? 1 / scale<dtype> : scale<dtype>);
}

HWY_INLINE ShortVector round_to_f16(SingleVector lower, SingleVector upper) {
  const hn::Rebind<hwy::float16_t, Singles> f16;
  return hn::Combine(Shorts(), hn::BitCast(Halves(), hn::DemoteTo(f16, upper)),
                     hn::BitCast(Halves(), hn::DemoteTo(f16, lower)));
}

template <Dtype dtype>
HWY_INLINE auto round_magnitude(ShortVector bits) {
  const auto all = [](int value) { return hn::Set(Shorts(), static_cast<uint16_t>(value)); };
  constexpr int dropped = spare_bits<dtype>;
  const ShortVector magnitude = bits & all(0x7FFF);
  const ShortVector rounded = hn::ShiftRight<dropped>(magnitude + all((1 << (dropped - 1)) - 1) +
                                                      (hn::ShiftRight<dropped>(bits) & all(1)));
  return hn::BitCast(hn::RebindToSigned<Shorts>(), rounded);
}

// Clamps each lane to a signed byte.
template <class Vector>
HWY_INLINE hn::Vec<hn::RebindToSigned<Bytes>> squeeze(Vector lower, Vector upper) {
#if HWY_TARGET == HWY_AVX2
  // Highway takes five instructions.
  return {_mm256_permute4x64_epi64(_mm256_packs_epi16(lower.raw, upper.raw), 0xD8)};
#else
  const hn::Rebind<int8_t, Shorts> half;
  return hn::Combine(hn::RebindToSigned<Bytes>(), hn::DemoteTo(half, upper),
                     hn::DemoteTo(half, lower));
#endif
}

// Rounds f16 values again, so their own rounding must have done no harm.
template <Dtype dtype>
HWY_INLINE auto round_again(ShortVector lower, ShortVector upper) {
  const hn::RebindToSigned<Shorts> shorts;
  const hn::RebindToSigned<Bytes> tag;
  const auto all = [&](int value) { return hn::Set(tag, static_cast<int8_t>(value)); };
  const auto rounded = squeeze(round_magnitude<dtype>(lower), round_magnitude<dtype>(upper));
  const auto negative = squeeze(hn::BitCast(shorts, lower), hn::BitCast(shorts, upper));
  // A quiet NaN of f16 rounds to more than infinity does.
  constexpr int infinity = dtype == ISOBIT_F8E4M3 ? 0x7E : 0x7C00 >> spare_bits<dtype>;
  const auto finite = dtype == ISOBIT_F4E2M1
                          ? hn::Min(rounded, all(7)) | hn::IfThenElseZero(negative < all(0), all(8))
                          : rounded | (negative & all(0x80));
  return hn::BitCast(Bytes(), hn::IfThenElse(rounded > all(infinity),
                                             all(static_cast<int>(isobit_nan(dtype))), finite));
}

template <Dtype dtype>
struct Widening {
  using In = uint8_t;
  using Tag = Singles;
  static constexpr bool is_binary = false;
  static HWY_INLINE auto compute(const In* a, const In*) {
    return narrow<ISOBIT_F32>(times_scale<dtype>(widen(load_as_f16<dtype>(Halves(), a))));
  }
};

template <Dtype dtype>
struct Narrowing {
  using In = float;
  using Tag = Bytes;
  static constexpr bool is_binary = false;
  static HWY_INLINE auto compute(const In* a, const In*) {
    const ShortVector lower = round_to_f16(to_odd(a), to_odd(a + single_lanes));
    const ShortVector upper =
        round_to_f16(to_odd(a + 2 * single_lanes), to_odd(a + 3 * single_lanes));
    return round_again<dtype>(lower, upper);
  }
  // To seven bits, which f16 holds from half of the least subnormal up.
  static HWY_INLINE SingleVector to_odd(const In* values) {
    const WordVector bits = bits_of(hn::LoadU(Singles(), values));
    const WordVector lost = word(0x1FFFF);
    return times_scale<dtype>(singles_of(hn::AndNot(lost, bits | ((bits & lost) + lost))), true);
  }
};

// Two values of f32 to each byte of f4.
struct Packing {
  using In = std::array<float, 2>;
  using Tag = hn::Rebind<uint8_t, Shorts>;
  static constexpr bool is_binary = false;
  static HWY_INLINE auto compute(const In* a, const In*) {
    const ShortVector pairs = hn::BitCast(
        Shorts(), Narrowing<ISOBIT_F4E2M1>::compute(reinterpret_cast<const float*>(a), nullptr));
    return hn::TruncateTo(Tag(), pairs | hn::ShiftRight<4>(pairs));
  }
};

// A sum may be rounded twice, since 11 >= 2 * 4 + 2. A product of f8e5m2 has six bits, so it is
// exact in f16 from half of the least subnormal up.
template <Map map, Dtype dtype>
struct Arithmetic {
  using In = uint8_t;
  using Tag = Bytes;
  static_assert(map != MAP_MUL || scale<dtype> == 1);
  static constexpr bool is_binary = true;
  static HWY_INLINE auto compute(const In* a, const In* b) {
    const ShortVector lower = in_f16(a, b);
    const ShortVector upper = in_f16(a + 2 * single_lanes, b + 2 * single_lanes);
    return round_again<dtype>(lower, upper);
  }
  static HWY_INLINE ShortVector in_f16(const In* a, const In* b) {
    const ShortVector x = load_as_f16<dtype>(Shorts(), a);
    const ShortVector y = load_as_f16<dtype>(Shorts(), b);
    return round_to_f16(on(hn::LowerHalf(Halves(), x), hn::LowerHalf(Halves(), y)),
                        on(hn::UpperHalf(Halves(), x), hn::UpperHalf(Halves(), y)));
  }
  static HWY_INLINE SingleVector on(hn::Vec<Halves> x, hn::Vec<Halves> y) {
    return operate<map>(widen(x), widen(y));
  }
};

}  // namespace isobit::cpu::HWY_NAMESPACE::small
HWY_AFTER_NAMESPACE();
#endif

#endif
