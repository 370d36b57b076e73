// The simulated accelerator's cycles and graphs, as an application sees them.
#include <functional>
#include <random>

#include "testing/catch.hpp"

using namespace isobit;
using namespace isobit::testing;

namespace {

// The same values on every device.
Tensor noise(const Device& device, Dtype dtype, const Shape& shape, uint32_t seed) {
  std::mt19937 random(seed);
  std::vector<int32_t> values(element_count(shape));
  for (int32_t& value : values) value = static_cast<int32_t>(random() % 256) - 128;
  const Tensor whole = upload(open("cpu"), ISOBIT_I32, values, shape);
  const Tensor typed = dtype == ISOBIT_F32 ? sin(cast(whole, dtype)) : cast(whole, dtype);
  return device.upload(dtype, typed.to_bytes(), shape);
}

uint64_t cycles_of(const Device& device, const std::function<void()>& work) {
  const uint64_t before = device.cycles().value();
  work();
  return device.cycles().value() - before;
}

using Model = std::function<std::vector<Tensor>(const Device&, const Tensor&)>;

// Requires that the model, as a graph on the chip, has the bits of the CPU's single launches.
// Returns the cycles of one replay.
uint64_t replay_cycles(const Options& options, Dtype dtype, const Shape& shape,
                       const Model& model) {
  const Device cpu = open("cpu");
  const Device chip = open("rtl", options);
  const Graph graph(chip);
  graph.finish(model(chip, graph.input(dtype, shape)));
  uint64_t cycles = 0;
  for (const uint32_t seed : {100, 101}) {
    const std::vector<Tensor> expected = model(cpu, noise(cpu, dtype, shape, seed));
    std::vector<Tensor> outputs;
    for (const Tensor& like : expected) outputs.push_back(chip.empty(like.dtype(), like.shape()));
    const Tensor x = noise(chip, dtype, shape, seed);
    cycles = cycles_of(chip, [&] { graph.replay({x}, outputs); });
    for (size_t index = 0; index < outputs.size(); ++index)
      REQUIRE(outputs[index].digest() == expected[index].digest());
  }
  REQUIRE(graph.info().native == 1);
  return cycles;
}

uint64_t product_cycles(const Options& options, int64_t rows, int64_t terms, bool is_layer) {
  return replay_cycles(options, ISOBIT_I8, {terms}, [&](const Device& device, const Tensor& x) {
    const Tensor matrix = noise(device, ISOBIT_I8, {rows, terms}, 1);
    if (!is_layer) return std::vector{matmul(matrix, x, {.out_dtype = ISOBIT_I32})};
    return std::vector{matmul(matrix, x, noise(device, ISOBIT_I32, {rows}, 2),
                              {.attributes = {{"relu", true}, {"shift", 7}, {"saturate", true}}})};
  });
}

// The cycles that a pass takes beyond one for each word.
constexpr uint64_t latency = 3;

}  // namespace

TEST_CASE("an i8 matrix times a vector takes at most M(K + 2) + 1 cycles on one multiplier") {
  const auto [rows, terms] = GENERATE(
      table<int64_t, int64_t>({{128, 784}, {16, 8}, {1, 1}, {1, 10000}, {5000, 1}, {3, 0}}));
  const char* words = GENERATE("4096", "5");
  const uint64_t cycles =
      product_cycles({{"multipliers", "1"}, {"memory_words", words}}, rows, terms, false);
  REQUIRE(cycles <= static_cast<uint64_t>(rows * (terms + 2) + 1));
  REQUIRE(cycles >= static_cast<uint64_t>(rows * terms));
}

TEST_CASE("the default array takes an eighth of one multiplier's cycles, or fewer") {
  const uint64_t cycles = product_cycles({}, 128, 784, false);
  REQUIRE(8 * cycles <= product_cycles({{"multipliers", "1"}}, 128, 784, false));
  REQUIRE(cycles == 128 * 784 / 16 + latency);
}

TEST_CASE("a bias, a shift, a ReLU and saturation add no cycle") {
  const uint64_t cycles = product_cycles({{"multipliers", "1"}}, 16, 8, true);
  REQUIRE(cycles <= 161);
  REQUIRE(cycles == product_cycles({{"multipliers", "1"}}, 16, 8, false));
}

