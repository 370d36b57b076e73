#include "host/solvers/preconditioners.hpp"

#include <cmath>

namespace isobit::host {
namespace {

// M is the identity, or for a matrix of extreme scale a power of two. That keeps A·M⁻¹ near 1, as
// every other preconditioner does, so that the squares of its products stay in range.
class Scaling final : public Preconditioner {
 public:
  Scaling(const Vectors& vectors, const Csr& /*matrix*/, PivotRule /*rule*/) : vectors_(vectors) {}

  void factor(const Csr& /*matrix*/, double largest) override {
    const bool is_moderate = largest == 0 || (largest >= 0x1p-64 && largest < 0x1p64);
    divisor_ = is_moderate ? 1 : power_below(largest);
    if (!is_moderate && !z_.buffer) z_ = vectors_.make();
  }

  [[nodiscard]] const View& apply(const View& r) const override {
    if (divisor_ == 1) return r;
    vectors_.divide(r, divisor_, z_);
    return z_;
  }

 private:
  const Vectors& vectors_;
  double divisor_ = 1;
  View z_;
};

class Jacobi final : public Preconditioner {
 public:
  Jacobi(const Vectors& vectors, const Csr& matrix, PivotRule rule)
      : vectors_(vectors),
        rule_{vectors.rounded(rule.shift), rule.threshold},
        places_(vectors.place().allocate(ISOBIT_I64, {vectors.length()})),
        z_(vectors.make()),
        divide_(vectors.place(), "div", {z_, z_, z_}, 2) {
    const std::shared_ptr<const Pattern> pattern = matrix.pattern();
    std::vector<int64_t> places;
    for (int64_t row = 0; row < pattern->rows(); ++row) {
      const std::span<const int64_t> columns = pattern->columns_of(row);
      const auto found = std::ranges::lower_bound(columns, row);
      const bool is_stored = found != columns.end() && *found == row;
      places.push_back(is_stored ? pattern->offsets()[row] + (found - columns.begin())
                                 : pattern->entries());
      if (!is_stored && !first_absent_) first_absent_ = row;
    }
    places_.buffer->memory.write(0, places.data(), places.size() * sizeof(int64_t));
  }

  void factor(const Csr& matrix, double /*largest*/) override {
    const Place& place = vectors_.place();
    View values = matrix.values;
    if (first_absent_) {
      // An absent diagonal takes the zero that is put behind the values.
      View zero = place.scalar(vectors_.dtype(), 0);
      zero.layout = contiguous_layout(vectors_.dtype(), Shape{1});
      values = place.run("concat", {values, zero});
    }
    diagonal_ = place.run("take", {values, places_});
    if (rule_.shift != 0) {
      diagonal_ = place.run("add", {diagonal_, place.scalar(vectors_.dtype(), rule_.shift)});
    }
    const double least = read_scalar(place.run("amin", {place.run("abs", {diagonal_})}));
    if (fails(least) || !std::isfinite(vectors_.largest(diagonal_))) throw_failed_pivot();
  }

  [[nodiscard]] const View& apply(const View& r) const override {
    divide_({r, diagonal_, z_});
    return z_;
  }

 private:
  [[nodiscard]] bool fails(double pivot) const {
    return !std::isfinite(pivot) || std::abs(pivot) <= rule_.threshold;
  }

  [[noreturn]] void throw_failed_pivot() const {
    const auto [row, pivot] = find_first(diagonal_, [&](double value) { return fails(value); });
    const std::string where = fmt::format("row {0} (index {0}, counting from 0)", row);
    if (row == first_absent_ && rule_.shift == 0) {
      fail(ISOBIT_NUMERICAL,
           "jacobi: {} has no diagonal entry; set a diagonal shift, or reorder the rows to fill "
           "the diagonal",
           where);
    }
    const std::string start = "jacobi: the pivot in " + where;
    if (!std::isfinite(pivot)) fail(ISOBIT_NUMERICAL, "{} overflows; set a smaller shift", start);
    const char* remedy = rule_.shift == 0 ? "set a diagonal shift" : "set another diagonal shift";
    if (pivot == 0) fail(ISOBIT_NUMERICAL, "{} is zero; {}", start, remedy);
    fail(ISOBIT_NUMERICAL,
         "{} is {}, which is within the threshold of {}; {}, or lower the threshold", start, pivot,
         rule_.threshold, remedy);
  }

