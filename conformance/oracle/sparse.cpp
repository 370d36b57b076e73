// The sparse ops, one element after another in the order of their recipes.
#include <cmath>

#include "conformance/oracle/sums.hpp"

namespace isobit::conformance {
namespace {

constexpr size_t values_input = 2;
constexpr size_t vector_input = 3;
constexpr int64_t absent = -1;

// An entry, as its row or its column sees it.
struct Entry {
  int64_t across;    // The other coordinate.
  int64_t position;  // Among the values, or `absent`.
};
using Line = std::vector<Entry>;
using Lines = std::vector<Line>;

// The rows of the input, with the entries for which keeps(row, column) holds.
template <class Keeps>
Lines rows_where(const Call& call, Keeps keeps) {
  const Array& offsets = call.inputs[0];
  Lines rows(offsets.size() - 1);
  for (int64_t row = 0, at = 0; row < std::ssize(rows); ++row) {
    const auto end = static_cast<int64_t>(offsets.bits(row + 1));
    rows[row].reserve(end - at);
    for (; at < end; ++at) {
      const auto column = static_cast<int64_t>(call.inputs[1].bits(at));
      if (keeps(row, column)) rows[row].push_back({column, at});
    }
  }
  return rows;
}

// Of a square matrix.
Lines transposed(const Lines& rows) {
  Lines columns(rows.size());
  for (int64_t row = 0; row < std::ssize(rows); ++row) {
    for (const auto [column, position] : rows[row]) columns[column].push_back({row, position});
  }
  return columns;
}

Line::const_iterator first_from(const Line& line, int64_t across) {
  return std::ranges::lower_bound(line, across, {}, &Entry::across);
}

int64_t position_in(const Line& line, int64_t across) {
  const auto found = first_from(line, across);
  return found != line.end() && found->across == across ? found->position : absent;
}

// Offsets, columns and values. An absent entry is zero.
Arrays matrix_of(const Call& call, const Lines& rows) {
  int64_t count = 0;
  for (const Line& row : rows) count += std::ssize(row);
  Arrays matrix{{call.inputs[0].dtype, {std::ssize(rows) + 1}},
                {call.inputs[0].dtype, {count}},
                {call.out_dtype, {count}}};
  for (int64_t row = 0, at = 0; row < std::ssize(rows); ++row) {
    for (const auto [column, position] : rows[row]) {
      matrix[1].set_bits(at, column);
      if (position != absent) matrix[2].copy_element(at, call.inputs[values_input], position);
      ++at;
    }
    matrix[0].set_bits(row + 1, at);
  }
  return matrix;
}

Answer answer_of(Arrays outputs) {
  Answer answer{std::move(outputs.front())};
  outputs.erase(outputs.begin());
  answer.later_outputs = std::move(outputs);
  return answer;
}

// For an element of a matrix's values: that entry of the input, and with `is_computed` those to its
// left as well.
Answer trace_entry(const Lines& rows, int64_t index, bool is_computed) {
  Answer answer;
  for (const Line& row : rows) {
    if (index >= std::ssize(row)) {
      index -= std::ssize(row);
      continue;
    }
    for (int64_t at = index; at >= (is_computed ? 0 : index); --at) {
      if (row[at].position != absent) answer.sources.push_back({values_input, row[at].position});
    }
    break;
  }
  return answer;
}

// The steps of the recipes, on values of one dtype that are held as f64.
class Steps {
 public:
  explicit Steps(const Call& call)
      : format_(format_of(call.out_dtype)),
        shift_(format_.decode(format_.nearest(call.real("shift", 0)))),
        threshold_(call.real("threshold", 0)),
        needs_positive_pivots_(call.op == "ic0"),
        summing_{"", {}, {}, call.out_dtype, Detail::bits},
        sum_(summing_, {}),
        round_(call.out_dtype) {}

  [[nodiscard]] double get(const Array& array, int64_t index) const {
    return format_.decode(array.bits(index));
  }
  void set(Array& array, int64_t index, double value) const {
    array.set_bits(index, format_.encode(value));
  }

  void add(double value) { sum_.add({value}); }
  void subtract(double a, double b) { sum_.add({-a}, {b}); }
  double round_sum() {
    const uint64_t bits = sum_.bits();
    sum_.clear();
    return format_.decode(bits);
  }

  // Ends the sum of a diagonal entry. Nothing if it fails.
  std::optional<double> round_pivot(bool is_stored) {
    add(shift_);
    const double pivot = round_sum();
    if (!is_stored && shift_ == 0) return std::nullopt;
    if (!std::isfinite(pivot)) return std::nullopt;
    if ((needs_positive_pivots_ ? pivot : std::fabs(pivot)) <= threshold_) return std::nullopt;
    return pivot;
  }

  double divide(double a, double b) {
    mpfr_set_d(a_.get(), a, MPFR_RNDN);
    mpfr_set_d(b_.get(), b, MPFR_RNDN);
    return format_.decode(
        round_([&](mpfr_ptr result) { return mpfr_div(result, a_.get(), b_.get(), MPFR_RNDN); }));
  }

  double root(double a) {
    mpfr_set_d(a_.get(), a, MPFR_RNDN);
    return format_.decode(
        round_([&](mpfr_ptr result) { return mpfr_sqrt(result, a_.get(), MPFR_RNDN); }));
  }

