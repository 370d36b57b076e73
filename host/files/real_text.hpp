// f64 values as text that reads back to the same bits, in any locale. Both functions need the
// default floating-point environment.
#pragma once

#include <isobit/arithmetic/format.h>

#include <bit>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

namespace isobit::host {

inline constexpr uint64_t fraction_mask = (uint64_t{1} << 52) - 1;
inline constexpr size_t longest_real_text = 32;

// Takes "nan", "nan(0xFRACTION)" or any other that from_chars does, with or without a minus.
inline double parse_nan(std::string_view text) {
  uint64_t fraction = 0;
  if (const size_t found = text.find("(0x"); found != std::string_view::npos) {
    std::from_chars(text.data() + found + 3, text.data() + text.size(), fraction, 16);
  }
  const bool is_given = fraction != 0 && fraction <= fraction_mask;
  return std::bit_cast<double>(
      (text.front() == '-' ? isobit_sign_bit(ISOBIT_F64) : 0) |
      (is_given ? isobit_infinity(ISOBIT_F64) | fraction : isobit_nan(ISOBIT_F64)));
}

// Rounds to nearest, also past the range. Takes a leading plus, and Fortran's D for E.
inline std::optional<double> parse_real(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (failure == std::errc::invalid_argument) return std::nullopt;
  if (const auto taken = static_cast<size_t>(end - text.data()); taken < text.size()) {
    if (*end != 'D' && *end != 'd') return std::nullopt;
    std::string spelled(text);
    spelled[taken] = 'e';
    return parse_real(spelled);
  }
  if (failure == std::errc::result_out_of_range) {
    // from_chars does not say at which end.
    static const locale_t c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
    return strtod_l(std::string(text).c_str(), nullptr, c_locale);
  }
  return std::isnan(value) ? parse_nan(text) : value;
}

// The shortest such text. Returns its end.
inline char* write_real(char* text, uint64_t bits) {
  char* const limit = text + longest_real_text;
  text = std::to_chars(text, limit, std::bit_cast<double>(bits)).ptr;
  if (isobit_is_nan(ISOBIT_F64, bits) &&
      isobit_magnitude(ISOBIT_F64, bits) != isobit_nan(ISOBIT_F64)) {
    text += std::string_view("(0x").copy(text, 3);
    text = std::to_chars(text, limit, bits & fraction_mask, 16).ptr;
    *text++ = ')';
  }
  return text;
}

}  // namespace isobit::host