  const Vectors& vectors_;
  PivotRule rule_;
  View places_;
  std::optional<int64_t> first_absent_;
  View diagonal_;
  View z_;
  Step divide_;
};

// ilu0 or ic0, and two triangular solves that each read their part of its one matrix.
class Incomplete final : public Preconditioner {
 public:
  Incomplete(const Vectors& vectors, const Csr& matrix, PivotRule rule, const char* op,
             Attributes forward, Attributes backward)
      : place_(vectors.place()),
        factor_(allocate_factor(place_, op, matrix)),
        between_(vectors.make()),
        z_(vectors.make()),
        factorise_(
            place_, op,
            {matrix.offsets, matrix.columns, matrix.values, factor_[0], factor_[1], factor_[2]}, 3,
            {{"shift", rule.shift}, {"threshold", rule.threshold}}),
        attributes_{std::move(forward), std::move(backward)} {}

  void factor(const Csr& matrix, double /*largest*/) override {
    factorise_({matrix.offsets, matrix.columns, matrix.values, factor_[0], factor_[1], factor_[2]});
    // The factor's pattern is not known until it has been written once.
    for (size_t index = 0; index < solves_.size(); ++index) {
      if (solves_[index]) continue;
      solves_[index] = std::make_unique<Step>(
          place_, "trsv", std::vector{factor_[0], factor_[1], factor_[2], between_, z_}, 4,
          attributes_[index]);
    }
  }

  [[nodiscard]] const View& apply(const View& r) const override {
    (*solves_[0])({factor_[0], factor_[1], factor_[2], r, between_});
    (*solves_[1])({factor_[0], factor_[1], factor_[2], between_, z_});
    return z_;
  }

 private:
  static std::vector<View> allocate_factor(const Place& place, const char* op, const Csr& matrix) {
    const std::array inputs{matrix.offsets, matrix.columns, matrix.values};
    std::vector<View> factor;
    for (const Layout& layout : infer({.size = sizeof(isobit_call), .op = op}, inputs, 3)) {
      factor.push_back(View::allocate(place.device, layout));
    }
    return factor;
  }

  Place place_;
  std::vector<View> factor_;
  View between_;
  View z_;
  Step factorise_;
  std::array<Attributes, 2> attributes_;
  std::array<std::unique_ptr<Step>, 2> solves_;
};

template <class Kind>
std::unique_ptr<Preconditioner> make(const Vectors& vectors, const Csr& matrix, PivotRule rule) {
  return std::make_unique<Kind>(vectors, matrix, rule);
}

std::unique_ptr<Preconditioner> make_ic0(const Vectors& vectors, const Csr& matrix,
                                         PivotRule rule) {
  return std::make_unique<Incomplete>(vectors, matrix, rule, "ic0", Attributes{},
                                      Attributes{{"transpose", true}});
}

std::unique_ptr<Preconditioner> make_ilu0(const Vectors& vectors, const Csr& matrix,
                                          PivotRule rule) {
  return std::make_unique<Incomplete>(vectors, matrix, rule, "ilu0",
                                      Attributes{{"unit_diagonal", true}},
                                      Attributes{{"lower", false}});
}

}  // namespace

std::span<const PreconditionerKind> preconditioner_kinds() {
  static constexpr PreconditionerKind kinds[] = {
      {"none", make<Scaling>}, {"jacobi", make<Jacobi>}, {"ic0", make_ic0}, {"ilu0", make_ilu0}};
  return kinds;
}

}  // namespace isobit::host
