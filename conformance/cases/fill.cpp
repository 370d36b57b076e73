#include "conformance/cases/fill.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <cmath>
#include <utility>

#include "conformance/cases/any_dtype.hpp"
#include "conformance/numbers.hpp"

namespace isobit::conformance {
namespace {

// No expression here draws twice, since compilers order operands differently.
class Values {
 public:
  Values(Dtype dtype, Random& random) : format_(format_of(dtype)), random_(random) {}

  uint64_t element(Fill fill, int64_t index, int64_t count) {
    const int top = format_.max_exponent;
    switch (fill) {
      case Fill::positive: return format_.encode(0.5 + unit());
      case Fill::integers: return format_.encode(static_cast<double>(random_.between(-8, 8)));
      case Fill::wide: return in_binades(-top / 2 - 4, top / 2 - 4);
      case Fill::huge: return in_binades(top - 1, top);
      case Fill::subnormal: return in_binades(format_.least_exponent(), format_.min_exponent() + 1);
      case Fill::tiny:
        return in_binades(format_.least_exponent() / 2 - 3, format_.min_exponent() / 2);
      case Fill::zeros: return random_.one_in(8) ? 0 : format_.sign();
      case Fill::halfway: return halfway();
      case Fill::edges: return edge(index % edge_count);
      case Fill::specials: return random_.one_in(count / 12 + 2) ? special() : bell();
      default: return bell();
    }
  }

  void fill_line(Fill fill, std::vector<uint64_t>& line) {
    const size_t length = line.size();
    if (fill == Fill::powers || fill == Fill::neighbours) {
      const uint64_t value =
          fill == Fill::powers ? in_binades(0, 1) & ~(format_.least_normal() - 1) : bell();
      for (size_t at = 0; at < length; ++at)
        line[at] = value + (fill == Fill::neighbours ? at % 2 : 0);
      return;
    }
    // Some lines span too little for the f64 pass to err, and some too much for a pair of f64.
    const int top = static_cast<int>(random_.between(0, format_.max_exponent - 4));
    const size_t pairs = length < 3 ? 0 : (length - 3) / 2;
    for (size_t at = 0; at < pairs; ++at) {
      line[at] = fill == Fill::mirrored ? bell() : in_binades(-top, top);
      line[length - 1 - at] = line[at] ^ (fill == Fill::mirrored ? 0 : format_.sign());
    }
    const std::array<uint64_t, 4> tie = tie_terms();
    const bool vanishes = fill == Fill::cancelling && random_.one_in(4);
    for (size_t at = pairs; at < length - pairs; ++at) {
      line[at] = fill == Fill::ties ? tie.at(at - pairs) : vanishes ? 0 : bell();
    }
  }

 private:
  double unit() { return static_cast<double>(random_.next() >> 12) * 0x1p-52; }

  uint64_t bell() {
    int64_t sum = 0;
    for (int part = 0; part < 3; ++part) sum += static_cast<int64_t>(random_.next()) >> 13;
    return format_.encode(static_cast<double>(sum) * 0x1p-50);
  }

  uint64_t in_binades(int least, int most) {
    const auto exponent = static_cast<int>(random_.between(least, most));
    const uint64_t sign = random_.one_in(2) ? format_.sign() : 0;
    return sign | format_.encode(std::ldexp(1 + unit(), exponent));
  }

  uint64_t halfway() {
    // Around where f16, and f32 and bf16, become subnormal or overflow.
    constexpr std::array<std::pair<int, int>, 4> ranges{
        {{-4, 4}, {-26, 15}, {-151, -124}, {126, 127}}};
    const auto [least, most] = ranges.at(random_.between(0, format_.max_exponent > 15 ? 3 : 1));
    const uint64_t value = in_binades(least, most);
    const uint64_t half = uint64_t{1} << random_.between(0, format_.precision - 2);
    return ((value & ~(half - 1)) | half) + (random_.one_in(2) ? random_.between(-1, 1) : 0);
  }

  uint64_t special() {
    const std::array magnitudes{uint64_t{0}, uint64_t{0}, format_.infinity(), format_.infinity(),
                                format_.infinity() + 1};
    const uint64_t magnitude = magnitudes.at(random_.between(0, magnitudes.size() - 1));
    return magnitude | (random_.one_in(2) ? format_.sign() : 0);
  }

