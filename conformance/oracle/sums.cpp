#include "conformance/oracle/sums.hpp"

#include <cmath>

namespace isobit::conformance {
namespace {

struct Scaled {
  int64_t value;
  int exponent;
};

// Of a finite f64.
Scaled take_apart(double x) {
  constexpr uint64_t hidden_bit = uint64_t{1} << 52;
  const auto bits = std::bit_cast<uint64_t>(x);
  const auto field = static_cast<int>(bits >> 52 & 0x7FF);
  const auto size = static_cast<int64_t>(bits % hidden_bit + (field > 0 ? hidden_bit : 0));
  return {x < 0 ? -size : size, std::max(field, 1) - 1075};
}

}  // namespace

std::vector<Term> terms_of(const Call& call, size_t input) {
  const Array& array = call.inputs[input];
  const std::optional<FloatFormat> format = find_format(array.dtype);
  const auto floats = is_float(array.dtype) ? std::optional<Floats>(array.dtype) : std::nullopt;
  const Integers integers(array.dtype);
  std::vector<Term> terms;
  terms.reserve(array.size());
  for (int64_t index = 0; index < array.size(); ++index) {
    if (format) {
      terms.push_back(term_at(call, {input, index}, *format));
    } else if (floats) {
      terms.push_back({floats->decode(array.bits(index)), false, {input, index}});
    } else {
      const Whole value = integers.decode(array.bits(index));
      const auto low = static_cast<int32_t>(value % 4096);
      terms.push_back({static_cast<double>(value - low), false, {input, index}, low});
    }
  }
  return terms;
}

Sums::Sums(const Call& call, const Shape& shape)
    : call_(call),
      relu_(call.flag("relu")),
      is_product_(call.op == "matmul" || call.op == "conv2d"),
      is_bounded_((is_product_ || call.op == "sum" || call.op == "mean") &&
                  call.detail != Detail::bits && is_short_float(call.inputs[0].dtype) &&
                  is_short_float(call.out_dtype)),
      answer_{Array(call.out_dtype, shape)} {
  if (find_format(call.out_dtype)) round_.emplace(call.out_dtype);
  if (is_float(call.out_dtype)) floats_.emplace(call.out_dtype);
}

void Sums::add(const Term& a, const Term& b) {
  if (call_.traced) {
    for (const Source& source : {a.source, b.source}) {
      if (*call_.traced == finished_ && source.index >= 0) answer_.sources.push_back(source);
    }
    return;
  }
  if (!floats_) {
    whole_ += (static_cast<Whole>(a.value) + a.low) * (static_cast<Whole>(b.value) + b.low);
    return;
  }
  const double size = std::fabs(a.value * b.value);
  ++terms_.roundings;
  if (a.subnormal || b.subnormal) terms_.flushable += size;
  if (!std::isfinite(a.value) || !std::isfinite(b.value)) {
    special_ += a.value * b.value;
    return;
  }
  terms_.magnitude += size;
  // Integers are multiplied only for an integer output.
  add_scaled(a.low, 0);
  const Scaled x = take_apart(a.value);
  const Scaled y = take_apart(b.value);
  const Whole product = Whole{x.value} * y.value;
  add_scaled(static_cast<int64_t>(product & ((Whole{1} << 53) - 1)), x.exponent + y.exponent);
  add_scaled(static_cast<int64_t>(product >> 53), x.exponent + y.exponent + 53);
}

void Sums::add_scaled(int64_t value, int exponent) {
  if (value == 0) return;
  const auto place = static_cast<size_t>(exponent - least_exponent);
  const size_t bin = place / bin_binades;
  bins_[bin] += Whole{value} * (int64_t{1} << place % bin_binades);
  first_bin_ = std::min(first_bin_, bin);
  end_bin_ = std::max(end_bin_, bin + 1);
}

void Sums::collect() {
  integer_ = 0;
  for (size_t index = first_bin_; index < end_bin_; ++index) {
    if (bins_[index] == 0) continue;
    bin_ = static_cast<int64_t>(bins_[index] >> 64);
    bin_ <<= 64;
    bin_ += static_cast<uint64_t>(bins_[index]);
    bin_ <<= (index - first_bin_) * bin_binades;
    integer_ += bin_;
  }
  mpfr_set_prec(total_.get(),
                static_cast<mpfr_prec_t>(mpz_sizeinbase(integer_.get_mpz_t(), 2)) + 1);
  mpfr_set_z_2exp(total_.get(), integer_.get_mpz_t(),
                  static_cast<mpfr_exp_t>(first_bin_ * bin_binades) + least_exponent, MPFR_RNDN);
}

uint64_t Sums::integer_bits() const {
  const Integers output(call_.out_dtype);
  if (!is_product_) return output.wrap(whole_);
  const Integers i32(ISOBIT_I32);
  const auto sum = static_cast<double>(i32.decode(i32.wrap(whole_)));
  const double scaled = std::ldexp(sum, -static_cast<int>(call_.integers("shift", {0})[0]));
  auto value = static_cast<Whole>(scaled - std::remainder(scaled, 1.0));
  if (relu_) value = std::max<Whole>(value, 0);
  return output.wrap(call_.flag("saturate") ? std::clamp(value, output.lowest, output.highest)
                                            : value);
}

uint64_t Sums::bits(uint64_t divisor) {
  if (!floats_) return integer_bits();
  collect();
  mpfr_ptr total = total_.get();
  if (special_ != 0) mpfr_set_d(total, special_, MPFR_RNDN);
  if (relu_ && mpfr_sgn(total) < 0) mpfr_set_zero(total, 1);
  const auto divide = [&](mpfr_ptr result) {
    return mpfr_div_ui(result, total, divisor, MPFR_RNDN);
  };
  if (round_) return (*round_)(divide);
  // What f64's range cuts off here is far outside that of the smallest floats.
  Real nearest(53);
  const int excess = divide(nearest.get());
  const double value = mpfr_get_d(nearest.get(), MPFR_RNDN);
  return floats_->nearest(std::isnormal(value) ? to_odd(value, excess) : value);
}

void Sums::finish(uint64_t divisor) {
  const int64_t index = finished_++;
  if (call_.traced) return;
  answer_.output.set_bits(index, bits(divisor));
  if (is_bounded_) {
    terms_.divisor = static_cast<double>(divisor);
    terms_.result = mpfr_get_d(total_.get(), MPFR_RNDN) / terms_.divisor;
    if (divisor != 1) terms_.roundings += 2;
    answer_.tolerances.push_back({terms_.result, published_radius(terms_, call_.inputs[0].dtype,
                                                                  format_of(call_.out_dtype))});
    if (call_.detail == Detail::terms) answer_.terms.push_back(terms_);
  }
  clear();
}

void Sums::clear() {
  for (size_t index = first_bin_; index < end_bin_; ++index) bins_[index] = 0;
  first_bin_ = bins_.size();
  end_bin_ = 0;
  special_ = 0;
  whole_ = 0;
  terms_ = {};
}

}  // namespace isobit::conformance
