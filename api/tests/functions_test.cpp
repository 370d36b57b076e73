// Each tier of the elementary functions alone, beside MPFR.
#include "conformance/oracle/functions.hpp"

#include <isobit/arithmetic/functions.h>

#include <random>
#include <set>

#include "conformance/cases/function_inputs.hpp"
#include "testing/catch.hpp"

using namespace isobit;
using namespace isobit::conformance;

namespace {

// In the order of their codes.
constexpr std::array names{"sqrt", "rsqrt", "exp",  "exp2", "log",     "log2",
                           "sin",  "cos",   "tanh", "erf",  "sigmoid", "gelu"};

int function_count(Dtype dtype) {
  return dtype == ISOBIT_F64 ? ISOBIT_FUNCTION_SIGMOID : ISOBIT_FUNCTION_COUNT;
}

// In turn: any bits, moderate values, those near 1, and those near a multiple of pi / 2.
std::vector<uint64_t> inputs_of(Dtype dtype, int count) {
  const FloatFormat format = format_of(dtype);
  std::mt19937_64 random(dtype);
  std::vector<uint64_t> inputs;
  const auto scaled = [&](int least, int most) {
    const auto exponent = least + static_cast<int>(random() % (most - least + 1));
    return std::ldexp(static_cast<double>(static_cast<int64_t>(random())), exponent - 63);
  };
  while (std::ssize(inputs) < count) {
    inputs.push_back(random() >> (64 - format.bits));
    for (const double x : {scaled(-2, 4), scaled(-32, 11), 1 + scaled(-format.precision, -4),
                           std::round(scaled(1, 20)) * 1.5707963267948966})
      inputs.push_back(format.nearest(x));
  }
  return inputs;
}

// |f(x) - (high + low) * scale|, in units of `unit`.
double error_of(int function, double x, isobit_real_pair value, double scale, double unit) {
  Real input(53);
  Real error(200);
  mpfr_set_d(input.get(), x, MPFR_RNDN);
  function_named(names.at(function)).exact(error.get(), input.get(), MPFR_RNDN);
  mpfr_div_d(error.get(), error.get(), scale, MPFR_RNDN);
  mpfr_sub_d(error.get(), error.get(), value.high, MPFR_RNDN);
  mpfr_sub_d(error.get(), error.get(), value.low, MPFR_RNDN);
  return std::fabs(mpfr_get_d(error.get(), MPFR_RNDN) / unit);
}

}  // namespace

TEST_CASE("the estimates of f32 functions keep their proven bound") {
  const std::vector<uint64_t> inputs = inputs_of(ISOBIT_F32, 10000);
  for (int function = 0; function < ISOBIT_FUNCTION_COUNT; ++function) {
    double worst = 0;
    for (const uint64_t bits : inputs) {
      const double x = format_of(ISOBIT_F32).decode(bits);
      const double y = isobit_narrow_estimate(function, x);
      const bool is_clamped = function == ISOBIT_FUNCTION_ERF && std::fabs(x) > 4;
      if (std::isnan(x) || is_clamped || !std::isnormal(static_cast<float>(y))) continue;
      worst = std::max(worst, error_of(function, x, {y, 0}, 1, y * 0x1p-43));
    }
    CAPTURE(names.at(function));
    CHECK(worst > 0);
    CHECK(worst < 1.9);
  }
}

TEST_CASE("the estimates of sin and cos after a reduction in integers keep that bound") {
  for (const int function : {ISOBIT_FUNCTION_SIN, ISOBIT_FUNCTION_COS}) {
    double worst = 0;
    for (const uint64_t bits : inputs_of(ISOBIT_F32, 10000)) {
      const double x = format_of(ISOBIT_F32).decode(bits);
      if (!std::isfinite(x)) continue;
      const double y = isobit_far_sin(bits, function == ISOBIT_FUNCTION_COS);
      if (!std::isnan(y)) worst = std::max(worst, error_of(function, x, {y, 0}, 1, y * 0x1p-43));
    }
    CHECK(worst > 0);
    CHECK(worst < 1.9);
  }
}

TEST_CASE("the estimates of f64 functions keep the bound that they state") {
  const std::vector<uint64_t> inputs = inputs_of(ISOBIT_F64, 10000);
  for (int function = 0; function < function_count(ISOBIT_F64); ++function) {
    double worst = 0;
    for (const uint64_t bits : inputs) {
      const auto x = std::bit_cast<double>(bits);
      const isobit_paired y = isobit_paired_estimate(function, x);
      const bool is_clamped = (function == ISOBIT_FUNCTION_ERF && std::fabs(x) > 6) ||
                              (function == ISOBIT_FUNCTION_TANH && std::fabs(x) > 20);
      if (std::isnan(x) || is_clamped || !(y.error > 0)) continue;
      worst = std::max(worst, error_of(function, x, y.pair, y.scale, y.error));
    }
    CAPTURE(names.at(function));
    CHECK(worst > 0);
    CHECK(worst < 0.9);
  }
}

