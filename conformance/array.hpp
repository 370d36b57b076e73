// Tensors on the host, as the oracle and the checks see them. Like all of conformance/, this shares
// no arithmetic with the backends.
#pragma once

#include <cstddef>
#include <cstring>
#include <isobit/cpp/layout.hpp>
#include <string>
#include <vector>

#include "conformance/format.hpp"

namespace isobit::conformance {

// Elements in C order.
struct Array {
  Array() = default;
  Array(Dtype element_type, Shape sizes, std::vector<std::byte> contents = {});

  [[nodiscard]] int64_t size() const { return count; }
  // For elements of up to 8 bytes. The last two need whole bytes.
  [[nodiscard]] uint64_t bits(int64_t index) const {
    if (dtype == ISOBIT_F4E2M1)
      return std::to_integer<uint64_t>(bytes[index / 2]) >> index % 2 * 4 & 15;
    uint64_t value = 0;
    read_each(index, 1, [&](int64_t, uint64_t element) { value = element; });
    return value;
  }
  void set_bits(int64_t index, uint64_t value) {
    if (dtype != ISOBIT_F4E2M1) return write_each(index, 1, [=](int64_t) { return value; });
    std::byte& pair = bytes[index / 2];
    pair ^= static_cast<std::byte>(((bits(index) ^ value) & 15) << index % 2 * 4);
  }
  void copy_element(int64_t index, const Array& source, int64_t source_index) {
    if (width <= 8) return set_bits(index, source.bits(source_index));
    std::memcpy(&bytes[index * width], &source.bytes[source_index * width], width);
  }
  // The same bytes as a line of real numbers.
  [[nodiscard]] Array parts() const {
    return {describe(dtype).part, {is_complex(dtype) ? 2 * count : count}, bytes};
  }
  // Calls visit(i, the bits of element first + i).
  template <class Visit>
  void read_each(int64_t first, int64_t length, Visit visit) const {
    with_word([=, start = bytes.data() + first * width](auto word) {
      for (int64_t at = 0; at < length; ++at) {
        std::memcpy(&word, start + at * sizeof word, sizeof word);
        visit(at, word);
      }
    });
  }
  // Sets element first + i to make(i).
  template <class Make>
  void write_each(int64_t first, int64_t length, Make make) {
    with_word([=, start = bytes.data() + first * width](auto word) {
      for (int64_t at = 0; at < length; ++at) {
        word = make(at);
        std::memcpy(start + at * sizeof word, &word, sizeof word);
      }
    });
  }
  [[nodiscard]] Layout layout() const { return contiguous_layout(dtype, shape); }

  Dtype dtype = ISOBIT_NO_DTYPE;
  Shape shape;
  int64_t count = 0;
  int64_t width = 0;
  std::vector<std::byte> bytes;

 private:
  template <class Use>
  [[gnu::always_inline]] void with_word(Use use) const {
    switch (width) {
      case 1: return use(uint8_t{});
      case 2: return use(uint16_t{});
      case 4: return use(uint32_t{});
      default: return use(uint64_t{});
    }
  }
};

inline bool same_bits(const Array& a, const Array& b) {
  return a.bytes.size() == b.bytes.size() &&
         (a.bytes.empty() || std::memcmp(a.bytes.data(), b.bytes.data(), a.bytes.size()) == 0);
}

using Arrays = std::vector<Array>;

inline bool same_bits(const Arrays& a, const Arrays& b) {
  return std::ranges::equal(a, b, [](const Array& x, const Array& y) { return same_bits(x, y); });
}

// Each element's offset in the layout, in elements and in C order.
std::vector<int64_t> offsets_of(const Layout& layout);
int64_t offset_at(const Layout& layout, int64_t index);

// How many steps lie between two elements, of which the larger part counts if they are complex. The
// two zeros are one step apart, and so are two different NaNs; a NaN is UINT64_MAX from a number.
uint64_t ulp_distance(const Array& a, const Array& b, int64_t index);

// Such as "1.5", "-3" or "1+2i".
std::string value_text(const Array& array, int64_t index);
// The value and its bits: "1.5 (0x3fc00000)".
std::string element_text(const Array& array, int64_t index);

}  // namespace isobit::conformance
