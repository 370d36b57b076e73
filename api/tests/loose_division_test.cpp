// Deciding on a device whose division and square root are not correctly rounded.
#include <isobit/arithmetic/wide.h>

#include <bit>
#include <random>

namespace {

int64_t ulps_off = 0;

double loosely(double x) { return std::bit_cast<double>(std::bit_cast<int64_t>(x) + ulps_off); }

}  // namespace

#define isobit_wide_div(a, b) loosely((a) / (b))
#define isobit_wide_sqrt(x) loosely(std::sqrt(x))
#include <isobit/arithmetic/exact_sum.h>

#include "testing/catch.hpp"

TEST_CASE("a mean at or beside a tie is right though division errs by 4 ULP") {
  ulps_off = GENERATE(-4, -1, 1, 4);
  std::mt19937_64 random(1);
  int64_t wrong = 0;
  for (int trial = 0; trial < 50'000; ++trial) {
    const uint32_t below = 0x3F800000 + random() % 0x800000;
    const uint64_t count = 2 + random() % 1000;
    const int64_t steps = trial % 25 - 12;
    const double tie_sum = (std::bit_cast<float>(below) + 0x1p-24) * static_cast<double>(count);
    isobit_exact_sum sum = isobit_exact_zero();
    isobit_long_sum overflow;
    sum.high = std::bit_cast<double>(std::bit_cast<int64_t>(tie_sum) + steps);
    const uint32_t expected = below + (steps > 0 || (steps == 0 && below % 2 == 1) ? 1 : 0);
    wrong += isobit_exact_round(ISOBIT_F32, sum, &overflow, count) != expected;
  }
  REQUIRE(wrong == 0);
}
