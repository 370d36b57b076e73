#include "conformance/reports/text.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace isobit::conformance {
namespace {

// Controls, line separators, marks that reorder text, surrogates, and what is no character.
constexpr std::pair<char32_t, char32_t> unsafe_ranges[] = {
    {0, 0x1F},        {0x7F, 0x9F},     {0x2028, 0x202E},      {0x2066, 0x2069},
    {0xD800, 0xDFFF}, {0xFFFE, 0xFFFF}, {0x110000, 0xFFFFFFFF}};

struct Character {
  char32_t code;
  size_t length;
};

// A byte that starts no valid sequence counts as a control.
Character first_of(std::string_view text) {
  constexpr Character invalid{0, 1};
  constexpr std::array<char32_t, 5> least_of_length{0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<unsigned char>(text[0]);
  const size_t length = std::countl_one(lead);
  if (length == 0) return {lead, 1};
  if (length == 1 || length > std::min<size_t>(4, text.size())) return invalid;
  char32_t code = lead & 0x7F >> length;
  for (const unsigned char next : text.substr(1, length - 1)) {
    if (std::countl_one(next) != 1) return invalid;
    code = code << 6 | (next & 0x3F);
  }
  return code < least_of_length.at(length) ? invalid : Character{code, length};
}

}  // namespace

std::string plain_text(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const Character character = first_of(text);
    const bool unsafe = std::ranges::any_of(unsafe_ranges, [&](const auto& range) {
      return character.code >= range.first && character.code <= range.second;
    });
    result += unsafe ? "?" : text.substr(0, character.length);
    text.remove_prefix(character.length);
  }
  return result;
}

std::string markup_text(std::string_view text) {
  constexpr std::string_view special = "&<>\"'";
  constexpr std::array entities{"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
  std::string result;
  for (const char letter : plain_text(text)) {
    const size_t found = special.find(letter);
    result += found == std::string_view::npos ? std::string_view(&letter, 1) : entities.at(found);
  }
  return result;
}

}  // namespace isobit::conformance
