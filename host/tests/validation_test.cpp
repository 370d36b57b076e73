#include <numeric>
#include <random>
#include <set>

#include "testing/catch.hpp"

using namespace isobit;
using namespace isobit::testing;

namespace {

void refused(const std::string& op, const std::vector<Shape>& shapes, const Attributes& attributes,
             const std::string& part) {
  std::vector<Layout> layouts;
  for (const Shape& shape : shapes) layouts.push_back(contiguous_layout(ISOBIT_F32, shape));
  require_error(ISOBIT_INVALID_ARGUMENT, part,
                [&] { infer(op, layouts, {.attributes = attributes}); });
}

void copy_into(const Device& device, const Tensor& from, const Tensor& to) {
  Kernel(device, "copy", {from}, {to}).launch({from}, {to});
}

}  // namespace

TEST_CASE("mismatched shapes are refused with the values") {
  refused("matmul", {{3, 4}, {5, 2}}, {}, "matmul: a is 3x4 but b is 5x2; b needs 4 rows");
  refused("matmul", {{2, 3, 4}, {3, 4, 2}}, {}, "batch");
  refused("matmul", {{}, {4}}, {}, "scalar");
  refused("matmul", {{3, 4}, {4, 2}, {3}}, {}, "bias is 3");
  refused("add", {{3, 4}, {3}}, {}, "the inputs are 3x4 and 3");
  refused("add", {{3}}, {}, "takes the inputs a, b");
  refused("conv2d", {{1, 4, 5, 5}, {2, 3, 3, 3}}, {}, "needs 4 channels");
  refused("conv2d", {{1, 4, 5, 5}, {2, 4, 3, 3}}, {{"dilation", 3}}, "does not fit");
  refused("conv2d", {{1, 4, 5, 5}, {3, 2, 3, 3}}, {{"groups", 2}}, "must divide");
}

TEST_CASE("bad names and attributes are refused, with the nearest name") {
  refused("matmal", {{1}, {1}}, {}, "did you mean 'matmul'");
  refused("sum", {{3}}, {{"axes", 0}}, "did you mean 'axis'");
  refused("sum", {{3}}, {{"axis", 1}}, "axis 1 is out of range");
  refused("sum", {{3}}, {{"axis", {0, -1}}}, "listed twice");
  refused("sum", {{3}}, {{"axis", 0.5}}, "must be an integer");
  refused("sum", {{3}}, {{"keepdims", 2}}, "true or false");
  refused("conv2d", {{1, 1, 5, 5}, {1, 1, 3, 3}}, {{"stride", 0}}, "stride is 0");
  refused("conv2d", {{1, 1, 5, 5}, {1, 1, 3, 3}}, {{"padding", {1, 2, 3}}}, "1, 2 or 4");
}

TEST_CASE("nothing is promoted silently") {
  const Device cpu = open();
  require_error(ISOBIT_INVALID_ARGUMENT, "a is f32 but b is f16",
                [&] { add(cpu.empty(ISOBIT_F32, {1}), cpu.empty(ISOBIT_F16, {1})); });
}

TEST_CASE("sizes that overflow, and allocations that fail, are errors") {
  const Device cpu = open();
  const int64_t huge = int64_t{1} << 40;
  refused("add", {{huge, 1}, {huge}}, {}, "overflows");
  require_error(ISOBIT_INVALID_ARGUMENT, "negative", [&] { return cpu.empty(ISOBIT_F32, {-1}); });
  require_error(ISOBIT_INVALID_ARGUMENT, "rank 9",
                [&] { return cpu.empty(ISOBIT_F32, Shape(9, 1)); });
  require_error(ISOBIT_OUT_OF_MEMORY, "cannot allocate", [&] {
    return cpu.empty(ISOBIT_F32, {huge, 1024});
  });
  const Tensor x = floats(cpu, {1, 2});
  require_error(ISOBIT_INVALID_ARGUMENT, "overflows", [&] { sum(strided(x, {3}, {INT64_MAX})); });
  require_error(ISOBIT_UNSUPPORTED, "terms", [&] { sum(strided(x, {huge, 1024}, {0, 0})); });
  REQUIRE(sum(strided(x, {1, 2}, {INT64_MIN, 1})).to_vector<float>() == std::vector<float>{3});
}

