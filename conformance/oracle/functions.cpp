#include "conformance/oracle/functions.hpp"

#include <numbers>

namespace isobit::conformance {
namespace {

// Ziv's loop, for an irrational value. approximate(y) may lose 16 bits of y's precision.
template <class Approximate>
int round_irrational(mpfr_ptr result, mpfr_rnd_t rounding, Approximate approximate) {
  const mpfr_prec_t wanted = mpfr_get_prec(result);
  for (mpfr_prec_t precision = wanted + 40;; precision *= 2) {
    Real y(precision);
    approximate(y.get());
    if (mpfr_can_round(y.get(), precision - 16, MPFR_RNDN, MPFR_RNDZ, wanted + 1) != 0)
      return mpfr_set(result, y.get(), rounding);
  }
}

// Unlike MPFR, IEEE 754 keeps the sign of a zero.
int rsqrt(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
  return mpfr_zero_p(x) ? mpfr_ui_div(result, 1, x, rounding) : mpfr_rec_sqrt(result, x, rounding);
}

// Past 200, it is within exp(-200) < 2^-288 of 0 or 1, which no dtype up to f32 can see.
int sigmoid(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
  if (mpfr_nan_p(x)) return mpfr_set(result, x, rounding);
  if (mpfr_zero_p(x)) return mpfr_set_d(result, 0.5, rounding);
  if (mpfr_cmpabs_ui(x, 200) > 0) return mpfr_set_ui(result, mpfr_sgn(x) > 0 ? 1 : 0, rounding);
  return round_irrational(result, rounding, [&](mpfr_ptr y) {
    mpfr_neg(y, x, MPFR_RNDN);
    mpfr_exp(y, y, MPFR_RNDN);
    mpfr_add_ui(y, y, 1, MPFR_RNDN);
    mpfr_ui_div(y, 1, y, MPFR_RNDN);
  });
}

// x erfc(-x / sqrt(2)) / 2. Past 20, Phi is within 2^-288 of 0 or 1. Up to there, erfc magnifies
// the error of its argument by less than 2^9.
int gelu(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
  if (mpfr_nan_p(x) || mpfr_zero_p(x) || mpfr_cmp_si(x, 20) > 0)
    return mpfr_set(result, x, rounding);
  if (mpfr_cmp_si(x, -20) < 0) return mpfr_set_d(result, -0.0, rounding);
  return round_irrational(result, rounding, [&](mpfr_ptr y) {
    mpfr_sqrt_ui(y, 2, MPFR_RNDN);
    mpfr_div(y, x, y, MPFR_RNDN);
    mpfr_neg(y, y, MPFR_RNDN);
    mpfr_erfc(y, y, MPFR_RNDN);
    mpfr_mul(y, y, x, MPFR_RNDN);
    mpfr_div_2ui(y, y, 1, MPFR_RNDN);
  });
}

constexpr Function functions[] = {
    {"sqrt", mpfr_sqrt, [](double x) { return std::sqrt(x); }},
    {"rsqrt", rsqrt, [](double x) { return 1 / std::sqrt(x); }},
    {"exp", mpfr_exp, [](double x) { return std::exp(x); }},
    {"exp2", mpfr_exp2, [](double x) { return std::exp2(x); }},
    {"log", mpfr_log, [](double x) { return std::log(x); }},
    {"log2", mpfr_log2, [](double x) { return std::log2(x); }},
    {"sin", mpfr_sin, [](double x) { return std::sin(x); }},
    {"cos", mpfr_cos, [](double x) { return std::cos(x); }},
    {"tanh", mpfr_tanh, [](double x) { return std::tanh(x); }},
    {"erf", mpfr_erf, [](double x) { return std::erf(x); }},
    {"sigmoid", sigmoid, [](double x) { return 1 / (1 + std::exp(-x)); }},
    {"gelu", gelu,
     [](double x) { return std::max(x, -20.0) * std::erfc(-x / std::numbers::sqrt2) / 2; }}};

}  // namespace

const Function& function_named(std::string_view op) {
  const Function* found = std::ranges::find(functions, op, &Function::op);
  if (found == std::end(functions))
    throw Error(ISOBIT_INTERNAL, "there is no oracle for " + std::string(op));
  return *found;
}

uint64_t FunctionOracle::exact(uint64_t bits) {
  mpfr_set_d(x_.get(), format_.decode(bits), MPFR_RNDN);
  return round_([&](mpfr_ptr result) { return function_.exact(result, x_.get(), MPFR_RNDN); });
}

uint64_t FunctionOracle::quick(uint64_t bits) {
  if (format_.bits == 64) return exact(bits);
  const double y = function_.in_f64(format_.decode(bits));
  const uint64_t low = format_.nearest(y * (1 - 0x1p-40));
  return low == format_.nearest(y * (1 + 0x1p-40)) ? low : exact(bits);
}

Answer answer_function(const Call& call) {
  if (call.traced) return {.sources = {{0, *call.traced}}};
  const Array& x = call.inputs[0];
  FunctionOracle oracle(call.op, x.dtype);
  Array output(x.dtype, x.shape);
  for (int64_t index = 0; index < x.size(); ++index) {
    const uint64_t bits = x.bits(index);
    output.set_bits(index, oracle.quick(bits));
    // A prime, so that MPFR sees every kind of low bits.
    const bool is_sampled = index % 1021 == 0 && x.dtype != ISOBIT_F64;
    if (is_sampled && output.bits(index) != oracle.exact(bits))
      throw Error(ISOBIT_INTERNAL, "the oracle's two methods disagree on " + call.op);
  }
  return {std::move(output)};
}

}  // namespace isobit::conformance
