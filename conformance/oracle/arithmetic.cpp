// Arithmetic and comparisons on every dtype.
#include "conformance/numbers.hpp"
#include "conformance/oracle/exact.hpp"

namespace isobit::conformance {
namespace {

template <class T>
using Formula = T (*)(T x, T y, T z);

struct Arithmetic {
  std::string_view op;
  Formula<Whole> on_integers;
  // Exact, unless `rounded` is given. Then it is still as good for results of 24 bits or fewer, but
  // in fma: rounding to 53 >= 2 * 24 + 2 bits first changes nothing.
  Formula<double> in_f64;
  int (*rounded)(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_srcptr z) = nullptr;
};

double larger(double x, double y, double) {
  if (std::isnan(x) || std::isnan(y)) return x + y;
  return x > y || (x == y && std::signbit(y)) ? x : y;
}

// Only the low 64 bits count, and a product of two u64 values would overflow.
Whole low_product(Whole x, Whole y) { return static_cast<uint64_t>(x) * static_cast<uint64_t>(y); }

#define ON_BOTH(expression)                                                                      \
  []([[maybe_unused]] Whole x, [[maybe_unused]] Whole y, Whole) -> Whole { return expression; }, \
      []([[maybe_unused]] double x, [[maybe_unused]] double y, double) -> double {               \
        return expression;                                                                       \
      }
#define BY_MPFR(function)                                          \
  [](mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_srcptr) { \
    return function(result, x, y, MPFR_RNDN);                      \
  }

const Arithmetic operations[] = {
    {"add", ON_BOTH(x + y), BY_MPFR(mpfr_add)},
    {"sub", ON_BOTH(x - y), BY_MPFR(mpfr_sub)},
    {"mul", [](Whole x, Whole y, Whole) { return low_product(x, y); },
     [](double x, double y, double) { return x * y; }, BY_MPFR(mpfr_mul)},
    {"div", [](Whole x, Whole y, Whole) { return y == 0 ? 0 : x / y; },
     [](double x, double y, double) { return x / y; }, BY_MPFR(mpfr_div)},
    {"fma", [](Whole x, Whole y, Whole z) { return low_product(x, y) + z; }, nullptr,
     [](mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_srcptr z) {
       return mpfr_fma(result, x, y, z, MPFR_RNDN);
     }},
    {"maximum", [](Whole x, Whole y, Whole) { return std::max(x, y); }, larger},
    {"minimum", [](Whole x, Whole y, Whole) { return std::min(x, y); },
     [](double x, double y, double) { return -larger(-x, -y, 0); }},
    {"less", ON_BOTH(x < y)},
    {"less_equal", ON_BOTH(x <= y)},
    {"equal", ON_BOTH(x == y)},
    {"neg", ON_BOTH(-x)},
    {"abs", ON_BOTH(x < 0 ? -x : x)},
    {"relu", ON_BOTH(x <= 0 ? 0 : x)},
    {"floor", [](Whole x, Whole, Whole) { return x; },
     [](double x, double, double) { return std::floor(x); }},
    {"round", [](Whole x, Whole, Whole) { return x; },
     [](double x, double, double) {
       return std::isfinite(x) ? std::copysign(x - std::remainder(x, 1.0), x) : x;
     }}};

#undef ON_BOTH
#undef BY_MPFR

using Bits = std::array<uint64_t, 3>;

// One op on one real dtype.
class Calculator {
 public:
  Calculator(const Call& call, Dtype dtype)
      : row_(*std::ranges::find(operations, call.op, &Arithmetic::op)),
        dtype_(dtype),
        integers_(dtype),
        compares_(call.out_dtype == ISOBIT_BOOL),
        in_f64_(row_.rounded == nullptr ||
                (call.is_sweep && row_.in_f64 != nullptr && dtype != ISOBIT_F64)) {
    if (is_float(dtype)) floats_.emplace(dtype);
    if (find_format(dtype)) round_.emplace(dtype);
  }

