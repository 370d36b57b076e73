// bf16 add and mul on the integer significands, in lanes of 16 bits. Only AVX-512 can shift such
// lanes by varying counts, so every shift is a product or a sequence of optional fixed ones.
// A vector of ordinary values and zeros takes a short way, and any other the general one.
#if defined(ISOBIT_CPU_BF16_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ISOBIT_CPU_BF16_INL
#undef ISOBIT_CPU_BF16_INL
#else
#define ISOBIT_CPU_BF16_INL
#endif

#include <isobit/arithmetic/bf16.h>

#include "plugins/cpu/simd/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace isobit::cpu::HWY_NAMESPACE::bf16 {

using Tag = hn::ScalableTag<int16_t>;
using Vector = hn::Vec<Tag>;

#if HWY_TARGET == HWY_SCALAR

HWY_INLINE Vector add(Vector a, Vector b) {
  return Vector(static_cast<int16_t>(isobit_bf16_add(uint16_t(a.raw), uint16_t(b.raw))));
}

HWY_INLINE Vector mul(Vector a, Vector b) {
  return Vector(static_cast<int16_t>(isobit_bf16_mul(uint16_t(a.raw), uint16_t(b.raw))));
}

#else

HWY_INLINE Vector all(int value) {
  Vector x = hn::Set(Tag(), static_cast<int16_t>(value));
#if HWY_TARGET == HWY_AVX2
  // Short of registers, GCC 12 would build each constant anew in the loop.
  asm("" : "+x"(x.raw));
#endif
  return x;
}

using Unsigned = hn::RebindToUnsigned<Tag>;

HWY_INLINE auto unsigned_of(Vector x) { return hn::BitCast(Unsigned(), x); }

// These wrap. On NEON, the compiler takes it that a signed sum or product does not.
HWY_INLINE Vector plus(Vector a, Vector b) {
  return hn::BitCast(Tag(), unsigned_of(a) + unsigned_of(b));
}
HWY_INLINE Vector times(Vector a, Vector b) {
  return hn::BitCast(Tag(), unsigned_of(a) * unsigned_of(b));
}

template <int count>
HWY_INLINE Vector shift_down(Vector x) {
  return hn::BitCast(Tag(), hn::ShiftRight<count>(unsigned_of(x)));
}

// A finite magnitude is significand * 2^(binades - 133).
struct Parts {
  Vector significand;
  Vector binades;
};

HWY_INLINE Parts unpack(Vector magnitude) {
  const Vector binades = hn::Max(shift_down<7>(magnitude) - all(1), all(0));
  return {magnitude - hn::ShiftLeft<7>(binades), binades};
}

// Shifts down by the bits of `count` from `step` to 8. Bits that are lost set the lowest one, but
// only the steps from `first_lossy` can lose any.
template <int first_lossy, int step = 1>
HWY_INLINE Vector shift_down_sticky(Vector x, Vector count) {
  Vector shifted = shift_down<step>(x);
  if constexpr (step >= first_lossy) shifted = shifted | hn::Min(x & all((1 << step) - 1), all(1));
  x = hn::IfThenElse(hn::TestBit(count, all(step)), shifted, x);
  if constexpr (step < 8) x = shift_down_sticky<first_lossy, 2 * step>(x, count);
  return x;
}

// Moves the leading bit up to bit 15, as far as the binades allow.
template <int step = 8>
HWY_INLINE Parts normalise(Parts x) {
  const auto move =
      hn::And(shift_down<16 - step>(x.significand) == all(0), x.binades > all(step - 1));
  x = {hn::IfThenElse(move, hn::ShiftLeft<step>(x.significand), x.significand),
       x.binades - hn::IfThenElseZero(move, all(step))};
  if constexpr (step > 1) x = normalise<step / 2>(x);
  return x;
}

