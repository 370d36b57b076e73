// Known values of the elementary functions, on each device that ISOBIT_TEST_DEVICES lists with
// commas; the CPU by default.
#include "conformance/oracle/functions.hpp"

#include <cstdlib>
#include <sstream>

#include "conformance/cases/function_inputs.hpp"
#include "testing/catch.hpp"

using namespace isobit;
using namespace isobit::conformance;
using namespace isobit::testing;

namespace {

struct Known {
  const char* op;
  Dtype dtype;
  uint64_t x;
  uint64_t y;
};

constexpr uint64_t single(float x) { return std::bit_cast<uint32_t>(x); }
constexpr uint64_t wide(double x) { return std::bit_cast<uint64_t>(x); }

constexpr Known known_values[] = {
    {"exp", ISOBIT_F64, wide(12.312), wide(222348.2221101062)},
    {"sigmoid", ISOBIT_F32, 0x34C00000, 0x3F000001},
    {"gelu", ISOBIT_F32, 0x00000001, 0x00000001},
    {"gelu", ISOBIT_F32, 0x80000003, 0x80000001},
    {"gelu", ISOBIT_F32, single(-10), single(-7.619853024160526e-23F)},
    {"gelu", ISOBIT_F32, 0xFF800000, 0x80000000},
    {"exp2", ISOBIT_F32, single(-150), 0},
    {"exp2", ISOBIT_F16, 0xCE40, 0},
    {"exp2", ISOBIT_F64, wide(-1075), 0},
    {"rsqrt", ISOBIT_F32, 0x80000000, 0xFF800000},
    {"sqrt", ISOBIT_BF16, 0xBF80, 0x7FC0},
    {"sin", ISOBIT_F64, wide(1e22), wide(-0.8522008497671888)},
    // Rounding these to f64 first would give another f32.
    {"log", ISOBIT_F32, 0x3C413D3A, 0xC08E158F},
    {"log", ISOBIT_F32, 0x41178FEB, 0x400FE5E7},
    {"log", ISOBIT_F32, 0x4C5D65A5, 0x418F034B},
    {"log", ISOBIT_F32, 0x65D890D3, 0x4254D1F9},
    {"log", ISOBIT_F32, 0x6F31A8EC, 0x42845A89}};

}  // namespace

TEST_CASE("the functions and their oracle give the known values") {
  const char* listed = std::getenv("ISOBIT_TEST_DEVICES");
  std::istringstream ids(listed == nullptr ? "cpu" : listed);
  for (std::string id; std::getline(ids, id, ',');) {
    const Device device = open(id);
    for (const Known& known : known_values) {
      const auto [op, dtype, x, y] = known;
      CAPTURE(id, known.op, known.x);
      CHECK(FunctionOracle(known.op, known.dtype).quick(known.x) == known.y);
      if (!device.supports(op, dtype)) continue;
      Array input(dtype, {});
      input.set_bits(0, x);
      const Array output(dtype, {}, run(op, {device.upload(dtype, input.bytes, {})}).to_bytes());
      CHECK(output.bits(0) == known.y);
    }
  }
}

TEST_CASE("the inputs that are listed as near a tie are") {
  for (const FunctionInputs& row : inputs_near_ties) {
    for (const double x : row.values) {
      if (x == 0) continue;
      Real input(53);
      Real y(200);
      mpfr_set_d(input.get(), x, MPFR_RNDN);
      function_named(row.op).exact(y.get(), input.get(), MPFR_RNDN);
      mpfr_set_exp(y.get(), format_of(row.dtype).precision);
      mpfr_frac(y.get(), y.get(), MPFR_RNDN);
      CAPTURE(row.op, x);
      CHECK(std::fabs(std::fabs(mpfr_get_d(y.get(), MPFR_RNDN)) - 0.5) < 0x1p-20);
    }
  }
}
