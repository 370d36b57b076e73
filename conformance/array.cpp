#include "conformance/array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <limits>

#include "conformance/numbers.hpp"

namespace isobit::conformance {
namespace {

// One real number of an element.
struct Part {
  Dtype dtype;
  uint64_t bits;
};

std::vector<Part> parts_of(const Array& array, int64_t index) {
  if (describe(array.dtype).type_class != ISOBIT_CLASS_COMPLEX)
    return {{array.dtype, array.bits(index)}};
  std::vector<Part> parts(2, {describe(array.dtype).part, 0});
  for (int64_t part = 0; part < 2; ++part) {
    std::memcpy(&parts[part].bits, &array.bytes[(2 * index + part) * array.width / 2],
                array.width / 2);
  }
  return parts;
}

uint64_t sign_of(Dtype dtype) { return uint64_t{1} << (describe(dtype).bits - 1); }

bool is_nan(Part part) {
  const uint64_t magnitude = part.bits & (sign_of(part.dtype) - 1);
  if (const auto format = find_format(part.dtype)) return magnitude > format->infinity();
  return (part.dtype == ISOBIT_F8E4M3 && magnitude == 0x7F) ||
         (part.dtype == ISOBIT_F8E5M2 && magnitude > 0x7C);
}

// A number that grows with the value.
uint64_t rank_of(Part part) {
  const uint64_t sign = sign_of(part.dtype);
  const uint32_t type_class = describe(part.dtype).type_class;
  if (type_class == ISOBIT_CLASS_FLOAT && (part.bits & sign) != 0) return ~part.bits & (sign - 1);
  return type_class == ISOBIT_CLASS_FLOAT || type_class == ISOBIT_CLASS_SIGNED ? part.bits ^ sign
                                                                               : part.bits;
}

uint64_t distance(Part x, Part y) {
  if (is_nan(x) != is_nan(y)) return std::numeric_limits<uint64_t>::max();
  const uint64_t steps = std::max(rank_of(x), rank_of(y)) - std::min(rank_of(x), rank_of(y));
  return is_nan(x) ? std::min<uint64_t>(steps, 1) : steps;
}

std::string text_of(Part part) {
  if (is_float(part.dtype)) {
    const double value = Floats(part.dtype).decode(part.bits);
    return part.dtype == ISOBIT_F64 ? fmt::format("{}", value)
                                    : fmt::format("{}", static_cast<float>(value));
  }
  if (describe(part.dtype).type_class != ISOBIT_CLASS_SIGNED) return std::to_string(part.bits);
  return std::to_string(static_cast<int64_t>(rank_of(part) - sign_of(part.dtype)));
}

}  // namespace

Array::Array(Dtype element_type, Shape sizes, std::vector<std::byte> contents)
    : dtype(element_type),
      shape(std::move(sizes)),
      count(element_count(shape)),
      width(element_bytes(dtype)),
      bytes(std::move(contents)) {
  bytes.resize(packed_bytes(layout()));
}

std::vector<int64_t> offsets_of(const Layout& layout) {
  std::vector<int64_t> offsets{0};
  for (uint32_t axis = 0; axis < layout.rank; ++axis) {
    std::vector<int64_t> longer;
    longer.reserve(offsets.size() * layout.shape[axis]);
    for (const int64_t start : offsets) {
      for (int64_t step = 0; step < layout.shape[axis]; ++step)
        longer.push_back(start + step * layout.strides[axis]);
    }
    offsets = std::move(longer);
  }
  return offsets;
}

int64_t offset_at(const Layout& layout, int64_t index) {
  int64_t offset = 0;
  for (uint32_t axis = layout.rank; axis-- > 1; index /= layout.shape[axis])
    offset += index % layout.shape[axis] * layout.strides[axis];
  return layout.rank == 0 ? 0 : offset + index * layout.strides[0];
}

uint64_t ulp_distance(const Array& a, const Array& b, int64_t index) {
  if (a.dtype != ISOBIT_F4E2M1 &&
      std::memcmp(&a.bytes[index * a.width], &b.bytes[index * a.width], a.width) == 0)
    return 0;
  if (!is_complex(a.dtype)) return distance({a.dtype, a.bits(index)}, {a.dtype, b.bits(index)});
  const std::vector<Part> these = parts_of(a, index);
  const std::vector<Part> those = parts_of(b, index);
  return std::max(distance(these.front(), those.front()), distance(these.back(), those.back()));
}

std::string value_text(const Array& array, int64_t index) {
  const std::vector<Part> parts = parts_of(array, index);
  if (parts.size() == 1) return text_of(parts[0]);
  const std::string imaginary = text_of(parts[1]);
  return text_of(parts[0]) + (imaginary.starts_with('-') ? "" : "+") + imaginary + "i";
}

std::string element_text(const Array& array, int64_t index) {
  std::vector<std::string> patterns;
  for (const Part& part : parts_of(array, index)) {
    patterns.push_back(fmt::format("0x{:0{}x}", part.bits, describe(part.dtype).bits / 4));
  }
  return fmt::format("{} ({})", value_text(array, index), fmt::join(patterns, " "));
}

}  // namespace isobit::conformance