// The magnitude nearest to significand * 2^(binades - 141), for normalised parts.
HWY_INLINE Vector round(Parts x) {
  const Vector kept = shift_down<8>(x.significand);
  const Vector up = shift_down<8>((x.significand & all(0xFF)) + all(0x7F) + (kept & all(1)));
  const Vector finite = hn::ShiftLeft<7>(hn::Min(x.binades, all(253))) + kept + up;
  const Vector rounded = hn::IfThenElse(x.binades > all(253), all(ISOBIT_BF16_INFINITY), finite);
  return hn::IfThenZeroElse(x.significand == all(0), rounded);
}

// Replaces the result where the larger input is infinite or NaN.
HWY_INLINE Vector with_specials(Vector magnitude, Vector sign, Vector large,
                                hn::Mask<Tag> invalid_if_infinite) {
  const auto infinite = large == all(ISOBIT_BF16_INFINITY);
  const auto invalid =
      hn::Or(large > all(ISOBIT_BF16_INFINITY), hn::And(infinite, invalid_if_infinite));
  return hn::IfThenElse(invalid, all(ISOBIT_BF16_NAN),
                        sign | hn::IfThenElse(infinite, large, magnitude));
}

static HWY_NOINLINE Vector add_any(Vector a, Vector b) {
  const Vector large = hn::Max(a & all(0x7FFF), b & all(0x7FFF));
  const Vector small = hn::Min(a & all(0x7FFF), b & all(0x7FFF));
  const auto subtract = (a ^ b) < all(0);
  const auto cancels = hn::And(subtract, large == small);
  const Vector larger = hn::IfThenElse((a & all(0x7FFF)) == large, a, b);
  const Parts x = unpack(large);
  const Parts y = unpack(small);
  const Vector term = shift_down_sticky<8>(hn::ShiftLeft<7>(y.significand),
                                           hn::Min(x.binades - y.binades, all(15)));
  const Vector sum =
      plus(hn::ShiftLeft<7>(x.significand), hn::IfThenElse(subtract, all(0) - term, term));
  return with_specials(round(normalise({sum, x.binades + all(1)})),
                       hn::IfThenZeroElse(cancels, larger & all(0x8000)), large, cancels);
}

static HWY_NOINLINE Vector mul_any(Vector a, Vector b) {
  const Vector large = hn::Max(a & all(0x7FFF), b & all(0x7FFF));
  const Vector small = hn::Min(a & all(0x7FFF), b & all(0x7FFF));
  const Parts x = unpack(large);
  const Parts y = unpack(small);
  Parts product =
      normalise({times(x.significand, y.significand), x.binades + y.binades - all(125)});
  if (HWY_UNLIKELY(!hn::AllFalse(Tag(), product.binades < all(0)))) {
    const Vector below = hn::Min(hn::Max(all(0) - product.binades, all(0)), all(15));
    product = {shift_down_sticky<1>(product.significand, below), hn::Max(product.binades, all(0))};
  }
  return with_specials(round(product), (a ^ b) & all(0x8000), large, small == all(0));
}

// Byte by byte; an index with its top bit set gives zero.
HWY_INLINE Vector look_up(const uint8_t* table, Vector indices) {
  const hn::Repartition<uint8_t, Tag> bytes;
  return hn::BitCast(
      Tag(), hn::TableLookupBytesOr0(hn::LoadDup128(bytes, table), hn::BitCast(bytes, indices)));
}

// x / 256 to nearest. The average keeps the carry.
HWY_INLINE Vector round_byte(Vector x) {
  const Vector bias = (shift_down<8>(x) & all(1)) + all(0x7E);
  return shift_down<7>(hn::BitCast(Tag(), hn::AverageRound(unsigned_of(x), unsigned_of(bias))));
}

// Whether x lies outside [least, end), where end is at most 2^15.
HWY_INLINE auto is_outside(Vector x, int least, int end) {
  return plus(x, all(0x8000 - end)) < all(0x8000 - end + least);
}

