// Inputs with the structure of real ones, or of hostile ones, on which an error bound decides
// little. `conform` checks them and `bench` times them.
#pragma once

#include <span>

#include "conformance/cases/fill.hpp"

namespace isobit::conformance {

// A row of a product's first factor, a column of its second, or the terms of a sum.
struct Line {
  FloatFormat format;  // That the values will be rounded to.
  Random& random;
  int64_t index;
  int64_t count;  // Of lines.
  std::span<double> values;
};

using LineFill = void (*)(const Line&);

struct Structure {
  const char* name;
  LineFill rows;
  LineFill columns;
  bool suits_sums;  // Whether the rows alone show something that no other's do.
};

std::span<const Structure> structures();
const Structure& find_structure(std::string_view name);

// The rows for input 0, else the columns, along the spec's axis and whatever its fill. The dtype is
// f64, f32, f16 or bf16.
Array make_structured(const Structure& structure, size_t input, const InputSpec& spec,
                      Random& random);

}  // namespace isobit::conformance
