// Seeded inputs. They come from integer and exact arithmetic alone, so they are the same on every
// machine.
#pragma once

#include <string_view>

#include "conformance/array.hpp"

namespace isobit::conformance {

// SplitMix64 (Steele, Lea and Flood).
class Random {
 public:
  Random(uint64_t seed, std::string_view stream);

  uint64_t next() {
    uint64_t mixed = state_ += 0x9E3779B97F4A7C15;
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB;
    return mixed ^ mixed >> 31;
  }
  // Both ends included.
  int64_t between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(next() % static_cast<uint64_t>(most - least + 1));
  }
  bool one_in(int64_t count) { return between(1, count) == 1; }

 private:
  uint64_t state_;
};

enum class Fill : uint8_t {
  bits,       // Any pattern.
  counting,   // Element i holds (first + i) >> shift.
  runs,       // With runs of zeros and ones, which make ties, carries, subnormals and NaNs.
  limits,     // A fixed list of values at the ends of each dtype's range, repeated.
  any_limit,  // From that list, at random.
  near_one,   // A few steps from 1 or -1, so that sums of products cancel.
  indices,    // Below `first`, and if they can be, from -first.
  // The rest are made in f64, f32, f16 or bf16, and cast to any other dtype.
  bell,       // Around 0, with a deviation near 1.
  positive,   // In [1/2, 3/2).
  integers,   // From -8 to 8.
  wide,       // Log-uniform, over as much range as leaves products finite.
  huge,       // Near the largest finite value.
  subnormal,  // Subnormal or barely normal.
  tiny,       // So that products are subnormal.
  zeros,      // Of both signs.
  halfway,    // On, or one step off, a tie of some narrower precision.
  edges,      // A fixed list of edge values, repeated.
  specials,   // Bell-shaped, with a few NaNs, infinities and zeros.
  // The rest lay out each line along an axis, for sums along it.
  cancelling,  // Large terms that cancel in mirrored pairs, around a few small ones.
  ties,        // The same, around terms that sum to a tie, or miss it by the least amount.
  neighbours,  // Two neighbouring values in turn, whose mean is a tie.
  mirrored,    // Bell-shaped, and equal in mirrored pairs, so that products still cancel.
  powers,      // One power of two, so that products still make a tie.
};

// The length of the list of Fill::edges.
inline constexpr int64_t edge_count = 44;

struct InputSpec {
  Dtype dtype;
  Shape shape;
  Fill fill;
  int64_t axis = -1;  // Of the lines.
  int64_t first = 0;
  int shift = 0;
};

Array make_input(const InputSpec& spec, Random& random);

}  // namespace isobit::conformance