HWY_INLINE Vector add(Vector a, Vector b) {
  alignas(16) static constexpr uint8_t powers[16] = {1, 2, 4, 8, 16, 32, 64, 128};
  // The leading zeros of a sum, and 2 to that power, by the first four of five bits that hold a
  // one.
  alignas(16) static constexpr uint8_t zeros[16] = {4, 3, 2, 2, 1, 1, 1, 1};
  alignas(16) static constexpr uint8_t factors[16] = {16, 8, 4, 4, 2, 2, 2, 2,
                                                      1,  1, 1, 1, 1, 1, 1, 1};
  const Vector large = hn::Max(a & all(0x7FFF), b & all(0x7FFF));
  const Vector small = hn::Min(a & all(0x7FFF), b & all(0x7FFF));
  const auto both_zero = large == all(0);
  // Between these, no sum overflows or is subnormal, and a subnormal term changes nothing.
  if (HWY_UNLIKELY(
          !hn::AllFalse(Tag(), hn::AndNot(both_zero, is_outside(large, 11 << 7, 254 << 7)))))
    return add_any(a, b);
  const Vector field = large & all(0x7F80);
  const Vector gap = hn::Min(shift_down<7>((large | all(0x7F)) - small), all(15));
  // 2^(15 - gap).
  const Vector power = look_up(powers, all(0x070F) - gap * all(0x0101));
  const Vector lesser = hn::ShiftLeft<8>(small) | all(0x8000);
  const Vector term =
      hn::BitCast(Tag(), hn::MulHigh(unsigned_of(lesser), unsigned_of(power)) |
                             hn::Min(unsigned_of(times(lesser, power)), unsigned_of(all(1))));
  const Vector subtract = hn::ShiftRight<15>(a ^ b);
  Vector sum =
      plus(shift_down<1>(hn::ShiftLeft<8>(large) | all(0x8000)) - subtract, term ^ subtract);
  // A sum that cancels is a multiple of 2^6.
  const auto is_deep = shift_down<11>(sum) == all(0);
  sum = hn::IfThenElse(is_deep, hn::ShiftLeft<5>(sum), sum);
  const Vector top = shift_down<12>(sum) | all(0x8000);
  const Vector magnitude = field - hn::IfThenElseZero(is_deep, all(5 << 7)) -
                           hn::ShiftLeft<7>(look_up(zeros, top)) +
                           round_byte(times(sum, look_up(factors, top)));
  const Vector sign = hn::IfThenElse((a & all(0x7FFF)) == large, a, b) & all(0x8000);
  return hn::IfThenZeroElse((a ^ b) == all(0x8000),
                            sign | hn::IfThenZeroElse(both_zero, magnitude));
}

HWY_INLINE Vector mul(Vector a, Vector b) {
  const Vector large = hn::Max(a & all(0x7FFF), b & all(0x7FFF));
  const Vector small = hn::Min(a & all(0x7FFF), b & all(0x7FFF));
  const auto is_zero = small == all(0);
  // One less than the product's exponent, if the significands' product is under 2.
  const Vector field = plus(a & all(0x7F80), (b & all(0x7F80)) - all(128 << 7));
  const auto is_extreme = hn::Or(small < all(0x80), is_outside(field, 0, 253 << 7));
  if (HWY_UNLIKELY(
          !hn::AllFalse(Tag(), hn::Or(hn::AndNot(is_zero, is_extreme), large > all(0x7F7F)))))
    return mul_any(a, b);
  const Vector product = times((a & all(0x7F)) | all(0x80), (b & all(0x7F)) | all(0x80));
  const Vector carries = hn::ShiftRight<15>(product);
  const Vector magnitude =
      field + (carries & all(0x80)) + round_byte(plus(product, hn::AndNot(carries, product)));
  return ((a ^ b) & all(0x8000)) | hn::IfThenZeroElse(is_zero, magnitude);
}

#endif

}  // namespace isobit::cpu::HWY_NAMESPACE::bf16
HWY_AFTER_NAMESPACE();

#endif