 private:
  FloatFormat format_;
  double shift_;
  double threshold_;
  bool needs_positive_pivots_;
  Call summing_;
  Sums sum_;
  Rounder round_;
  Real a_{53};
  Real b_{53};
};

// Subtracts the products of the two lines' entries that lie across from the same k < end.
void subtract_matches(Steps& steps, const Array& values, const Line& a, const Line& b,
                      int64_t end) {
  const bool a_is_shorter = a.size() < b.size();
  for (const auto [k, position] : a_is_shorter ? a : b) {
    if (k >= end) break;
    const int64_t match = position_in(a_is_shorter ? b : a, k);
    if (match != absent) steps.subtract(steps.get(values, position), steps.get(values, match));
  }
}

}  // namespace

Answer answer_spmv(const Call& call) {
  const FloatFormat format = format_of(call.out_dtype);
  const Lines rows = rows_where(call, [](int64_t, int64_t) { return true; });
  Sums sums(call, {std::ssize(rows)});
  for (const Line& row : rows) {
    for (const auto [column, position] : row) {
      sums.add(term_at(call, {values_input, position}, format),
               term_at(call, {vector_input, column}, format));
    }
    sums.finish();
  }
  return sums.take();
}

Answer answer_trsv(const Call& call) {
  const bool lower = call.integers("lower", {1})[0] != 0;
  const bool is_unit = call.flag("unit_diagonal");
  Lines rows =
      rows_where(call, [&](int64_t i, int64_t j) { return i == j ? !is_unit : (j < i) == lower; });
  if (call.flag("transpose")) rows = transposed(rows);
  const Array& values = call.inputs[values_input];
  const Array& b = call.inputs[vector_input];
  const int64_t count = std::ssize(rows);
  const int64_t sides = b.shape.size() == 1 ? 1 : b.shape[1];
  Answer answer{Array(call.out_dtype, b.shape)};
  if (call.traced) {
    answer.sources.push_back({vector_input, *call.traced});
    for (const Entry& entry : rows[*call.traced / sides])
      answer.sources.push_back({values_input, entry.position});
    return answer;
  }

  Steps steps(call);
  std::vector<double> pivots;
  for (int64_t i = 0; i < count && !is_unit; ++i) {
    const int64_t diagonal = position_in(rows[i], i);
    if (diagonal != absent) steps.add(steps.get(values, diagonal));
    const std::optional<double> pivot = steps.round_pivot(diagonal != absent);
    if (!pivot) {
      answer.refused = {i};
      return answer;
    }
    pivots.push_back(*pivot);
  }
  Array& x = answer.output;
  const bool is_forward = lower != call.flag("transpose");
  for (int64_t step = 0; step < count; ++step) {
    const int64_t i = is_forward ? step : count - 1 - step;
    for (int64_t side = 0; side < sides; ++side) {
      steps.add(steps.get(b, i * sides + side));
      for (const auto [j, position] : rows[i]) {
        if (j != i) steps.subtract(steps.get(values, position), steps.get(x, j * sides + side));
      }
      const double rest = steps.round_sum();
      steps.set(x, i * sides + side, is_unit ? rest : steps.divide(rest, pivots[i]));
    }
  }
  return answer;
}

Answer answer_factor(const Call& call) {
  const bool is_cholesky = call.op == "ic0";
  Lines rows = rows_where(call, [&](int64_t i, int64_t j) { return !is_cholesky || j <= i; });
  std::vector<bool> stores_diagonal;
  for (int64_t i = 0; i < std::ssize(rows); ++i) {
    stores_diagonal.push_back(position_in(rows[i], i) != absent);
    if (!stores_diagonal.back()) rows[i].insert(first_from(rows[i], i), {i, absent});
  }
  if (call.traced)
    return call.traced_output == 2 ? trace_entry(rows, *call.traced, true) : Answer{};

  // Each entry of A is replaced by the factor's in turn.
  Answer answer = answer_of(matrix_of(call, rows));
  Array& factor = answer.later_outputs.back();
  int64_t next = 0;
  for (Line& row : rows) {
    for (Entry& entry : row) entry.position = next++;
  }
  const Lines columns = is_cholesky ? Lines{} : transposed(rows);
  Steps steps(call);
  std::vector<double> divisors;
  for (int64_t i = 0; i < std::ssize(rows); ++i) {
    for (const auto [j, position] : rows[i]) {
      steps.add(steps.get(factor, position));
      subtract_matches(steps, factor, rows[i], is_cholesky ? rows[j] : columns[j], std::min(i, j));
      if (j != i) {
        const double t = steps.round_sum();
        steps.set(factor, position, j < i ? steps.divide(t, divisors[j]) : t);
        continue;
      }
      const std::optional<double> pivot = steps.round_pivot(stores_diagonal[i]);
      if (!pivot) {
        answer.refused = {i};
        return answer;
      }
      divisors.push_back(is_cholesky ? steps.root(*pivot) : *pivot);
      steps.set(factor, position, divisors.back());
    }
  }
  return answer;
}

Answer answer_triangles(const Call& call) {
  const bool splits = call.op == "split_lu";
  std::vector<Lines> parts;
  parts.push_back(rows_where(call, [&](int64_t i, int64_t j) { return splits ? j < i : j <= i; }));
  if (splits) parts.push_back(rows_where(call, [](int64_t i, int64_t j) { return j >= i; }));
  if (call.traced) {
    if (call.traced_output % 3 != 2) return {};
    return trace_entry(parts[call.traced_output / 3], *call.traced, false);
  }
  Arrays outputs;
  for (const Lines& rows : parts) {
    for (Array& output : matrix_of(call, rows)) outputs.push_back(std::move(output));
  }
  return answer_of(std::move(outputs));
}

}  // namespace isobit::conformance
