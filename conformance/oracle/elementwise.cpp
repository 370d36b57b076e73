#include "conformance/oracle/exact.hpp"

namespace isobit::conformance {
namespace {

// An op of one input ignores the second.
struct Map {
  std::string_view op;
  int (*exact)(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding);
  Array (*sweep)(const Call& call);
  Terms (*terms)(const Term& x, const Term& y);
};

// Rounding an f64 result again is as good as rounding once, where that result is exact (casts and
// products) or is a sum of two values of p bits with 53 >= 2p + 2.
template <auto in_f64>
Array sweep(const Call& call) {
  const Array& a = call.inputs.front();
  const FloatFormat from = format_of(a.dtype);
  const FloatFormat to = format_of(call.out_dtype);
  std::vector<double> decoded(from.bits <= 16 ? size_t{1} << from.bits : 0);
  for (size_t bits = 0; bits < decoded.size(); ++bits) decoded[bits] = from.decode(bits);
  Array output(call.out_dtype, a.shape);
  // In blocks, so that each loop is simple enough to be fast.
  constexpr int64_t block = 1024;
  std::array<std::array<double, block>, 2> values{};
  for (int64_t first = 0; first < a.size(); first += block) {
    const int64_t count = std::min(block, a.size() - first);
    for (size_t input = 0; input < call.inputs.size(); ++input) {
      double* const target = values.at(input).data();
      const double* const table = decoded.data();
      call.inputs[input].read_each(first, count, [=](int64_t at, auto bits) {
        target[at] = sizeof bits <= 2 ? table[bits] : from.decode(bits);
      });
    }
    output.write_each(first, count, [to, x = values[0].data(), y = values[1].data()](int64_t at) {
      return to.nearest(in_f64(x[at], y[at]));
    });
  }
  return output;
}

Terms one_term(double value, bool subnormal) {
  return {value, std::isfinite(value) ? std::fabs(value) : 0, subnormal ? std::fabs(value) : 0, 1};
}

Terms two_terms(const Term& x, const Term& y) {
  const Terms first = one_term(x.value, x.subnormal);
  const Terms second = one_term(y.value, y.subnormal);
  return {x.value + y.value, first.magnitude + second.magnitude, first.flushable + second.flushable,
          2};
}

const Map maps[] = {{"add", mpfr_add, sweep<std::plus<double>{}>, two_terms},
                    {"sub", mpfr_sub, sweep<std::minus<double>{}>,
                     [](const Term& x, const Term& y) {
                       return two_terms(x, {-y.value, y.subnormal});
                     }},
                    {"mul", mpfr_mul, sweep<std::multiplies<double>{}>,
                     [](const Term& x, const Term& y) {
                       return one_term(x.value * y.value, x.subnormal || y.subnormal);
                     }},
                    {"cast",
                     [](mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr, mpfr_rnd_t rounding) {
                       return mpfr_set(result, x, rounding);
                     },
                     sweep<[](double x, double) { return x; }>,
                     [](const Term& x, const Term&) { return one_term(x.value, x.subnormal); }}};

class Elementwise {
 public:
  explicit Elementwise(const Call& call)
      : call_(call),
        map_(*std::ranges::find(maps, call.op, &Map::op)),
        shape_(common_shape(call.inputs.front().shape, call.inputs.back().shape)),
        format_(format_of(call.inputs[0].dtype)),
        round_(call.out_dtype) {
    for (const Array& input : call.inputs) layouts_.push_back(broadcast(input.layout(), shape_));
  }

  Answer answer() {
    Answer answer{call_.is_sweep ? map_.sweep(call_) : Array(call_.out_dtype, shape_)};
    // A prime, so that MPFR sees a sweep's every kind of low bits.
    const int64_t step = call_.is_sweep ? 1021 : 1;
    for (int64_t index = 0; index < answer.output.size(); index += step) {
      const uint64_t bits = exact(index);
      if (call_.is_sweep && answer.output.bits(index) != bits)
        throw Error(ISOBIT_INTERNAL, "the oracle's two methods disagree on " + call_.op);
      answer.output.set_bits(index, bits);
    }
    for (int64_t index = 0; call_.detail == Detail::terms && index < answer.output.size(); ++index)
      answer.terms.push_back(map_.terms(operand(0, index), operand(layouts_.size() - 1, index)));
    return answer;
  }

  [[nodiscard]] Answer trace(int64_t index) const {
    Answer answer;
    for (size_t input = 0; input < layouts_.size(); ++input)
      answer.sources.push_back(operand(input, index).source);
    return answer;
  }

 private:
  [[nodiscard]] Term operand(size_t input, int64_t index) const {
    return term_at(call_, {input, offset_at(layouts_[input], index)}, format_);
  }

  uint64_t exact(int64_t index) {
    mpfr_set_d(x_.get(), operand(0, index).value, MPFR_RNDN);
    if (layouts_.size() > 1) mpfr_set_d(y_.get(), operand(1, index).value, MPFR_RNDN);
    return round_(
        [&](mpfr_ptr result) { return map_.exact(result, x_.get(), y_.get(), MPFR_RNDN); });
  }

  const Call& call_;
  const Map& map_;
  Shape shape_;
  FloatFormat format_;
  std::vector<Layout> layouts_;
  Rounder round_;
  Real x_{53};
  Real y_{53};
};

}  // namespace

Answer answer_elementwise(const Call& call) {
  const Dtype dtype = call.inputs[0].dtype;
  const bool is_cast = call.op == "cast";
  if (!find_format(dtype) || !find_format(call.out_dtype) || !call.attributes.empty() ||
      (!is_cast && dtype == ISOBIT_F64)) {
    return is_cast ? answer_any_cast(call) : answer_arithmetic(call);
  }
  return call.traced ? Elementwise(call).trace(*call.traced) : Elementwise(call).answer();
}

}  // namespace isobit::conformance
