// The fills that every dtype has.
#pragma once

#include "conformance/cases/fill.hpp"

namespace isobit::conformance {

// The length of the list of Fill::limits.
inline constexpr int64_t limit_count = 312;

// For a real dtype, and a fill from Fill::bits to Fill::indices.
void fill_any_dtype(const InputSpec& spec, Random& random, Array& array);

}  // namespace isobit::conformance
