#include "conformance/cases/structures.hpp"

#include <cmath>
#include <utility>

namespace isobit::conformance {
namespace {

// In [0, 1).
double unit(Random& random) { return static_cast<double>(random.next() >> 12) * 0x1p-52; }

double bell_value(Random& random) {
  double sum = 0;
  for (int part = 0; part < 3; ++part) sum += unit(random);
  return 2 * sum - 3;
}

void zeros(const Line& line) { std::ranges::fill(line.values, 0); }

void bell(const Line& line) {
  for (double& value : line.values) value = bell_value(line.random);
}

void integers(const Line& line) {
  for (double& value : line.values) value = static_cast<double>(line.random.between(-8, 8));
}

// Small enough that a long sum of products stays finite in f16.
void level(const Line& line) { std::ranges::fill(line.values, (1 + unit(line.random)) / 16); }

void in_binades(const Line& line, int least, int most) {
  for (double& value : line.values) {
    const auto exponent = static_cast<int>(line.random.between(least, most));
    const double sign = line.random.one_in(2) ? -1 : 1;
    value = sign * std::ldexp(1 + unit(line.random), exponent);
  }
}

// Over 2^60, or as much of that as leaves products finite.
void log_uniform(const Line& line) {
  in_binades(line, std::max(-30, line.format.least_exponent()),
             std::min(29, line.format.max_exponent / 2 - 3));
}

void whole_range(const Line& line) {
  in_binades(line, line.format.least_exponent(), line.format.max_exponent - 1);
}

size_t diagonal(const Line& line) { return static_cast<size_t>(line.index) % line.values.size(); }

double& any_value(const Line& line) {
  return line.values[line.random.between(0, std::ssize(line.values) - 1)];
}

void identity(const Line& line) {
  zeros(line);
  line.values[diagonal(line)] = 1;
}

void up_to_diagonal(const Line& line) {
  bell(line);
  std::ranges::fill(line.values.subspan(diagonal(line) + 1), 0);
}

void from_diagonal(const Line& line) {
  bell(line);
  std::ranges::fill(line.values.first(diagonal(line)), 0);
}

template <int64_t one_in>
void sparse(const Line& line) {
  for (double& value : line.values)
    value = line.random.one_in(one_in) ? bell_value(line.random) : 0;
}

void rectified(const Line& line) {
  for (double& value : line.values) value = std::max(0.0, bell_value(line.random));
}

void outlier(const Line& line) {
  bell(line);
  const double size = 1e4 + bell_value(line.random);
  any_value(line) = size;
}

void nan_in_middle_line(const Line& line) {
  bell(line);
  if (line.index == line.count / 2)
    std::ranges::fill(line.values, std::numeric_limits<double>::quiet_NaN());
}

void infinity_in_middle_line(const Line& line) {
  bell(line);
  if (line.index == line.count / 2) any_value(line) = HUGE_VAL;
}

// Turns each pair of values that lie `stride` apart by the angle whose half has that tangent.
void rotate_pairs(std::span<double> values, size_t stride, double tangent) {
  const double cosine = (1 - tangent * tangent) / (1 + tangent * tangent);
  const double sine = 2 * tangent / (1 + tangent * tangent);
  for (size_t first = 0; first + stride < values.size(); first += 2 * stride) {
    for (size_t at = first; at < std::min(first + stride, values.size() - stride); ++at) {
      const double x = values[at];
      const double y = values[at + stride];
      values[at] = cosine * x - sine * y;
      values[at + stride] = sine * x + cosine * y;
    }
  }
}

// A column of a dense orthogonal matrix that depends on the length alone: two butterflies of
// rotations near 45 degrees, each followed by changes of sign and a cyclic shift.
void orthogonal(const Line& line) {
  identity(line);
  Random same(0, "orthogonal");
  for (int pass = 0; pass < 2; ++pass) {
    for (size_t stride = 1; stride < line.values.size(); stride *= 2)
      rotate_pairs(line.values, stride, 0.35 + unit(same) / 8);
    for (double& value : line.values) value *= 1 - static_cast<double>(same.next() & 2);
    std::rotate(line.values.begin(), line.values.begin() + std::ssize(line.values) / 3,
                line.values.end());
  }
}

// Makes the second half the first's mirror image times `sign`, and returns the three or four values
// in the middle, which have no partner.
std::span<double> mirror(const Line& line, double sign) {
  const size_t length = line.values.size();
  const size_t pairs = length < 3 ? 0 : (length - 3) / 2;
  for (size_t at = 0; at < pairs; ++at) line.values[length - 1 - at] = sign * line.values[at];
  return line.values.subspan(pairs, length - 2 * pairs);
}

enum class Remainder : uint8_t { zero, tie, just_past_tie };

// A row whose sum is the remainder, as is its product with a `mirrored` column.
template <LineFill fill, Remainder remainder>
void opposed(const Line& line) {
  fill(line);
  const std::span<double> middle = mirror(line, -1);
  std::ranges::fill(middle, 0);
  if (remainder == Remainder::zero || middle.size() < 3) return;
  middle[0] = line.format.decode(line.format.encode(4 + 4 * unit(line.random)));
  middle[1] = std::ldexp(4.0, -line.format.precision);
  if (remainder == Remainder::just_past_tie) middle[2] = line.format.decode(1);
}

template <LineFill fill>
void mirrored(const Line& line) {
  fill(line);
  std::ranges::fill(mirror(line, 1), 1);
}

constexpr Structure table[] = {
    {"identity", identity, bell, false},
    {"triangular", up_to_diagonal, from_diagonal, false},
    {"sparse-90", sparse<10>, sparse<10>, true},
    {"sparse-99", sparse<100>, sparse<100>, false},
    {"zeros", zeros, zeros, true},
    {"integers", integers, integers, true},
    {"level", level, level, true},
    {"orthogonal", orthogonal, orthogonal, false},
    {"post-relu", rectified, bell, true},
    {"outliers", outlier, bell, true},
    {"outliers-both", outlier, outlier, false},
    {"log-uniform", log_uniform, log_uniform, true},
    {"nan-row", nan_in_middle_line, bell, true},
    {"infinity", infinity_in_middle_line, bell, true},
    {"cancelling", opposed<bell, Remainder::zero>, mirrored<bell>, true},
    {"ties", opposed<bell, Remainder::tie>, mirrored<bell>, true},
    {"wide-cancelling", opposed<log_uniform, Remainder::zero>, mirrored<log_uniform>, true},
    {"worst", opposed<whole_range, Remainder::just_past_tie>, mirrored<whole_range>, true}};

}  // namespace

std::span<const Structure> structures() { return table; }

const Structure& find_structure(std::string_view name) {
  for (const Structure& structure : table) {
    if (structure.name == name) return structure;
  }
  throw Error(ISOBIT_INTERNAL, "there is no structure called " + std::string(name));
}

Array make_structured(const Structure& structure, size_t input, const InputSpec& spec,
                      Random& random) {
  Array array(spec.dtype, spec.shape);
  if (array.size() == 0) return array;
  const FloatFormat format = format_of(spec.dtype);
  const LineFill fill = input == 0 ? structure.rows : structure.columns;
  Layout starts = array.layout();
  const int64_t axis = spec.axis < 0 ? spec.axis + starts.rank : spec.axis;
  std::vector<double> values(std::exchange(starts.shape[axis], 1));
  const std::vector<int64_t> offsets = offsets_of(starts);
  for (int64_t index = 0; index < std::ssize(offsets); ++index) {
    fill({format, random, index, std::ssize(offsets), values});
    for (int64_t at = 0; at < std::ssize(values); ++at)
      array.set_bits(offsets[index] + at * starts.strides[axis], format.nearest(values[at]));
  }
  return array;
}

}  // namespace isobit::conformance