TEST_CASE("an elementwise op takes a cycle for each element, and a scalar at most 5") {
  const Device chip = open("rtl");
  const Dtype dtype = GENERATE(ISOBIT_F32, ISOBIT_I8, ISOBIT_I32, ISOBIT_U64);
  const Tensor scalar = noise(chip, dtype, {}, 1);
  REQUIRE(cycles_of(chip, [&] { add(scalar, scalar); }) <= 5);
  const Tensor x = noise(chip, dtype, {10000}, 2);
  REQUIRE(cycles_of(chip, [&] { add(x, x); }) == 10000 + latency);
  REQUIRE(cycles_of(chip, [&] { mul(x, x); }) == 10000 + latency);
  REQUIRE(cycles_of(chip, [&] { less(x, x); }) == 10000 + latency);
  REQUIRE(cycles_of(chip, [&] { relu(x); }) == 10000 + latency);
}

TEST_CASE("a graph fuses add and relu") {
  const Dtype dtype = GENERATE(ISOBIT_F32, ISOBIT_I8, ISOBIT_I32, ISOBIT_U16);
  REQUIRE(replay_cycles({}, dtype, {128}, [&](const Device& device, const Tensor& x) {
            return std::vector{relu(add(x, noise(device, dtype, {128}, 1)))};
          }) == 128 + latency);
}

TEST_CASE("a fused relu acts on a product after it has wrapped") {
  REQUIRE(replay_cycles({}, ISOBIT_I8, {16}, [](const Device& device, const Tensor& x) {
            return std::vector{relu(matmul(noise(device, ISOBIT_I8, {50, 16}, 1), x))};
          }) == 50 + latency);
}

TEST_CASE("a sum that anything else can read is written, and not fused") {
  const auto passes = [](const Model& model) {
    return replay_cycles({}, ISOBIT_F32, {128}, model) / (128 + latency);
  };
  REQUIRE(passes([](const Device&, const Tensor& x) {
            const Tensor sum = add(x, x);
            return std::vector{relu(sum), sum};
          }) == 2);
  REQUIRE(passes([](const Device&, const Tensor& x) {
            const Tensor sum = add(x, x);
            return std::vector{add(relu(sum), sum)};
          }) == 3);
}

TEST_CASE("a relu of a view of the sum has the CPU's bits") {
  replay_cycles({}, ISOBIT_F32, {12, 12}, [](const Device&, const Tensor& x) {
    return std::vector{relu(add(x, x).transpose()), relu(add(x, x).narrow(0, 0, 5)),
                       relu(add(x, x).narrow(0, 7, 5)), relu(copy(add(x, x).transpose()))};
  });
}

TEST_CASE("a product is not fused with a relu whose output has taken its input's memory") {
  replay_cycles({{"memory_words", "8"}}, ISOBIT_F32, {8, 16},
                [](const Device& device, const Tensor& x) {
                  const Tensor y = relu(matmul(add(x, x), noise(device, ISOBIT_F32, {16, 16}, 1)));
                  return std::vector{add(y, y)};
                });
}

TEST_CASE("graphs with a skip connection and with fan-out match the CPU") {
  const Dtype dtype = GENERATE(ISOBIT_F32, ISOBIT_I8);
  const Options options{{"memory_words", GENERATE("4096", "7", "1")}};
  SECTION("skip connections") {
    replay_cycles(options, dtype, {9, 24}, [&](const Device& device, Tensor x) {
      for (uint32_t layer = 0; layer < 3; ++layer)
        x = relu(add(x, relu(matmul(x, noise(device, dtype, {24, 24}, layer)))));
      return std::vector{x};
    });
  }
  SECTION("fan-out") {
    replay_cycles(options, dtype, {9, 24}, [&](const Device& device, const Tensor& x) {
      const Tensor shared = matmul(x, noise(device, dtype, {24, 24}, 1));
      const Tensor left = relu(shared);
      const Tensor right = relu(mul(shared, x));
      return std::vector{add(left, right), less(left, right), matmul(shared, shared.transpose())};
    });
  }
}
