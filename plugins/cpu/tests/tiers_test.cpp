// Sums whose large terms cancel in pairs, so that what is left is known. The range of those terms
// decides which tier gets the output, and the shape which kernel.
#include <cmath>
#include <random>

#include "testing/catch.hpp"

using namespace isobit;
using namespace isobit::testing;

namespace {

struct Sizes {
  int64_t rows;
  int64_t pairs;
  int64_t columns;
};

// Row i and column j leave 2^(i % 3) times 0, a tie, or a hair over or under that tie, by j % 4.
template <class Real>
struct Cancelling {
  static constexpr Real half_place = std::numeric_limits<Real>::epsilon() / 2;

  Cancelling(Sizes sizes, int binades, Real hair)
      : terms(2 * sizes.pairs + 3), a(sizes.rows * terms), b(terms * sizes.columns) {
    std::mt19937_64 random(1);
    const auto draw = [&] {
      const auto value = static_cast<Real>(static_cast<int64_t>(random()));
      return std::ldexp(value, static_cast<int>(random() % binades) - 63 - binades / 2);
    };
    for (int64_t row = 0; row < sizes.rows; ++row) {
      Real* const line = &a[row * terms];
      for (int64_t at = 0; at < sizes.pairs; ++at) line[at] = line[terms - 1 - at] = draw();
      std::fill_n(line + sizes.pairs, 3, 1 << row % 3);
      for (int64_t column = 0; column < sizes.columns; ++column) {
        const Real left = column % 4 == 0 ? 0 : column % 4 == 2 ? 1 + 2 * half_place : 1;
        expected.push_back(left * static_cast<Real>(1 << row % 3));
      }
    }
    for (int64_t column = 0; column < sizes.columns; ++column) {
      const auto at = [&](int64_t term) -> Real& { return b[term * sizes.columns + column]; };
      for (int64_t term = 0; term < sizes.pairs; ++term)
        at(terms - 1 - term) = -(at(term) = draw());
      if (column % 4 == 0) continue;
      at(sizes.pairs) = 1;
      at(sizes.pairs + 1) = half_place;
      at(sizes.pairs + 2) = column % 4 == 1 ? 0 : column % 4 == 2 ? hair : -hair;
    }
  }

  // The signs of zeros count.
  [[nodiscard]] bool is_right(const Tensor& result) const {
    const std::vector<std::byte> bytes = result.to_bytes();
    return std::memcmp(bytes.data(), expected.data(), bytes.size()) == 0;
  }

  int64_t terms;
  std::vector<Real> a;
  std::vector<Real> b;
  std::vector<Real> expected;
};

template <class Real>
void check_product(const Device& device, Sizes sizes, int binades, Real hair,
                   Settings settings = {}) {
  const Cancelling<Real> sums(sizes, binades, hair);
  const Tensor a = device.upload(std::span(sums.a), {sizes.rows, sums.terms});
  const Tensor b = device.upload(std::span(sums.b), {sums.terms, sizes.columns});
  CAPTURE(sizes.rows, sizes.pairs, sizes.columns, binades);
  for (const uint32_t threads : {1, 3}) {
    settings.threads = threads;
    const Tensor product = device.empty(a.dtype(), {sizes.rows, sizes.columns});
    Kernel(device, "matmul", {a, b}, {product}, settings).launch({a, b}, {product});
    CHECK(sums.is_right(product));
  }
}

// Packed tiles; few rows; few columns; and segments of the terms.
constexpr Sizes shapes[] = {{41, 150, 270}, {2, 700, 1100}, {70, 300, 3}, {13, 17000, 20}};

}  // namespace

TEST_CASE("offset sums settle the zeros and ties of lines with short spans", "[cpu]") {
  for (const Sizes sizes : shapes) check_product<float>(open(), sizes, 1, 0x1p-32F);
}

TEST_CASE("offset sums leave open what lies under their error", "[cpu]") {
  for (const Sizes sizes : shapes) {
    check_product<float>(open(), sizes, 24, 0x1p-90F);
    check_product<double>(open(), sizes, 1, 0x1p-100);
  }
}

TEST_CASE("slices add terms of the whole range exactly", "[cpu]") {
  for (const Sizes sizes : shapes) check_product<float>(open(), sizes, 240, 0x1p-149F);
  check_product<double>(open(), {9, 700, 20}, 200, 0x1p-240);
}

