// Paths that only tensors too large for the conformance suite take.
#include <numeric>

#include "testing/catch.hpp"

using namespace isobit;
using namespace isobit::testing;

TEST_CASE("outputs that bypass the caches are whole at any alignment", "[cpu]") {
  constexpr int64_t count = 9'000'001;
  std::vector<float> ramp(count + 3);
  std::iota(ramp.begin(), ramp.end(), 0.0F);
  const Device cpu = open();
  const Tensor x = strided(floats(cpu, ramp), {count}, {1});
  const Tensor buffer = floats(cpu, ramp);
  const Tensor shifted = strided(buffer, {count}, {1}, 1);
  Kernel(cpu, "add", {x, x}, {shifted}, {.chunk = 1001}).launch({x, x}, {shifted});
  for (int64_t at = 0; at < count; ++at) ramp[at + 1] = 2 * static_cast<float>(at);
  REQUIRE((buffer.to_vector<float>() == ramp));
}

TEST_CASE("an odd number of nibbles that bypass the caches is whole", "[cpu]") {
  constexpr size_t count = 34'000'001;
  constexpr std::array magnitudes{0.0F, 0.5F, 1.0F, 1.5F, 2.0F, 3.0F, 4.0F};
  std::vector<float> values(count);
  std::vector<uint8_t> expected(count / 2 + 1);
  for (size_t at = 0; at < count; ++at) {
    values[at] = magnitudes[at % 7];
    expected[at / 2] |= at % 7 << at % 2 * 4;
  }
  const Tensor packed =
      run("cast", {floats(open(), values)}, {.out_dtype = ISOBIT_F4E2M1, .chunk = 1001});
  REQUIRE((read_as<uint8_t>(packed) == expected));
}
