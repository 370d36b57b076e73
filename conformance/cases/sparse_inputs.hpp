// The inputs of the sparse ops, which depend on each other and on the op's attributes.
#pragma once

#include "conformance/oracle/oracle.hpp"

namespace isobit::conformance {

// Where the entries lie. Each has the whole diagonal and `size` rows, unless it says otherwise.
enum class Sparsity : uint8_t {
  grid_2d,  // Of `size` points a side.
  grid_3d,
  scattered,  // Up to a dozen entries a row, anywhere.
  banded,
  dense,
  diagonal,
  arrow_first,  // That row and that column are full.
  arrow_last,
  skewed,        // The lengths follow a power law, and one row near the end is full.
  chain,         // One row in each level.
  wide_levels,   // Two levels of `size` rows.
  mixed_levels,  // Levels of about `size` rows, and runs of narrow ones between them.
  empty_rows,    // Alone and in runs, the first and the last among them.
  no_entries,
  flat,  // Three times as many columns.
  tall,  // A third as many.
  // Each of these is many hard sums, which share no entry.
  short_sums,    // `size` of them.
  chained_sums,  // The same, and stored zeros put each in levels of its own.
  long_sums,     // The longest have `size` terms.
};

enum class HardSum : uint8_t {
  ties,        // On a tie, or off it by anything down to the least product.
  cancelling,  // To nothing, to a small term, or to the part of a product that rounding would lose.
  zeros,       // Of both signs, and negative sums that round to zero.
  subnormal,
  overflow,  // On the way, at the end, or nearly.
  specials,
};

// What makes a few pivots fail.
enum class Spoiling : uint8_t {
  none,
  zero,  // With the shift, if there is one.
  negative,
  eliminated,  // The diagonal is sound until the other terms are subtracted.
  infinite,
  nan,
  threshold,  // The largest magnitude that fails. Unspoilt, they are the least that passes.
};

struct SparseSpec {
  Sparsity sparsity;
  int64_t size;
  HardSum sums = HardSum::ties;
  bool lacks_diagonals = false;  // Some, and none in the first third of the rows.
  Shape sides{};                 // The axes of trsv's b after the first.
  Spoiling spoiling = Spoiling::none;
  Dtype indices = ISOBIT_I32;
  uint64_t pattern_seed = 0;
};

// For a call that lacks only its inputs. `seed` changes the values, and leaves the pattern.
// Whatever the op must not read is NaN.
Arrays make_sparse_inputs(const Call& call, const SparseSpec& spec, const std::string& name,
                          uint64_t seed, bool is_spoilt);

}  // namespace isobit::conformance
