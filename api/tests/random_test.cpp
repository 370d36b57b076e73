// The random ops where no seed leads: at the ends of their ranges, and with inexact hardware.
#include "conformance/oracle/random.hpp"

#include <isobit/arithmetic/random.h>

#include <random>

#include "testing/catch.hpp"

using namespace isobit;
using namespace isobit::conformance;
using namespace isobit::testing;

TEST_CASE("the normal recipe holds for the least and the greatest radius and angle") {
  std::mt19937_64 random;
  std::vector<uint64_t> words{0, UINT64_MAX};
  for (int shift = 0; shift < 64; ++shift) {
    const uint64_t bit = uint64_t{1} << shift;
    // Each power of two, and each place where u is doubled once more.
    for (const uint64_t word : {bit, bit - 1, 0xB500000000000000 >> shift, random() >> shift})
      words.insert(words.end(), {word, ~word, word - 1});
  }
  NormalRecipe singles(ISOBIT_F32);
  NormalRecipe doubles(ISOBIT_F64);
  for (const uint64_t word : words) {
    CAPTURE(word);
    const isobit_normal_pair narrow = isobit_normal_singles(word, word >> 32);
    REQUIRE(singles.pair(word) == std::array<double, 2>{isobit_f32_of_bits(narrow.first),
                                                        isobit_f32_of_bits(narrow.second)});
    for (const uint64_t low : {uint64_t{0}, UINT64_MAX, word}) {
      const isobit_normal_pair wide = isobit_normal_doubles(low, word);
      REQUIRE(doubles.pair((mpz_class(word) << 64) + low) ==
              std::array{std::bit_cast<double>(wide.first), std::bit_cast<double>(wide.second)});
    }
  }
  CHECK(std::hypot(singles.pair(0)[0], singles.pair(0)[1]) > 7.53);
  CHECK(std::hypot(doubles.pair(0)[0], doubles.pair(0)[1]) > 10.33);
}

TEST_CASE("a uniform value is under 1, and +0 for words of zeros") {
  CHECK(isobit_uniform_double(UINT64_MAX) == 0x3FEFFFFFFFFFFFFF);
  CHECK(isobit_uniform_single(ISOBIT_F32, UINT32_MAX) == 0x3F7FFFFF);
  CHECK(isobit_uniform_single(ISOBIT_F16, UINT32_MAX) == isobit_single_bits(ISOBIT_F16, 0x3BFF));
  CHECK(isobit_uniform_single(ISOBIT_BF16, UINT32_MAX) == 0x3F7F0000);
  CHECK(isobit_uniform_double(0) == 0);
  CHECK(isobit_uniform_single(ISOBIT_F32, 0) == 0);
}

TEST_CASE("a quotient or a root that is a few places off is mended") {
  std::mt19937 random;
  // Often at an end of its binade.
  const auto draw = [&] {
    const uint32_t fraction = random() % 2 == 0 ? random() : random() % 8 - 4;
    return static_cast<uint32_t>((100 + random() % 50) << 23 | (fraction & 0x7FFFFF));
  };
  int wrong = 0;
  for (int trial = 0; trial < 200000; ++trial) {
    const uint32_t a = draw() | static_cast<uint32_t>(trial) << 31;
    const uint32_t b = draw();
    const uint32_t quotient = isobit_bits_of_f32(isobit_f32_of_bits(a) / isobit_f32_of_bits(b));
    const uint32_t root = isobit_bits_of_f32(std::sqrt(isobit_f32_of_bits(b)));
    const uint32_t error = random() % 17 - 8;
    wrong += isobit_mend_quotient(a, b, quotient + error) != quotient ? 1 : 0;
    wrong += isobit_mend_root(b, root + error) != root ? 1 : 0;
  }
  CHECK(wrong == 0);
}

TEST_CASE("the wrappers of the random ops take any seed and offset") {
  const Device cpu = open("cpu");
  const RandomStream last{UINT64_MAX, UINT64_MAX};
  const auto expected = [&](const char* op, Dtype dtype) {
    const Attributes attributes{{"shape", {2, 3}}, {"seed", last.seed}, {"offset", last.offset}};
    return consult_oracle({op, {}, attributes, dtype}).output.bytes;
  };
  CHECK(random_bits(cpu, {2, 3}, last).to_bytes() == expected("random_bits", ISOBIT_U32));
  CHECK(random_uniform(cpu, ISOBIT_F16, {2, 3}, last).to_bytes() ==
        expected("random_uniform", ISOBIT_F16));
  CHECK(random_normal(cpu, ISOBIT_F64, {2, 3}, last).to_bytes() ==
        expected("random_normal", ISOBIT_F64));
  for (const Attribute& seed : Attributes{{"seed", -1}, {"seed", {1, 2}}, {"seed", 1.0}}) {
    require_error(ISOBIT_INVALID_ARGUMENT, "seed must be one whole number from 0 to", [&] {
      run(cpu, "random_bits", {}, {.attributes = {{"shape", 1}, seed}});
    });
  }
  require_error(ISOBIT_INVALID_ARGUMENT, "shape is given as a u64", [&] {
    run(cpu, "random_bits", {}, {.attributes = {{"shape", UINT64_MAX}}});
  });
}
