// IEEE 754 binary formats, and their conversion to and from f64.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <isobit/cpp/layout.hpp>
#include <limits>
#include <optional>
#include <utility>

namespace isobit::conformance {

struct FloatFormat {
  int precision;     // With the hidden bit.
  int max_exponent;  // Of the largest binade.
  int bits;

  [[nodiscard]] int min_exponent() const { return 1 - max_exponent; }
  // Of the smallest subnormal.
  [[nodiscard]] int least_exponent() const { return min_exponent() - precision + 1; }
  [[nodiscard]] uint64_t sign() const { return uint64_t{1} << (bits - 1); }
  [[nodiscard]] uint64_t least_normal() const { return uint64_t{1} << (precision - 1); }
  [[nodiscard]] uint64_t infinity() const { return sign() - least_normal(); }
  [[nodiscard]] uint64_t nan() const { return infinity() + least_normal() / 2; }
  [[nodiscard]] bool is_nan(uint64_t pattern) const { return (pattern & ~sign()) > infinity(); }
  [[nodiscard]] bool is_subnormal(uint64_t pattern) const {
    return (pattern & ~sign()) - 1 < least_normal() - 1;
  }

  [[nodiscard]] double decode(uint64_t pattern) const {
    if (is_nan(pattern)) return std::numeric_limits<double>::quiet_NaN();
    const uint64_t magnitude = pattern & ~sign();
    double value = std::bit_cast<double>((magnitude << (53 - precision)) + bias_difference());
    if (magnitude == infinity()) value = std::numeric_limits<double>::infinity();
    if (magnitude < least_normal() && bits < 64) {
      value = static_cast<double>(magnitude) *
              std::bit_cast<double>(static_cast<uint64_t>(least_exponent() + 1023) << 52);
    }
    return std::bit_cast<double>(std::bit_cast<uint64_t>(value) | (pattern & sign())
                                                                      << (64 - bits));
  }

  // Both overflow to infinity, and turn every NaN into nan().
  [[nodiscard]] uint64_t encode(double value) const { return narrow(value, false); }  // Truncates.
  [[nodiscard]] uint64_t nearest(double value) const { return narrow(value, true); }

 private:
  [[nodiscard]] uint64_t bias_difference() const {
    return static_cast<uint64_t>(1023 - max_exponent) << 52;
  }

  [[nodiscard]] uint64_t narrow(double value, bool to_nearest) const {
    if (std::isnan(value)) return nan();
    const auto wide = std::bit_cast<uint64_t>(value);
    if (bits == 64) return wide;
    constexpr uint64_t hidden_bit = uint64_t{1} << 52;
    const int binades_above_least = static_cast<int>(wide >> 52 & 0x7FF) - 1023 - min_exponent();
    const uint64_t significand = wide % hidden_bit + hidden_bit;
    // At the cap nothing is left, which is right for the zeros and subnormals of f64 too.
    const int dropped = std::min(53 - precision - std::min(binades_above_least, 0), 60);
    const uint64_t to_even = (uint64_t{1} << (dropped - 1)) - 1 + (significand >> dropped & 1);
    // The hidden bit, or a carry out of it, adds to the exponent.
    const uint64_t magnitude = std::max(binades_above_least, 0) * least_normal() +
                               ((significand + (to_nearest ? to_even : 0)) >> dropped);
    return std::min(magnitude, infinity()) | wide >> 63 << (bits - 1);
  }
};

// Nothing unless the dtype is f64, f32, f16 or bf16.
inline std::optional<FloatFormat> find_format(Dtype dtype) {
  static constexpr std::pair<Dtype, FloatFormat> formats[] = {{ISOBIT_F64, {53, 1023, 64}},
                                                              {ISOBIT_F32, {24, 127, 32}},
                                                              {ISOBIT_F16, {11, 15, 16}},
                                                              {ISOBIT_BF16, {8, 127, 16}}};
  for (const auto& [known, format] : formats) {
    if (known == dtype) return format;
  }
  return std::nullopt;
}

inline bool is_short_float(Dtype dtype) { return find_format(dtype) && dtype != ISOBIT_F64; }

inline FloatFormat format_of(Dtype dtype) {
  if (const auto format = find_format(dtype)) return *format;
  throw Error(ISOBIT_INTERNAL, "the oracle has no arithmetic for " + dtype_name(dtype));
}

}  // namespace isobit::conformance
