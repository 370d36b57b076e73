// The arithmetic of devices without f64, beside this processor's own.
#define ISOBIT_NO_F64
#include <isobit/arithmetic/fixed.h>

#include <bit>
#include <cmath>
#include <random>
#include <vector>

#include "testing/catch.hpp"

namespace {

double value_of(isobit_wide x) { return std::bit_cast<double>(x); }

// Bits with long runs of zeros and ones, which reach ties, carries, subnormals and infinities.
template <class Bits>
Bits awkward(std::mt19937_64& random) {
  Bits bits = static_cast<Bits>(random());
  for (int run = 0; run < 3; ++run) {
    const Bits mask = static_cast<Bits>(~uint64_t{0} >> random() % 64 << random() % 64);
    bits = random() % 2 == 0 ? bits | mask : bits & ~mask;
  }
  return bits;
}

template <class Float, class Bits>
int64_t count_disagreements(isobit_dtype dtype) {
  std::mt19937_64 random(1);
  int64_t wrong = 0;
  const auto compare = [&](uint64_t got, Float expected) {
    wrong += got != (std::isnan(expected) ? isobit_nan(dtype) : std::bit_cast<Bits>(expected));
  };
  for (int trial = 0; trial < 400'000; ++trial) {
    const auto a = awkward<Bits>(random);
    // Half of the pairs are close in magnitude, so that they overlap and cancel.
    const Bits b =
        trial % 2 == 0 ? awkward<Bits>(random) : a ^ std::rotr(awkward<Bits>(random) >> 4, 1);
    const auto x = std::bit_cast<Float>(a);
    const auto y = std::bit_cast<Float>(b);
    compare(isobit_soft_add(dtype, a, b), x + y);
    compare(isobit_soft_mul(dtype, a, b), x * y);
    compare(isobit_soft_div(dtype, a, b), x / y);
    compare(isobit_soft_sqrt(dtype, a), std::sqrt(x));
  }
  return wrong;
}

using Line = std::vector<uint32_t>;

// Of one sign half of the time, so that errors add up.
Line random_line(std::mt19937_64& random, size_t terms) {
  const uint64_t range = uint64_t{1} << random() % 7;
  const uint64_t least = random() % (255 - range);
  const uint32_t kept = random() % 2 == 0 ? 0x807FFFFF : 0x007FFFFF;
  Line line(terms);
  for (uint32_t& bits : line) bits = (random() & kept) | (least + random() % range) << 23;
  return line;
}

// |sum - the exact dot product|, to twice the precision of f64.
double error_of(isobit_wide sum, const Line& a, const Line& b) {
  double high = -value_of(sum);
  double low = 0;
  for (size_t at = 0; at < a.size(); ++at) {
    const double term = double{std::bit_cast<float>(a[at])} * std::bit_cast<float>(b[at]);
    const double next = high + term;
    low += std::fabs(high) > std::fabs(term) ? high - next + term : term - next + high;
    high = next;
  }
  return std::fabs(high + low);
}

double radius_of(isobit_estimate estimate) { return value_of(estimate.error) * 0x1.08p-53; }

isobit_line measure(const Line& line) {
  double squares = 0;
  int grain = ISOBIT_COARSEST_GRAIN;
  for (const uint32_t bits : line) {
    squares += std::pow(double{std::bit_cast<float>(bits)}, 2);
    grain = std::min(grain, isobit_grain(bits));
  }
  return isobit_fixed_line(isobit_line_of(std::bit_cast<uint64_t>(squares), grain));
}

isobit_estimate fixed_dot(const Line& a, const Line& b) {
  const isobit_line row = measure(a);
  const isobit_line column = measure(b);
  const int bits = isobit_fixed_fraction_bits(std::ssize(a));
  isobit_fixed_dot dot{};
  for (size_t at = 0; at < a.size(); ++at) {
    dot = isobit_fixed_add_product(dot, isobit_fixed_of(a[at], isobit_fixed_scale(row), bits),
                                   isobit_fixed_of(b[at], isobit_fixed_scale(column), bits));
  }
  return isobit_estimate_dot(
      isobit_fixed_sum(dot, isobit_fixed_scale(row) + isobit_fixed_scale(column), bits), row,
      column, isobit_wide_of_count(1 + a.size() / 8));
}

}  // namespace

TEST_CASE("add, mul, div and sqrt in integers agree with the processor") {
  REQUIRE(count_disagreements<double, uint64_t>(ISOBIT_F64) == 0);
  REQUIRE(count_disagreements<float, uint32_t>(ISOBIT_F32) == 0);
}

TEST_CASE("a block of products in fixed point stays inside its bound") {
  std::mt19937_64 random(2);
  int64_t outside = 0;
  for (int trial = 0; trial < 20'000; ++trial) {
    const Line a = random_line(random, 32);
    const Line b = random_line(random, 32);
    const isobit_estimate estimate =
        isobit_estimate_add_block(isobit_estimate_of(isobit_wide_zero()), a.data(), b.data(), 32);
    outside += error_of(estimate.sum, a, b) > radius_of(estimate);
  }
  REQUIRE(outside == 0);
}

TEST_CASE("a dot product in fixed point stays inside its bound") {
  std::mt19937_64 random(3);
  int64_t outside = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const size_t terms = 8 * (1 + random() % (1 << trial % 10));
    const Line a = random_line(random, terms);
    const Line b = trial % 4 == 0 ? a : random_line(random, terms);
    const isobit_estimate estimate = fixed_dot(a, b);
    outside += error_of(estimate.sum, a, b) > radius_of(estimate);
  }
  REQUIRE(outside == 0);
}

TEST_CASE("a long line that fixed point cuts off does not count as exact") {
  Line a(1 << 20);
  Line b(a.size());
  a[0] = std::bit_cast<uint32_t>(0x1p51F);
  a[1] = b[1] = std::bit_cast<uint32_t>(1.0F);
  const isobit_estimate estimate = fixed_dot(a, b);
  REQUIRE(value_of(estimate.sum) == 0);
  REQUIRE(radius_of(estimate) >= 1);
}
