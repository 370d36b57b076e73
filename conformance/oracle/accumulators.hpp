// Accumulators, from their description in docs/accumulators.md.
#pragma once

#include "conformance/oracle/exact.hpp"

namespace isobit::conformance {

inline constexpr int64_t narrow_words = 12;
inline constexpr int64_t wide_words = 70;
inline constexpr uint64_t most_counted = uint64_t{1} << 56;

struct Partial {
  explicit Partial(int64_t word_count) : words(word_count) {}
  // Reads the accumulator with this index.
  Partial(const Array& array, int64_t index);

  void write(Array& array, int64_t index) const;
  // How many bits of `sum` lie below the binary point.
  [[nodiscard]] int64_t point() const { return 32 * (words - 2); }
  // A finite value in the unit of `sum`.
  [[nodiscard]] mpz_class scaled(double value) const;

  int64_t words;
  uint64_t flags = 0;
  uint64_t count = 0;
  mpz_class sum;
};

Answer answer_accumulators(const Call& call);

}  // namespace isobit::conformance