  [[nodiscard]] uint64_t edge(int64_t index) const {
    const uint64_t one = format_.encode(1);
    const uint64_t normal = format_.least_normal();
    const uint64_t infinity = format_.infinity();
    const uint64_t half_step = format_.encode(std::ldexp(1.0, -format_.precision));
    const std::array<uint64_t, edge_count / 2> magnitudes{
        0,
        1,
        3,
        normal - 1,
        normal,
        normal + 1,
        half_step,
        half_step + 1,
        format_.encode(0.5),
        one - 1,
        one,
        one + 1,
        format_.encode(1.5),
        format_.encode(65504),
        format_.encode(65520),
        format_.encode(0x1p-25),
        infinity - (format_.precision + 1) * normal,
        infinity - 1,
        infinity,
        infinity + 1,
        format_.nan(),
        format_.sign() - 1};
    return magnitudes.at(index / 2) | (index % 2 == 0 ? 0 : format_.sign());
  }

  // A value, half of its last place, and nothing or the least there is.
  std::array<uint64_t, 4> tie_terms() {
    const uint64_t value = in_binades(6, 6);
    const uint64_t half_step = format_.encode(std::ldexp(1.0, 6 - format_.precision));
    const std::array nudges{uint64_t{0}, uint64_t{1}, format_.sign() + 1};
    return {value, half_step, nudges.at(random_.between(0, 2)), 0};
  }

  FloatFormat format_;
  Random& random_;
};

// A complex number's parts have the pattern each, and an integer is a float times a large scale.
Array make_by_casting(InputSpec spec, Random& random) {
  Array array(spec.dtype, spec.shape);
  Array parts = array.parts();
  const int64_t spacing = is_complex(spec.dtype) ? 2 : 1;
  spec.dtype = find_format(parts.dtype) ? parts.dtype : ISOBIT_F16;
  const FloatFormat format = format_of(spec.dtype);
  const auto floats = is_float(parts.dtype) ? std::optional<Floats>(parts.dtype) : std::nullopt;
  const Integers integers(parts.dtype);
  for (int64_t part = 0; part < spacing; ++part) {
    const Array made = make_input(spec, random);
    for (int64_t index = 0; index < made.size(); ++index) {
      const double value = format.decode(made.bits(index));
      const double scaled =
          std::isfinite(value) ? value * static_cast<double>(integers.highest) / 4 : 0;
      parts.set_bits(
          index * spacing + part,
          floats
              ? floats->nearest(std::isfinite(value)
                                    ? std::clamp(value, -floats->largest(), floats->largest())
                                    : value)
              : integers.wrap(static_cast<Whole>(scaled * (parts.dtype == ISOBIT_BOOL ? 16 : 1))));
    }
  }
  array.bytes = std::move(parts.bytes);
  return array;
}

}  // namespace

Random::Random(uint64_t seed, std::string_view stream)
    : state_(XXH3_64bits_withSeed(stream.data(), stream.size(), seed)) {}

Array make_input(const InputSpec& spec, Random& random) {
  Array array(spec.dtype, spec.shape);
  if (spec.fill == Fill::bits && spec.dtype != ISOBIT_F4E2M1) {
    const uint64_t mask = spec.dtype == ISOBIT_BOOL ? 1 : 0xFF;
    for (std::byte& byte : array.bytes) byte = static_cast<std::byte>(random.next() & mask);
    return array;
  }
  if (spec.fill == Fill::counting && spec.dtype != ISOBIT_F4E2M1) {
    array.write_each(0, array.size(), [first = spec.first, shift = spec.shift](int64_t index) {
      return (first + index) >> shift;
    });
    return array;
  }
  if (spec.fill <= Fill::indices) {
    Array parts = array.parts();
    fill_any_dtype(spec, random, parts);
    return {spec.dtype, spec.shape, std::move(parts.bytes)};
  }
  if (is_complex(spec.dtype) && spec.fill < Fill::cancelling) {
    const InputSpec parts{describe(spec.dtype).part, {2 * array.size()}, spec.fill};
    return {spec.dtype, spec.shape, make_input(parts, random).bytes};
  }
  if (!find_format(spec.dtype)) return make_by_casting(spec, random);
  Values values(spec.dtype, random);
  if (spec.fill < Fill::cancelling || spec.shape.empty()) {
    for (int64_t index = 0; index < array.size(); ++index)
      array.set_bits(index, values.element(spec.fill, index, array.size()));
    return array;
  }
  Layout starts = array.layout();
  const int64_t axis = spec.axis < 0 ? spec.axis + starts.rank : spec.axis;
  std::vector<uint64_t> line(std::exchange(starts.shape[axis], 1));
  for (const int64_t start : offsets_of(starts)) {
    values.fill_line(spec.fill, line);
    for (int64_t at = 0; at < std::ssize(line); ++at)
      array.set_bits(start + at * starts.strides[axis], line[at]);
  }
  return array;
}

}  // namespace isobit::conformance