TEST_CASE("f64 products that overflow or underflow still cancel", "[cpu]") {
  for (const int binades : {1100, 2000})
    check_product<double>(open(), {9, 700, 20}, binades, 0x1p-1074);
}

TEST_CASE("the residues' certificate leaves open what rounding the lines hides", "[cpu]") {
  const Device device = open("cpu", {{"route", "residues"}});
  for (const int binades : {1, 24, 240})
    check_product<float>(device, {34, 550, 70}, binades, binades == 1 ? 0x1p-45F : 0x1p-90F);
}

TEST_CASE("residues hold sums that fill their range, also with eleven moduli", "[cpu]") {
  const Device device = open("cpu", {{"route", "residues"}});
  // Equal elements meet the bound of Cauchy and Schwarz, and make the i8 sums their largest.
  for (const int64_t terms : {1024, 4096, 131072}) {
    for (int step = 0; step < (terms == 131072 ? 1 : 8); ++step) {
      const float value = 1.0625F + static_cast<float>(step) / 8;
      const Tensor line = floats(device, std::vector(terms, value));
      CAPTURE(terms, value);
      CHECK(run("matmul", {line, line}).to_vector<float>()[0] ==
            static_cast<float>(terms) * value * value);
    }
  }
}

TEST_CASE("residues are right in panels, and with constant operands", "[cpu]") {
  // Only a few lines of each operand fit the first.
  for (const char* limit : {"150000", "100000000"}) {
    const Device device = open("cpu", {{"route", "residues"}, {"workspace_limit", limit}});
    for (const uint64_t constants : {0, 1, 2, 3}) {
      check_product<float>(device, {100, 20, 150}, 1, 0x1p-32F, {.constant_inputs = constants});
      check_product<float>(device, {150, 20, 100}, 1, 0x1p-32F, {.constant_inputs = constants});
    }
  }
}

TEST_CASE("a constant b that is packed once reaches every tier", "[cpu]") {
  for (const Options& options : {Options{}, Options{{"isa", "scalar"}}}) {
    for (const uint64_t chunk : {0, 2000}) {
      const Settings settings{.chunk = chunk, .constant_inputs = 0b10};
      check_product<float>(open("cpu", options), {65, 150, 275}, 1, 0x1p-32F, settings);
      check_product<float>(open("cpu", options), {65, 150, 275}, 24, 0x1p-90F, settings);
      check_product<float>(open("cpu", options), {13, 1700, 20}, 1, 0x1p-32F, settings);
    }
  }
}

TEST_CASE("a fast bf16 product keeps subnormal sums, which AMX would flush", "[cpu]") {
  const Device device = open();
  for (const float value : {0x1p-56F, 0x1p-70F}) {
    const std::vector<float> values(64 * 64, value);
    const Tensor x =
        run("cast", {device.upload(std::span(values), {64, 64})}, {.out_dtype = ISOBIT_BF16});
    const Tensor product = run("matmul", {x, x}, {.mode = ISOBIT_FAST, .out_dtype = ISOBIT_F32});
    CHECK(product.to_vector<float>() == std::vector(values.size(), 64 * value * value));
  }
}

TEST_CASE("sums along a leading axis are redone in strips and segments", "[cpu]") {
  for (const Sizes sizes : {Sizes{1, 600, 150}, Sizes{1, 9000, 20}}) {
    const Cancelling<float> sums(sizes, 240, 0x1p-149F);
    const Tensor x = open().upload(std::span(sums.b), {sums.terms, sizes.columns});
    for (const uint32_t threads : {1, 3})
      CHECK(sums.is_right(run("sum", {x}, {.attributes = {{"axis", 0}}, .threads = threads})));
  }
}

TEST_CASE("a slice holds its most terms at their largest", "[cpu]") {
  // The smaller terms fill the bits below the others, and the estimate cannot see the last one.
  std::vector<float> terms(4096, 0x1.fffffep0F);
  std::fill_n(terms.begin() + 2048, 2048, -terms[0]);
  for (size_t at = 0; at < 2048; at += 64) {
    terms[at] = std::ldexp(0x1.fffffep0F, -20 - static_cast<int>(at / 64));
    terms[2048 + at / 64] = -terms[at];
  }
  terms.push_back(0x1p-100F);
  CHECK(run("sum", {floats(open(), terms)}).to_vector<float>()[0] == 0x1p-100F);
}
