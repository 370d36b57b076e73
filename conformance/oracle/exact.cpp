#include "conformance/oracle/exact.hpp"

#include <cmath>

namespace isobit::conformance {
namespace {

// Holds any sum of products of f32 values.
constexpr mpfr_prec_t total_precision = 704;
constexpr int bin_binades = 16;

}  // namespace

uint64_t Rounder::into_range(int ternary) {
  const mpfr_exp_t least = mpfr_get_emin();
  const mpfr_exp_t most = mpfr_get_emax();
  // MPFR's significands lie in [1/2, 1).
  mpfr_set_emin(format_.least_exponent() + 1);
  mpfr_set_emax(format_.max_exponent + 1);
  mpfr_subnormalize(result_.get(), mpfr_check_range(result_.get(), ternary, MPFR_RNDN), MPFR_RNDN);
  mpfr_set_emin(least);
  mpfr_set_emax(most);
  return format_.encode(mpfr_get_d(result_.get(), MPFR_RNDN));
}

std::vector<Term> terms_of(const Call& call, size_t input) {
  const FloatFormat format = format_of(call.inputs[input].dtype);
  std::vector<Term> terms;
  terms.reserve(call.inputs[input].size());
  for (int64_t index = 0; index < call.inputs[input].size(); ++index)
    terms.push_back(term_at(call, {input, index}, format));
  return terms;
}

Sums::Sums(const Call& call, const Shape& shape)
    : call_(call),
      relu_(call.flag("relu")),
      round_(call.out_dtype),
      total_(total_precision),
      answer_{Array(call.out_dtype, shape)} {
  if (format_of(call.inputs[0].dtype).bits > 32)
    throw Error(ISOBIT_INTERNAL, "the oracle's products are exact only for inputs up to 32 bits");
}

void Sums::add(const Term& a, const Term& b) {
  if (call_.traced) {
    for (const Source& source : {a.source, b.source}) {
      if (*call_.traced == finished_ && source.index >= 0) answer_.sources.push_back(source);
    }
    return;
  }
  // It has at most 48 bits, and is normal unless it is zero.
  const double product = a.value * b.value;
  ++terms_.roundings;
  if (a.subnormal || b.subnormal) terms_.flushable += std::fabs(product);
  if (!std::isfinite(product)) {
    special_ += product;
  } else if (product != 0) {
    add_exactly(product);
    terms_.magnitude += std::fabs(product);
  }
}

// A term takes 68 bits of its bin, which leaves room for 2^59 of them.
void Sums::add_exactly(double term) {
  constexpr uint64_t hidden_bit = uint64_t{1} << 52;
  const auto bits = std::bit_cast<uint64_t>(term);
  const uint64_t field = bits >> 52 & 0x7FF;
  const auto significand = static_cast<int64_t>(bits % hidden_bit + hidden_bit);
  const int64_t weight = (term < 0 ? -1 : 1) * (int64_t{1} << field % bin_binades);
  bins_[field / bin_binades] += static_cast<__int128>(significand) * weight;
}

// Empties the bins.
void Sums::collect(mpfr_ptr total) {
  integer_ = 0;
  std::optional<size_t> lowest;
  for (size_t index = 0; index < bins_.size(); ++index) {
    const __int128 value = std::exchange(bins_[index], 0);
    if (value == 0) continue;
    lowest = lowest.value_or(index);
    bin_ = static_cast<int64_t>(value >> 64);
    bin_ <<= 64;
    bin_ += static_cast<uint64_t>(value);
    bin_ <<= (index - *lowest) * bin_binades;
    integer_ += bin_;
  }
  const auto exponent = static_cast<mpfr_exp_t>(lowest.value_or(0) * bin_binades) - 1075;
  mpfr_set_z_2exp(total, integer_.get_mpz_t(), exponent, MPFR_RNDN);
}

void Sums::finish(uint64_t divisor) {
  const int64_t index = finished_++;
  if (call_.traced) return;
  mpfr_ptr total = total_.get();
  collect(total);
  if (special_ != 0) mpfr_set_d(total, std::exchange(special_, 0), MPFR_RNDN);
  if (relu_ && mpfr_sgn(total) < 0) mpfr_set_zero(total, 1);
  answer_.output.set_bits(index, round_([&](mpfr_ptr result) {
                            return mpfr_div_ui(result, total, divisor, MPFR_RNDN);
                          }));
  Terms terms = std::exchange(terms_, {});
  if (call_.detail == Detail::bits) return;
  terms.divisor = static_cast<double>(divisor);
  terms.result = mpfr_get_d(total, MPFR_RNDN) / terms.divisor;
  if (divisor != 1) terms.roundings += 2;
  answer_.tolerances.push_back(
      {terms.result, published_radius(terms, call_.inputs[0].dtype, format_of(call_.out_dtype))});
  if (call_.detail == Detail::terms) answer_.terms.push_back(terms);
}

Layout broadcast(Layout layout, const Shape& shape) {
  Layout wide = contiguous_layout(layout.dtype, shape);
  for (uint32_t axis = wide.rank; axis-- > 0;) {
    const bool present = layout.rank > 0;
    if (present) --layout.rank;
    wide.strides[axis] =
        present && layout.shape[layout.rank] != 1 ? layout.strides[layout.rank] : 0;
  }
  return wide;
}

std::vector<int64_t> broadcast_offsets(const Layout& layout, const Shape& shape) {
  return offsets_of(broadcast(layout, shape));
}

Broadcast::Broadcast(const Call& call) {
  for (const Array& input : call.inputs) shape = common_shape(shape, input.shape);
  for (const Array& input : call.inputs) layouts.push_back(broadcast(input.layout(), shape));
}

Shape common_shape(Shape a, Shape b) {
  a.insert(a.begin(), std::max(a.size(), b.size()) - a.size(), 1);
  b.insert(b.begin(), a.size() - b.size(), 1);
  for (size_t axis = 0; axis < a.size(); ++axis) {
    if (a[axis] == 1) a[axis] = b[axis];
  }
  return a;
}

}  // namespace isobit::conformance
