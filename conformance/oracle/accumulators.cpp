#include "conformance/oracle/accumulators.hpp"

#include <cmath>
#include <numeric>

#include "conformance/oracle/sums.hpp"

namespace isobit::conformance {
namespace {

// What makes each output: the elements at start + offset, for each of the offsets.
struct Addends {
  Shape shape;
  std::vector<int64_t> starts;
  std::vector<int64_t> offsets;
};

Addends addends_along(const Layout& layout, const Shape& axes, bool keepdims) {
  Layout kept = layout;
  Layout reduced = layout;
  Shape shape;
  for (int64_t axis = 0, rank = layout.rank; axis < rank; ++axis) {
    const bool is_reduced =
        std::ranges::count(axes, axis) + std::ranges::count(axes, axis - rank) > 0;
    (is_reduced ? kept : reduced).shape[axis] = 1;
    if (!is_reduced || keepdims) shape.push_back(kept.shape[axis]);
  }
  return {shape, offsets_of(kept), offsets_of(reduced)};
}

Shape shape_without_words(const Array& array) {
  return {array.shape.begin(), array.shape.end() - 1};
}

Array accumulators_of(Shape shape, int64_t words) {
  shape.push_back(words);
  return {ISOBIT_U64, shape};
}

// Adds the terms of `a`, each times its factor in `b` if there is one, and then any bias.
Answer answer_partials(const Call& call, const Addends& a, const Addends* b) {
  std::vector<std::vector<Term>> inputs;
  for (size_t input = 0; input < call.inputs.size(); ++input)
    inputs.push_back(terms_of(call, input));
  const bool has_f64 = std::ranges::count(call.inputs, ISOBIT_F64, &Array::dtype) > 0;
  const int64_t words = has_f64 || call.flag("wide") ? wide_words : narrow_words;
  const Shape in_bias =
      inputs.size() == 3 ? broadcast_offsets(call.inputs[2].layout(), a.shape) : Shape();
  Answer answer{accumulators_of(a.shape, words)};
  for (int64_t output = 0; output < std::ssize(a.starts); ++output) {
    Partial partial(words);
    const auto add = [&](const Term& term, const Term& factor) {
      for (const Source& source : {term.source, factor.source}) {
        if (call.traced && *call.traced / words == output && source.index >= 0)
          answer.sources.push_back(source);
      }
      ++partial.count;
      if (std::isfinite(term.value) && std::isfinite(factor.value)) {
        const auto exact = [&](const Term& x) -> mpz_class {
          return partial.scaled(x.value) + partial.scaled(x.low);
        };
        partial.sum += exact(term) * exact(factor) >> partial.point();
        return;
      }
      const double product = term.value * factor.value;
      partial.flags |= std::isnan(product) ? 3 : product > 0 ? 1 : 2;
    };
    for (size_t term = 0; term < a.offsets.size(); ++term) {
      add(inputs[0][a.starts[output] + a.offsets[term]],
          b == nullptr ? Term{1} : inputs[1][b->starts[output] + b->offsets[term]]);
    }
    if (!in_bias.empty()) add(inputs[2][in_bias[output]], {1});
    partial.write(answer.output, output);
  }
  return answer;
}

Answer answer_partial_sum(const Call& call) {
  Shape all_axes(call.inputs[0].shape.size());
  std::iota(all_axes.begin(), all_axes.end(), 0);
  return answer_partials(call,
                         addends_along(call.inputs[0].layout(), call.integers("axis", all_axes),
                                       call.flag("keepdims")),
                         nullptr);
}

Answer answer_partial_matmul(const Call& call) {
  // Each operand as batch x rows x columns x terms, with size 1 along the other's lines.
  std::array<Layout, 2> layouts{};
  Shape shape;
  for (const uint32_t side : {0, 1}) {
    const Layout given = call.inputs[side].layout();
    const bool terms_run_last =
        given.rank == 1 || (side == 0 ? !call.flag("transpose_a") : call.flag("transpose_b"));
    const uint32_t rows = std::max(given.rank, 2U) - 2;
    const uint32_t term_axis = terms_run_last ? given.rank - 1 : rows;
    const uint32_t line_axis = terms_run_last ? rows : rows + 1;
    Layout& layout = layouts.at(side) = given;
    layout.rank = rows + 3;
    layout.shape[rows + 1 - side] = 1;
    layout.shape[rows + side] = given.rank == 1 ? 1 : given.shape[line_axis];
    layout.strides[rows + side] = given.strides[line_axis];
    layout.shape[rows + 2] = given.shape[term_axis];
    layout.strides[rows + 2] = given.strides[term_axis];
    shape = common_shape(shape, {layout.shape, layout.shape + layout.rank});
  }
  Addends a = addends_along(broadcast(layouts[0], shape), {-1}, false);
  const Addends b = addends_along(broadcast(layouts[1], shape), {-1}, false);
  const bool lacks_columns = call.inputs[1].shape.size() == 1;
  if (call.inputs[0].shape.size() == 1) a.shape.erase(a.shape.end() - 2);
  if (lacks_columns) a.shape.pop_back();
  return answer_partials(call, a, &b);
}

std::vector<int64_t> invalid_words(const Array& array, bool needs_integers) {
  const int64_t words = array.shape.back();
  std::vector<int64_t> invalid;
  for (int64_t index = 0; index < array.size(); ++index) {
    const int64_t word = index % words;
    const uint64_t bits = array.bits(index);
    const bool must_be_zero = needs_integers && word != 1 && word < 1 + words / 2;
    if ((must_be_zero && bits != 0) || (word == 0 && bits > 3) ||
        (word == 1 && bits > most_counted))
      invalid.push_back(index);
  }
  return invalid;
}

Answer answer_merge(const Call& call) {
  const Array& a = call.inputs[0];
  const int64_t words = a.shape.back();
  const Addends addends = addends_along(contiguous_layout(ISOBIT_U64, shape_without_words(a)),
                                        call.integers("axis", {}), false);
  Answer answer{.output = accumulators_of(addends.shape, words),
                .refused = invalid_words(call.inputs.back(), false)};
  for (int64_t output = 0; output < std::ssize(addends.starts); ++output) {
    Partial total(words);
    const auto merge = [&](size_t input, int64_t index) {
      if (call.traced && *call.traced / words == output)
        answer.sources.push_back({input, index * words + *call.traced % words});
      const Partial other(call.inputs[input], index);
      total.flags |= other.flags;
      total.count = std::min(total.count + other.count, most_counted + 1);
      total.sum += other.sum;
    };
    for (const int64_t offset : addends.offsets) merge(0, addends.starts[output] + offset);
    if (call.inputs.size() == 2) merge(1, output);
    total.write(answer.output, output);
  }
  return answer;
}

uint64_t rounded_partial(const Call& call, const Partial& partial, const Floats& floats) {
  Real total(64 * wide_words);
  mpfr_set_z_2exp(total.get(), partial.sum.get_mpz_t(), -partial.point(), MPFR_RNDN);
  if (partial.flags != 0) mpfr_set_inf(total.get(), partial.flags == 1 ? 1 : -1);
  const uint64_t divisor = call.flag("mean") ? partial.count : 1;
  if (partial.flags == 3 || divisor == 0) return floats.nearest(NAN);
  if (call.flag("relu") && mpfr_sgn(total.get()) < 0) return 0;
  const auto divide = [&](mpfr_ptr result) {
    return mpfr_div_ui(result, total.get(), divisor, MPFR_RNDN);
  };
  if (find_format(call.out_dtype)) return Rounder(call.out_dtype)(divide);
  // What f64's range cuts off here is far outside that of the smallest floats.
  Real nearest(53);
  const int excess = divide(nearest.get());
  const double value = mpfr_get_d(nearest.get(), MPFR_RNDN);
  return floats.nearest(std::isnormal(value) ? to_odd(value, excess) : value);
}

Answer answer_rounding(const Call& call) {
  const Array& x = call.inputs[0];
  const int64_t words = x.shape.back();
  const auto floats =
      is_float(call.out_dtype) ? std::optional<Floats>(call.out_dtype) : std::nullopt;
  Answer answer{.output = {call.out_dtype, shape_without_words(x)},
                .refused = invalid_words(x, !floats)};
  for (int64_t word = 0; call.traced && word < words; ++word)
    answer.sources.push_back({0, *call.traced * words + word});
  for (int64_t index = 0; index < answer.output.size(); ++index) {
    const Partial partial(x, index);
    if (floats) {
      answer.output.set_bits(index, rounded_partial(call, partial, *floats));
    } else if (partial.sum > 0 || !call.flag("relu")) {
      const mpz_class wrapped = partial.sum >> partial.point() & mpz_class(UINT64_MAX);
      answer.output.set_bits(index, wrapped.get_ui());
    }
  }
  return answer;
}

}  // namespace

Partial::Partial(const Array& array, int64_t index)
    : words(array.shape.back()),
      flags(array.bits(index * words)),
      count(array.bits(index * words + 1)) {
  mpz_import(sum.get_mpz_t(), words - 2, -1, 8, -1, 0, &array.bytes[8 * (index * words + 2)]);
  if (sum >> (2 * point() - 1) != 0) sum -= mpz_class(1) << 2 * point();
}

void Partial::write(Array& array, int64_t index) const {
  for (int64_t word = 0; word < words; ++word)
    array.set_bits(index * words + word, word == 0 ? flags : word == 1 ? count : 0);
  mpz_class wrapped;
  mpz_fdiv_r_2exp(wrapped.get_mpz_t(), sum.get_mpz_t(), 2 * point());
  mpz_export(&array.bytes[8 * (index * words + 2)], nullptr, -1, 8, -1, 0, wrapped.get_mpz_t());
}

mpz_class Partial::scaled(double value) const {
  int exponent = 0;
  const mpz_class significand(std::ldexp(std::frexp(value, &exponent), 53));
  return significand << (exponent - 53 + point());
}

Answer answer_accumulators(const Call& call) {
  if (call.op == "partial_sum") return answer_partial_sum(call);
  if (call.op == "partial_matmul") return answer_partial_matmul(call);
  return call.op == "merge_partials" ? answer_merge(call) : answer_rounding(call);
}

}  // namespace isobit::conformance
