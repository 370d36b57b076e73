// The values of every real dtype, and the nearest one to a number.
#pragma once

#include <vector>

#include "conformance/format.hpp"

namespace isobit::conformance {

// Any of the seven floats.
class Floats {
 public:
  explicit Floats(Dtype dtype);

  [[nodiscard]] double decode(uint64_t bits) const;
  // With the dtype's own rules for NaN and overflow.
  [[nodiscard]] uint64_t nearest(double value) const;
  // Whether the value is one that the dtype has no room for, once rounded.
  [[nodiscard]] bool lacks(double value) const;
  [[nodiscard]] double largest() const { return decode(describe(dtype_).highest); }

 private:
  // Past the largest finite one if it overflows.
  [[nodiscard]] uint64_t nearest_step(double magnitude) const;

  Dtype dtype_;
  uint64_t sign_;
  std::optional<FloatFormat> format_;
  // Without a format: the magnitudes in order, and the one that would follow the largest.
  std::vector<double> steps_;
};

using Whole = __int128;

// An integer dtype, or bool.
class Integers {
 public:
  explicit Integers(Dtype dtype)
      : highest(describe(dtype).highest), lowest(describe(dtype).lowest == 0 ? 0 : -highest - 1) {}

  [[nodiscard]] Whole decode(uint64_t bits) const {
    return bits > highest ? bits + 2 * lowest : Whole{bits};
  }
  [[nodiscard]] uint64_t wrap(Whole value) const {
    return static_cast<uint64_t>(value & (highest - lowest));
  }

  Whole highest;
  Whole lowest;
};

inline bool is_float(Dtype dtype) { return describe(dtype).type_class == ISOBIT_CLASS_FLOAT; }

// The f64 on either side whose last bit is set, unless the value is exact. Rounding that to 51 bits
// or fewer is as good as rounding the value. `excess` has the sign of nearest - value.
inline double to_odd(double nearest, int excess) {
  if (excess == 0 || (std::bit_cast<uint64_t>(nearest) & 1) != 0) return nearest;
  return std::nextafter(nearest, excess > 0 ? -HUGE_VAL : HUGE_VAL);
}

}  // namespace isobit::conformance
