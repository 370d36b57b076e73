// A rank's part of the terms of many sums, and the two ways to add up all ranks' parts.
#pragma once

#include "host/mpi/local.hpp"
#include "host/mpi/pair_sums.hpp"

namespace isobit::mpi {

// What a rank sends of its terms for the certified pass: rows that have a value for each sum.
struct Offer {
  enum class Form : int64_t {
    terms,    // The terms themselves, a row for each.
    pairs,    // The three parts of a pair sum.
    rounded,  // One row: the exact sum, rounded to f64.
  };
  static constexpr int64_t most_rows = 6;

  Form form = Form::terms;
  int64_t rows = 0;
  int64_t bytes = 0;  // Of a value.
  int64_t terms = 0;  // For a mean's count.
};

using Rows = std::array<const std::byte*, Offer::most_rows>;

class Shard {
 public:
  virtual ~Shard() = default;

  // Makes the offer's rows for a piece of the sums. `rows` point into `room`, one after another,
  // unless this points them elsewhere.
  virtual void estimate(Range piece, std::byte* room, Rows& rows) const = 0;
  // The accumulators, in C order, of the sums with these indices, or of a whole piece.
  [[nodiscard]] virtual Held accumulate(std::span<const int64_t> indices) const = 0;
  [[nodiscard]] virtual Held accumulate(Range piece) const = 0;

  // The most elements that `accumulate` may gather at once.
  static constexpr int64_t most_gathered = int64_t{1} << 21;

  // All ranks have the same of these, but for the offer.
  Rounding rounding{};
  int64_t sums = 0;
  int64_t line = 1;  // A piece holds whole lines of so many sums, or lies within one.
  bool has_estimates = true;
  Offer offer;
};

// Both are collective, and follow an `agree`. The caller must agree again before it uses the
// result.

// Rounded sums, as a line of the output dtype's carrier.
Held add_shards(Team& team, const Worker& worker, const Shard& shard);
// Wrapped sums, in place of this rank's own, which are of 32 or 64 bits and in C order.
void add_integers(Team& team, const Held& own);

}  // namespace isobit::mpi
