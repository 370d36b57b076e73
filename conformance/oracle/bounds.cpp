#include "conformance/oracle/bounds.hpp"

namespace isobit::conformance {
namespace {

// One rounding errs by at most `relative` times its value, or by `absolute`.
struct Rounding {
  double relative;
  double absolute;
};

double radius_of(const Terms& terms, Rounding summing, Rounding storing, double flushed) {
  const double gamma = std::expm1(terms.roundings * std::log1p(summing.relative));
  const double sum_error = (gamma * terms.magnitude + flushed) / terms.divisor +
                           terms.roundings * (1 + gamma) * summing.absolute;
  const double store_error =
      storing.relative * (std::fabs(terms.result) + sum_error) + storing.absolute;
  // The last factor covers the roundings in working this out in f64.
  return (sum_error + store_error) * (1 + 0x1p-20);
}

double last_place(FloatFormat format, double value) {
  const int exponent = value == 0 ? format.min_exponent() : std::ilogb(value);
  return std::ldexp(1.0, std::max(exponent, format.min_exponent()) - format.precision + 1);
}

double largest(FloatFormat format) { return format.decode(format.infinity() - 1); }

}  // namespace

double published_radius(const Terms& terms, Dtype dtype, FloatFormat output) {
  // Tensor cores, which take the 16-bit types, truncate.
  return radius_of(terms, {dtype == ISOBIT_F32 ? 0x1p-24 : 0x1p-23, 0x1p-149},
                   {last_place(output, 1) / 2, last_place(output, 0) / 2}, 0);
}

static FloatFormat accumulator_of(const isobit_bound& bound) {
  if (const auto format = find_format(bound.accumulator)) return *format;
  throw Error(ISOBIT_INVALID_ARGUMENT, "the declared accumulator is " +
                                           dtype_name(bound.accumulator) +
                                           ", but must be f64, f32, f16 or bf16");
}

DeclaredBound::DeclaredBound(const isobit_bound& bound, Dtype output)
    : accumulator_(accumulator_of(bound)),
      output_(format_of(output)),
      flushes_((bound.flags & ISOBIT_BOUND_FLUSHES_SUBNORMALS) != 0) {}

double DeclaredBound::underflow_of(FloatFormat format) const {
  return format.decode(flushes_ ? 2 * format.least_normal() : 1);
}

double DeclaredBound::radius(const Terms& terms) const {
  return radius_of(terms, {last_place(accumulator_, 1), underflow_of(accumulator_)},
                   {last_place(output_, 1), underflow_of(output_)}, flushes_ ? terms.flushable : 0);
}

double DeclaredBound::in_last_places(const Terms& terms, double error) const {
  const double underflow = (terms.roundings / terms.divisor + 1) * underflow_of(accumulator_) +
                           (flushes_ ? terms.flushable / terms.divisor + underflow_of(output_) : 0);
  const double scale = terms.magnitude / terms.divisor;
  return error / std::max({last_place(accumulator_, scale), last_place(output_, scale), underflow});
}

bool DeclaredBound::excuses(const Terms& terms, double got) const {
  // A flushed subnormal times infinity is NaN.
  if (!std::isfinite(terms.result))
    return flushes_ && std::isinf(terms.flushable) && std::isnan(got);
  return terms.magnitude > largest(accumulator_) / 2 ||
         (std::fabs(terms.result) > largest(output_) / 2 && got * terms.result > 0);
}

}  // namespace isobit::conformance