  uint64_t operator()(Bits in) {
    if (!floats_) {
      return integers_.wrap(row_.on_integers(integers_.decode(in[0]), integers_.decode(in[1]),
                                             integers_.decode(in[2])));
    }
    const uint64_t sign = describe(dtype_).lowest ^ describe(dtype_).highest;
    if (row_.op == "neg") return in[0] ^ sign;
    if (row_.op == "abs") return in[0] & ~sign;
    if (in_f64_) {
      const double result = row_.in_f64(floats_->decode(in[0]), floats_->decode(in[1]), 0);
      return compares_ ? static_cast<uint64_t>(result) : floats_->nearest(result);
    }
    for (size_t input = 0; input < in.size(); ++input) load(input, in[input]);
    const auto compute = [&](mpfr_ptr result) {
      return row_.rounded(result, values_[0].get(), values_[1].get(), values_[2].get());
    };
    if (round_) return (*round_)(compute);
    const int excess = compute(values_[3].get());
    return floats_->nearest(to_odd(mpfr_get_d(values_[3].get(), MPFR_RNDN), excess));
  }

  // a * b + c * d, as a sum: +0 if it is exactly zero.
  uint64_t add_products(const std::array<uint64_t, 4>& in) {
    for (size_t input = 0; input < in.size(); ++input) load(input, in[input]);
    return (*round_)([&](mpfr_ptr result) {
      const int excess = mpfr_fmma(result, values_[0].get(), values_[1].get(), values_[2].get(),
                                   values_[3].get(), MPFR_RNDN);
      if (mpfr_zero_p(result)) mpfr_set_zero(result, 1);
      return excess;
    });
  }

 private:
  void load(size_t input, uint64_t bits) {
    mpfr_set_d(values_.at(input).get(), floats_->decode(bits), MPFR_RNDN);
  }

  const Arithmetic& row_;
  Dtype dtype_;
  Integers integers_;
  bool compares_;
  bool in_f64_;
  std::optional<Floats> floats_;
  std::optional<Rounder> round_;
  std::array<Real, 4> values_{Real(53), Real(53), Real(53), Real(53)};
};

}  // namespace

Answer answer_arithmetic(const Call& call) {
  const Broadcast inputs(call);
  Answer answer{Array(call.out_dtype, inputs.shape)};
  std::vector<Array> parts;
  for (size_t input = 0; input < call.inputs.size(); ++input) {
    if (call.traced) answer.sources.push_back(inputs.source(input, *call.traced));
    parts.push_back(call.inputs[input].parts());
  }
  if (call.traced) return answer;
  const int64_t part_count = is_complex(call.inputs[0].dtype) ? 2 : 1;
  const uint64_t sign = describe(parts[0].dtype).lowest ^ describe(parts[0].dtype).highest;
  Calculator calculate(call, parts[0].dtype);
  Array results = answer.output.parts();
  for (int64_t index = 0; index < answer.output.size(); ++index) {
    Bits real{};
    Bits imaginary{};
    for (size_t input = 0; input < parts.size(); ++input) {
      const int64_t first = inputs.source(input, index).index * part_count;
      real[input] = parts[input].bits(first);
      imaginary[input] = parts[input].bits(first + part_count - 1);
    }
    if (part_count == 1) {
      results.set_bits(index, calculate(real));
    } else if (call.op == "equal") {
      results.set_bits(index, calculate(real) & calculate(imaginary));
    } else if (call.op == "mul") {
      results.set_bits(
          2 * index, calculate.add_products({real[0], real[1], imaginary[0] ^ sign, imaginary[1]}));
      results.set_bits(2 * index + 1,
                       calculate.add_products({real[0], imaginary[1], imaginary[0], real[1]}));
    } else {
      results.set_bits(2 * index, calculate(real));
      results.set_bits(2 * index + 1, calculate(imaginary));
    }
  }
  answer.output.bytes = std::move(results.bytes);
  return answer;
}

}  // namespace isobit::conformance
