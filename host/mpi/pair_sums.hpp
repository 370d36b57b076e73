// The certified pass: sums in pairs of f64, for a block of elements that stays in the cache. The
// proofs are in docs/mpi.md.
#pragma once

#include <array>
#include <cstddef>
#include <isobit/cpp/layout.hpp>

namespace isobit::mpi {

// How a sum becomes an output.
struct Rounding {
  Dtype dtype;  // Of the terms, or of their factors.
  Dtype out_dtype;
  bool is_mean = false;
  bool relu = false;
  bool has_f64 = dtype == ISOBIT_F64;  // A bias may have it too.
};

// Each member takes the first `count` elements.
struct PairSums {
  static constexpr int64_t most = 512;
  using Row = std::array<double, most>;

  explicit PairSums(int64_t elements);

  // Adds exact terms.
  void add(Dtype dtype, const std::byte* terms);
  // Adds sums that were rounded once to f64.
  void add_rounded(const double* sums, bool may_underflow);
  void merge(const double* other_high, const double* other_low, const double* other_lost);

  // Writes the outputs that are decided, in their dtype's carrier. Lists the others, counting from
  // `first`, and returns how many they are.
  int64_t decide(const Rounding& rounding, uint64_t divisor, std::byte* outputs, int64_t first,
                 int64_t* undecided) const;

  int64_t count;
  // The three parts of an isobit_pair_sum.
  alignas(64) Row high;
  alignas(64) Row low;
  alignas(64) Row lost;
};

}  // namespace isobit::mpi