TEST_CASE("a view must stay inside its buffer, and be aligned") {
  const Tensor x = floats(open(), {1, 2, 3, 4});
  require_error(ISOBIT_INVALID_ARGUMENT, "to byte 20, outside its buffer of 16",
                [&] { sum(strided(x, {4}, {1}, 1)); });
  require_error(ISOBIT_INVALID_ARGUMENT, "from byte -4", [&] { sum(strided(x, {4}, {-1}, 2)); });
  require_error(ISOBIT_INVALID_ARGUMENT, "past the end",
                [&] { sum(x.view(x.layout(), UINT64_MAX - 3)); });
  require_error(ISOBIT_INVALID_ARGUMENT, "multiple of 4",
                [&] { sum(x.view(strided(x, {1}, {1}).layout(), 2)); });
  REQUIRE(strided(x, {4}, {-1}, 3).to_vector<float>() == std::vector<float>{4, 3, 2, 1});
}

TEST_CASE("only an elementwise op may write to its input") {
  const Device cpu = open();
  const Tensor x = strided(floats(cpu, {1, 2, 3, 4}), {2, 2}, {2, 1});
  Kernel(cpu, "add", {x, x}, {x}).launch({x, x}, {x});
  REQUIRE(x.to_vector<float>() == std::vector<float>{2, 4, 6, 8});
  require_error(ISOBIT_INVALID_ARGUMENT, "overlaps a", [&] {
    Kernel(cpu, "matmul", {x, x}, {x}).launch({x, x}, {x});
  });
}

TEST_CASE("overlap is refused exactly when two views share an element") {
  const Device cpu = open();
  const Tensor buffer = floats(cpu, std::vector<float>(200));
  std::mt19937 random(5);
  const auto between = [&](int least, int most) {
    return static_cast<int64_t>(random() % (most - least + 1)) + least;
  };
  std::array<int, 2> seen{};
  for (int trial = 0; trial < 5000; ++trial) {
    const Shape shape{between(2, 4), between(2, 4)};
    std::array<std::multiset<int64_t>, 2> elements;
    std::vector<Tensor> views;
    for (auto& touched : elements) {
      const Shape strides{between(-12, 12), between(-5, 5)};
      const int64_t first = between(90, 110);
      for (int64_t at = 0; at < shape[0] * shape[1]; ++at)
        touched.insert(first + at / shape[1] * strides[0] + at % shape[1] * strides[1]);
      views.push_back(strided(buffer, shape, strides, first));
    }
    if (elements[0] == elements[1]) continue;
    const bool overlaps = std::ranges::any_of(
        elements[1], [&](int64_t at) { return elements[1].count(at) + elements[0].count(at) > 1; });
    ++seen.at(overlaps ? 1 : 0);
    if (overlaps) {
      require_error(ISOBIT_INVALID_ARGUMENT, "overlap",
                    [&] { copy_into(cpu, views[0], views[1]); });
    } else {
      REQUIRE_NOTHROW(copy_into(cpu, views[0], views[1]));
    }
  }
  REQUIRE(std::ranges::min(seen) > 300);
}

TEST_CASE("a launch must match what was prepared") {
  const Device cpu = open();
  const Tensor x = floats(cpu, {1, 2});
  const Tensor y = floats(cpu, {0, 0});
  const Kernel kernel(cpu, "copy", {x}, {y}, {.constant_inputs = 1});
  require_error(ISOBIT_INVALID_ARGUMENT, "not those prepared",
                [&] { kernel.launch({x}, {floats(cpu, {0})}); });
  require_error(ISOBIT_INVALID_ARGUMENT, "constant", [&] {
    kernel.launch({floats(cpu, {1, 2})}, {y});
  });
  require_error(ISOBIT_INVALID_ARGUMENT, "launched with 2", [&] { kernel.launch({x, x}, {y}); });
  require_error(ISOBIT_INVALID_ARGUMENT, "another device", [&] {
    kernel.launch({x}, {floats(open("cpu", {{"isa", "scalar"}}), {0, 0})});
  });
  kernel.launch({x}, {y});
  REQUIRE(y.to_vector<float>() == std::vector<float>{1, 2});
}
