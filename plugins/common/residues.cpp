#include "plugins/common/residues.hpp"

#include <array>
#include <bit>
#include <cmath>

#include "plugins/common/residues.h"

namespace isobit::plugin {
namespace {

// The largest that fit a byte and share no factor.
constexpr std::array<int64_t, MOST_MODULI> values{256, 255, 253, 251, 247, 241, 239, 233, 229, 227,
                                                  223, 217, 211, 199, 197, 193, 191, 181, 179, 173};

double product_of(int64_t count) {
  double product = 1;
  for (const int64_t value : std::span(values).first(count)) product *= static_cast<double>(value);
  return product;
}

int64_t power_of_two(int exponent, int64_t modulus) {
  int64_t power = 1;
  for (; exponent > 0; --exponent) power = 2 * power % modulus;
  return power;
}

// `factor` times all the moduli but `except`, in pieces of either sign.
void write_pieces(const Moduli& moduli, int64_t factor, int64_t except, uint64_t* target) {
  std::array<int64_t, MOST_PIECES> pieces{factor};
  for (const int64_t value : std::span(values).first(moduli.count)) {
    int64_t carry = 0;
    for (int64_t at = 0; value != except && at < moduli.pieces; ++at) {
      pieces[at] = pieces[at] * value + carry;
      carry = at + 1 < moduli.pieces ? (pieces[at] + (int64_t{1} << (PIECE_BITS - 1))) >> PIECE_BITS
                                     : 0;
      pieces[at] -= carry * (int64_t{1} << PIECE_BITS);
    }
  }
  for (const int64_t piece : pieces)
    *target++ = std::bit_cast<uint64_t>(static_cast<double>(piece));
}

Modulus make_modulus(const Moduli& moduli, bool is_long, int64_t value) {
  Modulus modulus{static_cast<uint32_t>(value), static_cast<uint32_t>(UINT32_MAX / value + 1),
                  static_cast<int32_t>(((int64_t{1} << 38) + value / 2) / value)};
  modulus.single_inverse = std::bit_cast<uint32_t>(static_cast<float>(modulus.inverse) * 0x1p-32F);
  const int upper = is_long ? 31 : 0;
  for (int byte = 0; byte < 12; ++byte) {
    const int64_t weight = power_of_two(byte < 8 ? upper + 8 * byte : 8 * (byte - 8), value);
    modulus.weights[byte / 4] |= static_cast<uint32_t>(weight) << byte % 4 * 8;
  }
  // What a Whole holds for 0.
  const int64_t constant = (std::bit_cast<int64_t>(WHOLE_ROUNDER) % value + (is_long ? 1 : 0)) *
                           power_of_two(upper, value);
  modulus.offset = static_cast<uint32_t>(value - constant % value);

  int64_t others = 1;
  for (const int64_t other : std::span(values).first(moduli.count))
    others = other == value ? others : others * other % value;
  int64_t inverse = -value / 2;
  while ((inverse * others - 1) % value != 0) ++inverse;
  write_pieces(moduli, inverse, value, modulus.pieces);
  return modulus;
}

}  // namespace

int64_t moduli_needed(Dtype dtype, Dtype out_dtype, int64_t terms) {
  const double bits = isobit_fraction_bits(dtype) + isobit_fraction_bits(out_dtype) + 14 +
                      1.5 * std::log2(static_cast<double>(terms));
  const int64_t most = dtype == ISOBIT_F64 ? MOST_MODULI : MOST_SHORT_MODULI;
  int64_t count = 4;
  while (count < most && std::log2(product_of(count) / 2) < bits) ++count;
  return count;
}

Moduli make_moduli(Dtype dtype, int64_t count, int64_t terms) {
  const double product = product_of(count);
  const double limit =
      std::sqrt(product / 2) * (1 - 0x1p-8) - std::sqrt(static_cast<double>(terms)) / 2;
  Moduli moduli{.count = count,
                .pieces = std::max(std::ilogb(product) / PIECE_BITS + 1, 2),
                .limit = std::bit_cast<uint64_t>(limit),
                .inverse_product = std::bit_cast<uint64_t>(1 / product)};
  write_pieces(moduli, 1, 0, moduli.product);
  for (int64_t at = 0; at < count; ++at)
    moduli.each[at] = make_modulus(moduli, dtype == ISOBIT_F64, values[at]);
  return moduli;
}

}  // namespace isobit::plugin
