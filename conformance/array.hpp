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
  // Of elements up to 8 bytes.
  [[nodiscard]] uint64_t bits(int64_t index) const {
    uint64_t value = 0;
    move_element(&value, bytes.data() + index * width);
    return value;
  }
  void set_bits(int64_t index, uint64_t value) {
    move_element(bytes.data() + index * width, &value);
  }
  [[nodiscard]] Layout layout() const { return contiguous_layout(dtype, shape); }

  Dtype dtype = ISOBIT_NO_DTYPE;
  Shape shape;
  int64_t count = 0;
  int64_t width = 0;
  std::vector<std::byte> bytes;

 private:
  // Constant sizes compile to one move each.
  void move_element(void* target, const void* source) const {
    switch (width) {
      case 1: std::memcpy(target, source, 1); break;
      case 2: std::memcpy(target, source, 2); break;
      case 4: std::memcpy(target, source, 4); break;
      default: std::memcpy(target, source, 8);
    }
  }
};

inline bool same_bits(const Array& a, const Array& b) {
  return a.bytes.size() == b.bytes.size() &&
         (a.bytes.empty() || std::memcmp(a.bytes.data(), b.bytes.data(), a.bytes.size()) == 0);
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
