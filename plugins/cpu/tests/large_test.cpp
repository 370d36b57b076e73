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
