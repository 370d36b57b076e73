// Exact sums of terms, or of products of two, in any real dtype.
#pragma once

#include "conformance/numbers.hpp"
#include "conformance/oracle/exact.hpp"

namespace isobit::conformance {

std::vector<Term> terms_of(const Call& call, size_t input);

// Builds an Answer whose outputs are sums, one after another.
class Sums {
 public:
  Sums(const Call& call, const Shape& shape);

  void add(const Term& term) { add(term, {.value = 1}); }
  void add(const Term& a, const Term& b);
  // Ends an output, which is the sum divided by `divisor`.
  void finish(uint64_t divisor = 1);
  // The bits of the sum so far, which goes on.
  uint64_t bits(uint64_t divisor = 1);
  void clear();
  Answer take() { return std::move(answer_); }

 private:
  static constexpr int bin_binades = 16;
  static constexpr int least_exponent = -2160;

  // `value` has at most 54 bits, which leaves room in a bin for 2^57 of them.
  void add_scaled(int64_t value, int exponent);
  void collect();
  [[nodiscard]] uint64_t integer_bits() const;

  const Call& call_;
  bool relu_;
  bool is_product_;
  bool is_bounded_;  // Fast mode has a bound.
  std::optional<Rounder> round_;
  std::optional<Floats> floats_;
  Real total_{2};
  Answer answer_;
  int64_t finished_ = 0;
  // Bin i holds an integer multiple of 2^(bin_binades * i + least_exponent).
  std::array<Whole, 264> bins_{};
  size_t first_bin_ = bins_.size();
  size_t end_bin_ = 0;
  mpz_class integer_;
  mpz_class bin_;
  double special_ = 0;  // The sum of the terms that are infinite or NaN.
  Whole whole_ = 0;     // The sum, if the output is an integer.
  Terms terms_;
};

}  // namespace isobit::conformance
