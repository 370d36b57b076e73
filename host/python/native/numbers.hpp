// Python's numbers, and what they are in a dtype.
#pragma once

#include <array>
#include <bit>
#include <optional>

#include "host/python/native/bridge.hpp"

namespace isobit::python {

struct Number {
  Dtype dtype;  // bool, i64, f64 or c128; or u64, above the range of i64.
  std::array<uint64_t, 2> bits;

  [[nodiscard]] double real() const {
    return dtype == ISOBIT_I64 ? static_cast<double>(static_cast<int64_t>(bits[0]))
                               : std::bit_cast<double>(bits[0]);
  }
  [[nodiscard]] double imaginary() const { return std::bit_cast<double>(bits[1]); }
};

// Takes an array library's scalars too.
std::optional<Number> read_number(nb::handle value);

// One element's bytes, rounded once. Nothing if it is out of range, or a part would be lost.
std::optional<std::array<uint64_t, 2>> element_of(const Number& number, Dtype dtype);

}  // namespace isobit::python