TEST_CASE("the refined estimates keep the bound that they state") {
  const std::vector<uint64_t> inputs = inputs_of(ISOBIT_F64, 5000);
  for (int function = ISOBIT_FUNCTION_EXP; function < ISOBIT_FUNCTION_COUNT; ++function) {
    double worst = 0;
    for (const uint64_t bits : inputs) {
      const auto x = std::bit_cast<double>(bits);
      if (!isobit_can_refine(function, x)) continue;
      const isobit_paired y = isobit_refined_estimate(function, x);
      worst = std::max(worst, error_of(function, x, y.pair, y.scale, y.error));
    }
    CAPTURE(names.at(function));
    CHECK(worst > 0);
    CHECK(worst < 0.9);
  }
}

TEST_CASE("the second tier settles ordinary inputs that the first leaves") {
  std::set<std::pair<int, Dtype>> forced;
  for (const FunctionInputs& row : inputs_near_ties) {
    const auto function = static_cast<int>(std::ranges::find(names, row.op) - names.begin());
    if (function < ISOBIT_FUNCTION_EXP) continue;
    FunctionOracle oracle(row.op, row.dtype);
    for (const double x : row.values) {
      const uint64_t bits = format_of(row.dtype).encode(x);
      if (isobit_function_first_tier(function, row.dtype, bits) == ISOBIT_UNDECIDED &&
          isobit_function_refined(function, row.dtype, bits) == oracle.exact(bits))
        forced.emplace(function, row.dtype);
    }
  }
  CHECK(std::ssize(forced) ==
        function_count(ISOBIT_F64) + function_count(ISOBIT_F32) - 2 * ISOBIT_FUNCTION_EXP);
}

TEST_CASE("the first tier settles nearly all ordinary inputs") {
  for (const Dtype dtype : {ISOBIT_F64, ISOBIT_F32}) {
    for (int function = 0; function < function_count(dtype); ++function) {
      int open = 0;
      for (int step = 1; step <= 20000; ++step) {
        const uint64_t bits = format_of(dtype).nearest(step / 4999.0);
        open += isobit_function_first_tier(function, dtype, bits) == ISOBIT_UNDECIDED ? 1 : 0;
      }
      CAPTURE(dtype, names.at(function));
      CHECK(open < 10);
    }
  }
}

TEST_CASE("each tier and each length of the integer tier rounds correctly, or does not decide") {
  for (const Dtype dtype : {ISOBIT_F64, ISOBIT_F32, ISOBIT_F16, ISOBIT_BF16}) {
    for (int function = 0; function < function_count(dtype); ++function) {
      FunctionOracle oracle(names.at(function), dtype);
      std::vector<uint64_t> wrong;
      for (const uint64_t bits : inputs_of(dtype, 300)) {
        const uint64_t expected = oracle.exact(bits);
        bool right = isobit_function(function, dtype, bits) == expected &&
                     isobit_function_in_integers(function, dtype, bits) == expected &&
                     oracle.quick(bits) == expected;
        const uint64_t refined = isobit_function_refined(function, dtype, bits);
        right &= refined == expected || refined == ISOBIT_UNDECIDED;
        for (const int limbs : {3, 4, 5, 6, 10, 12, ISOBIT_MOST_LIMBS}) {
          if (isobit_plain_result(function, dtype, bits) != ISOBIT_UNDECIDED) break;
          const uint64_t result = isobit_function_in_limbs(limbs, function, dtype, bits);
          right &= result == expected || (result == ISOBIT_UNDECIDED && limbs < ISOBIT_MOST_LIMBS);
        }
        if (!right) wrong.push_back(bits);
      }
      CAPTURE(dtype, names.at(function));
      CHECK(wrong == std::vector<uint64_t>{});
    }
  }
}

TEST_CASE("too few limbs leave a result undecided, and more decide it") {
  // Half of the least subnormal, and then 2^-149 of that more.
  constexpr int gelu = ISOBIT_FUNCTION_GELU;
  REQUIRE(isobit_function_first_tier(gelu, ISOBIT_F32, 1) == ISOBIT_UNDECIDED);
  REQUIRE(isobit_function_in_limbs(6, gelu, ISOBIT_F32, 1) == ISOBIT_UNDECIDED);
  REQUIRE(isobit_function_in_integers(gelu, ISOBIT_F32, 1) == 1);
  // 1 + 2^-53 + 2^-107.
  const auto x = std::bit_cast<uint64_t>(0x1p-53);
  REQUIRE(isobit_function_first_tier(ISOBIT_FUNCTION_EXP, ISOBIT_F64, x) == ISOBIT_UNDECIDED);
  REQUIRE(isobit_function_refined(ISOBIT_FUNCTION_EXP, ISOBIT_F64, x) == ISOBIT_UNDECIDED);
  REQUIRE(isobit_function_in_limbs(5, ISOBIT_FUNCTION_EXP, ISOBIT_F64, x) == ISOBIT_UNDECIDED);
  REQUIRE(isobit_function(ISOBIT_FUNCTION_EXP, ISOBIT_F64, x) == 0x3FF0000000000001);
  // A true tie, which only isobit_plain_result can settle.
  const auto tie = std::bit_cast<uint32_t>(-150.0F);
  REQUIRE(isobit_function_in_limbs(ISOBIT_MOST_LIMBS, ISOBIT_FUNCTION_EXP2, ISOBIT_F32, tie) ==
          ISOBIT_UNDECIDED);
  REQUIRE(isobit_function(ISOBIT_FUNCTION_EXP2, ISOBIT_F32, tie) == 0);
}
