#include "conformance/cases/any_dtype.hpp"

#include <array>

#include "conformance/numbers.hpp"

namespace isobit::conformance {
namespace {

// Where some dtype's range ends, or its rounding ties, in order.
constexpr std::array<double, limit_count / 6> magnitudes{0,
                                                         0x1p-150,
                                                         0x1p-149,
                                                         0x1p-134,
                                                         0x1p-133,
                                                         0x1p-126,
                                                         0x1p-25,
                                                         0x1p-24,
                                                         0x1p-17,
                                                         0x1p-16,
                                                         0x1p-14,
                                                         0x1p-10,
                                                         0x1p-9,
                                                         0x1p-6,
                                                         0.25,
                                                         0.5,
                                                         0.75,
                                                         1,
                                                         1.5,
                                                         2.5,
                                                         3.5,
                                                         5,
                                                         6,
                                                         7,
                                                         127,
                                                         128,
                                                         129,
                                                         255,
                                                         256,
                                                         448,
                                                         464,
                                                         480,
                                                         32767,
                                                         32768,
                                                         57344,
                                                         61440,
                                                         65504,
                                                         65520,
                                                         65536,
                                                         0x1p24 + 1,
                                                         0x1p24 + 0x1p16,
                                                         0x1p31,
                                                         0x1p31 + 1,
                                                         0x1p32,
                                                         0x1p53,
                                                         0x1p60 + 0x1p36,
                                                         0x1p63,
                                                         0x1p64,
                                                         0x1.fep127,
                                                         0x1.ffp127,
                                                         0x1.ffffffp127,
                                                         HUGE_VAL};

// Each magnitude with both signs, and the patterns on either side.
std::vector<uint64_t> limits_of(Dtype dtype) {
  std::vector<uint64_t> limits;
  for (const double magnitude : magnitudes) {
    for (const double value : {magnitude, -magnitude}) {
      const uint64_t bits =
          is_float(dtype)
              ? Floats(dtype).nearest(value)
              : static_cast<uint64_t>(static_cast<Whole>(std::clamp(value, -0x1p64, 0x1p64)));
      limits.insert(limits.end(), {bits - 1, bits, bits + 1});
    }
  }
  return limits;
}

uint64_t with_runs(Random& random, uint32_t width) {
  uint64_t bits = random.next();
  for (int run = 0; run < 3; ++run) {
    const uint64_t ones = UINT64_MAX >> random.between(64 - width, 63);
    const uint64_t mask = ones << random.between(0, width - 1);
    bits = random.one_in(2) ? bits | mask : bits & ~mask;
  }
  return bits;
}

}  // namespace

void fill_any_dtype(const InputSpec& spec, Random& random, Array& array) {
  const isobit_dtype_info& info = describe(array.dtype);
  const uint64_t mask = array.dtype == ISOBIT_BOOL ? 1 : UINT64_MAX >> (64 - info.bits);
  const std::vector<uint64_t> limits = spec.fill == Fill::limits || spec.fill == Fill::any_limit
                                           ? limits_of(array.dtype)
                                           : std::vector<uint64_t>();
  const auto element = [&](int64_t index) -> uint64_t {
    switch (spec.fill) {
      case Fill::counting: return (spec.first + index) >> spec.shift;
      case Fill::runs: return with_runs(random, info.bits);
      case Fill::limits: return limits[index % limit_count];
      case Fill::any_limit: return limits[random.between(0, limit_count - 1)];
      case Fill::near_one: {
        const uint64_t sign = random.one_in(2) ? info.lowest & ~info.highest : 0;
        return (info.one + random.between(-3, 3)) ^ sign;
      }
      case Fill::indices: return random.between(info.lowest == 0 ? 0 : -spec.first, spec.first - 1);
      default: return random.next();
    }
  };
  for (int64_t index = 0, count = array.size(); index < count; ++index)
    array.set_bits(index, element(index) & mask);
}

}  // namespace isobit::conformance
