// A step of elementwise.cpp: products of f8e4m3, in bytes. A magnitude's bits are nearly its
// logarithm, in eighths of a binade, so those of a product are nearly their sum less the bias. What
// is missing depends only on the two fractions, and comes from tables.
#if defined(ISOBIT_CPU_F8_PRODUCT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ISOBIT_CPU_F8_PRODUCT_INL
#undef ISOBIT_CPU_F8_PRODUCT_INL
#else
#define ISOBIT_CPU_F8_PRODUCT_INL
#endif

#include "plugins/cpu/simd/halves-inl.hpp"

#if ISOBIT_IS_MAIN_TARGET
HWY_BEFORE_NAMESPACE();
namespace isobit::cpu::HWY_NAMESPACE::f8 {

using Bytes = hn::Repartition<int8_t, Singles>;
using Vector = hn::Vec<Bytes>;
using Table = std::array<int8_t, 16>;

// The bits of the exact product of 1 + f/8 and 1 + g/8, less those of 1, with four more places.
constexpr int exact_bits(int f, int g) {
  return 16 * (f + g) + std::min(2 * f * g, (8 - f) * (8 - g));
}

constexpr int nearest(int f, int g) {
  const int bits = exact_bits(f, g);
  return (bits + 7 + bits / 16 % 2) / 16;
}

// If the exponent went on below the least normal, the ties between subnormals would have the bits
// -24, -12, -6, -2, 1, 3, 5 and 7, which go down and up in turn. No two have the same fraction. So
// these are the product's bits cut off, and one less on a fraction whose tie goes down.
constexpr int reached(int f, int g) {
  const int bits = exact_bits(f, g);
  const int fraction = bits / 16 % 8;
  return bits / 16 - (bits % 16 == 0 && (fraction <= 2 || fraction == 5) ? 1 : 0);
}

// Bit g of entry f says whether the rounded bits are at least f + g + more.
constexpr Table carries(int (*rounded)(int, int), int more) {
  Table table{};
  for (int f = 0; f < 8; ++f) {
    for (int g = 0; g < 8; ++g) {
      if (rounded(f, g) >= f + g + more) table[f] = static_cast<int8_t>(table[f] | 1 << g);
    }
  }
  return table;
}

inline constexpr Table to_nearest = carries(nearest, 1);
inline constexpr Table to_sum = carries(reached, 0);
inline constexpr Table past_sum = carries(reached, 1);
inline constexpr Table single_bits{1, 2, 4, 8, 16, 32, 64, -128};
// What gives a subnormal the bits that it would have as a normal, and takes zero out of reach.
inline constexpr Table to_normal{-128, -17, -10, -7, -4, -3, -2, -1};
// How many of the ties from -6 on are reached by the bits from -8 on.
inline constexpr Table upper_ties{0, 0, 1, 1, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5, 5, 6};

struct ProductStep {
  using In = int8_t;
  using Tag = Bytes;
  static constexpr bool is_binary = true;

  static HWY_INLINE Vector compute(const In* a, const In* b) {
    const Vector x = hn::LoadU(Bytes(), a);
    const Vector y = hn::LoadU(Bytes(), b);
    // If this is subnormal too, the product is zero either way.
    const Vector larger = hn::Max(x & all(0x7F), y & all(0x7F));
    Vector smaller = hn::Min(x & all(0x7F), y & all(0x7F));
    smaller += look_up(to_normal, hn::Min(smaller, all(8)));
    const Vector sum = hn::SaturatedAdd(larger - all(56), smaller);

    const Vector column = look_up(single_bits, smaller & all(7));
    const auto carry = [&](const Table& table) HWY_ATTR {
      return minus_one_if(hn::TestBit(look_up(table, larger & all(7)), column));
    };
    const Vector normal = hn::SaturatedSub(sum, carry(to_nearest));
    // The bits reached, plus 8. They wrap only where the product is normal.
    const Vector from = sum + all(7) - carry(to_sum) - carry(past_sum);
    const Vector subnormal = look_up(upper_ties, hn::Min(from, all(15))) -
                             minus_one_if(from > all(-17)) - minus_one_if(from > all(-5));
    // Each is the larger one in its own range.
    const Vector magnitude = hn::Max(normal, subnormal);
    return hn::IfThenElse(hn::Max(magnitude, larger) == all(0x7F), all(0x7F),
                          magnitude | hn::AndNot(all(0x7F), x ^ y));
  }

  static HWY_INLINE Vector all(int8_t value) { return hn::Set(Bytes(), value); }
  static HWY_INLINE Vector minus_one_if(hn::Mask<Bytes> mask) {
    return hn::VecFromMask(Bytes(), mask);
  }
  // A negative index gives 0.
  static HWY_INLINE Vector look_up(const Table& table, Vector index) {
    return hn::TableLookupBytesOr0(hn::LoadDup128(Bytes(), table.data()), index);
  }
};

}  // namespace isobit::cpu::HWY_NAMESPACE::f8
HWY_AFTER_NAMESPACE();
#endif

#endif
