// The steps of a product by residues, around its i8 products (docs/cpu-products.md).
//
// A word holds four bytes of a group of 64 values: word j has those from j, j + 16, j + 32 and
// j + 48. Both operands order their terms in that way, so no vector is ever shuffled.
#pragma once

#include <array>
#include <span>

#include "plugins/cpu/simd/kernels.hpp"

namespace isobit::cpu {

inline constexpr int64_t residue_group = 64;
inline constexpr int64_t group_words = residue_group / 4;
// With more, a scaled element would not fit three limbs of 15 bits.
inline constexpr int64_t most_moduli = 11;
// So many products of bytes add up to 2^24 at most, which an f32 holds.
inline constexpr int64_t most_chunk_terms = 1024;

struct ResidueModulus {
  float value;
  float inverse;
  std::array<float, 2> weights;  // 2^15 and 2^30 modulo the value, nearest to zero.
  std::array<double, 3> pieces;  // As in a Modulus.
};

struct ResidueModuli {
  int64_t count;
  double inverse_product;
  std::array<double, 3> product;
  std::array<ResidueModulus, most_moduli> each;
};

// Words for each modulus, one plane after another.
struct Planes {
  uint32_t* words;
  int64_t stride;
};

// For each lane: the power of two to scale by, the largest scaled magnitude, and the sum of what
// rounding changed.
struct LaneRounding {
  alignas(64) std::array<float, residue_group> scales;
  std::array<float, residue_group> largest;
  std::array<float, residue_group> dropped;
};

// Lines side by side, each with the members of a Certificate.
struct Certificates {
  double* largest;
  double* dropped;
  double* units;  // One over the scale.

  [[nodiscard]] Certificates from(int64_t first) const {
    return {largest + first, dropped + first, units + first};
  }
};

// Of one i8 or bf16 product. a is dense, and b in panels of 64 columns with a word for each.
struct WordProduct {
  int64_t rows;
  int64_t columns;
  int64_t words;  // Along the terms.
};

struct ResidueKernels {
  double (*sum_squares)(const float* values, int64_t count);
  void (*add_column_squares)(const Block& b, double* squares);
  // Takes whole groups of a row's terms, in the first group_words lanes.
  void (*reduce_row)(const ResidueModuli& moduli, const float* terms, int64_t count,
                     LaneRounding& lanes, Planes target);
  // Takes a group of terms of a group of columns.
  void (*reduce_columns)(const ResidueModuli& moduli, const Block& b, LaneRounding& lanes,
                         Planes target);
  // Stands in for AMX.
  void (*multiply)(WordProduct size, const uint32_t* a, const uint32_t* b, int32_t* sums);
  // Sets, or adds to, the residues of whole groups of sums. Meanwhile it brings `upcoming` into the
  // cache.
  void (*shrink)(const ResidueModulus& modulus, const int32_t* sums, int64_t count, bool first,
                 uint32_t* residues, std::array<std::span<const uint32_t>, 2> upcoming);
  // For whole groups of the outputs of the row whose certificate comes first in `row`.
  void (*rebuild)(const ResidueModuli& moduli, Planes residues, int64_t count, Certificates row,
                  Certificates columns, Estimates estimates);
  // For fast products. Joins each bf16 value of `low`, in whole groups of words, and the one
  // `distance` after it. Returns the least of the magnitudes' bits less one, so zeros do not count.
  uint32_t (*join_halves)(const Block& low, int64_t distance, uint32_t* words);
};

const ResidueKernels* residue_kernels(int64_t target);

}  // namespace isobit::cpu
