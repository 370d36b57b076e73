// Sums that are hard to round, and matrices in which a sparse op meets exactly those sums. Each
// product has a column of its own, with a pivot of 1, so both of its factors arrive unchanged.
// No expression here draws twice, but inside braces, since compilers order operands differently.
#include "conformance/cases/matrices.hpp"

namespace isobit::conformance {
namespace {

constexpr double nan = std::numeric_limits<double>::quiet_NaN();

struct Product {
  double a;
  double x;
};

// lead + Σ a·x
struct Sum {
  double lead = 0;
  std::vector<Product> products{};
};

double power(int exponent) { return std::ldexp(1.0, exponent); }

class SumMaker {
 public:
  explicit SumMaker(Draw& draw)
      : draw_(draw), format_(draw.format), least_(power(format_.least_exponent())) {}

  Sum make(HardSum kind, size_t length) {
    Sum sum = start(kind, length);
    sum.products.resize(std::min(sum.products.size(), length));
    // From what one f64 holds to what only a long accumulator does; ic0 can still square them.
    const std::array spans{0, format_.precision / 4, format_.precision,
                           format_.max_exponent / 2 - 12};
    const int span = spans.at(draw_.between(0, spans.size() - 1));
    while (sum.products.size() + 2 <= length) {
      const auto [a, x] = to_cancel(kind, span);
      sum.products.push_back({a, x});
      sum.products.push_back({-x, a});
    }
    sum.products.resize(length, {0, draw_.ordinary()});
    for (size_t at = 1; at < length; ++at)
      std::swap(sum.products[at], sum.products[draw_.between(0, static_cast<int>(at))]);
    return sum;
  }

  // Positive, and a tie or just under one once the squares of the factors a are subtracted.
  Sum tie_of_squares(size_t length) {
    const int exponent = format_.precision % 2;
    const int half_step_root = (exponent - format_.precision) / 2;
    Sum sum{std::fabs(draw_.in_binades(exponent, exponent)), {{power(half_step_root), 0}}};
    if (one_in(2)) sum.products.push_back({power(half_step_root - draw_.between(1, 70)), 0});
    sum.products.resize(length);
    return sum;
  }

 private:
  bool one_in(int count) { return draw_.random.one_in(count); }

  Sum start(HardSum kind, size_t length) {
    switch (kind) {
      case HardSum::ties: return tie();
      case HardSum::cancelling: return remainder();
      case HardSum::zeros: return zeros(length);
      case HardSum::subnormal: return subnormal(length);
      case HardSum::overflow: return overflow();
      default: return specials(length);
    }
  }

  Product to_cancel(HardSum kind, int span) {
    const int top = format_.max_exponent;
    if (kind == HardSum::subnormal) return tiny();
    if (kind == HardSum::overflow)
      return {draw_.in_binades(top - 1, top), draw_.in_binades(0, one_in(2) ? 0 : top)};
    return {draw_.in_binades(-span, span), draw_.in_binades(-span, span)};
  }

  // Either sign of 2^exponent.
  Product power_product(int exponent) {
    return {draw_.either_sign(power(exponent / 2)), power(exponent - exponent / 2)};
  }

  // Leaves a tie, or breaks it by less than its half step of 2^exponent.
  void nudge(Sum& sum, int exponent) {
    if (one_in(3)) return;
    sum.products.push_back(one_in(4)
                               ? Product{draw_.either_sign(least_), least_}
                               : power_product(exponent - draw_.between(1, 3 * format_.precision)));
  }

  Sum tie() {
    const int exponent = draw_.between(-6, 6);
    const int precision = format_.precision;
    Sum sum;
    if (one_in(3)) {
      // The half step is the last bit of a product.
      const int split = draw_.between(2, precision - 2);
      sum = {std::ldexp(draw_.between(0, 3), exponent + 1 - precision),
             {{std::ldexp(1 + power(-split), exponent), 1 + power(split - precision)}}};
    } else {
      sum = {draw_.in_binades(exponent, exponent), {power_product(exponent - precision)}};
    }
    nudge(sum, exponent - precision);
    return sum;
  }

  Sum remainder() {
    if (one_in(4)) return {};
    const Product product{draw_.ordinary(), draw_.ordinary()};
    if (one_in(2)) return {0, {product}};
    return {-format_.decode(format_.nearest(product.a * product.x)), {product}};
  }

  Sum zeros(size_t length) {
    Sum sum{one_in(4) ? 0.0 : -0.0};
    if (one_in(3)) sum.products.push_back({draw_.either_sign(least_), one_in(2) ? least_ : 0.25});
    if (one_in(3)) return sum;
    // Every other term is -0, as it is added or as it is subtracted.
    const double zero = draw_.either_sign(0);
    while (sum.products.size() < length)
      sum.products.push_back({zero, std::fabs(draw_.ordinary())});
    return sum;
  }

  Product tiny() {
    const int least = format_.least_exponent();
    const int most = format_.min_exponent();
    if (one_in(4)) return {draw_.in_binades(least, most), draw_.ordinary()};
    return {draw_.in_binades(least / 2 - 3, most / 2), draw_.in_binades(least / 2 - 3, most / 2)};
  }

  Sum subnormal(size_t length) {
    const int least = format_.least_exponent();
    Sum sum{draw_.in_binades(least, format_.min_exponent())};
    if (one_in(2)) {
      sum.products.push_back(power_product(least - 1));
      nudge(sum, least - 1);
      return sum;
    }
    while (sum.products.size() < length) sum.products.push_back(tiny());
    return sum;
  }

  Sum overflow() {
    const int top = format_.max_exponent;
    if (one_in(3)) return {draw_.ordinary()};
    if (one_in(2)) {
      const double huge = draw_.in_binades(top, top);
      return {huge, {{huge, 1}, {-huge, std::fabs(draw_.in_binades(-1, 0))}}};
    }
    Sum sum{draw_.either_sign(format_.decode(format_.infinity() - 1)),
            {power_product(top - format_.precision)}};
    nudge(sum, top - format_.precision);
    return sum;
  }

  Sum specials(size_t length) {
    const auto special = [&] { return one_in(4) ? nan : draw_.either_sign(HUGE_VAL); };
    Sum sum{one_in(8) ? special() : draw_.ordinary()};
    for (int left = draw_.between(0, 2); left > 0; --left) {
      Product product{one_in(4) ? 0 : draw_.ordinary(), special()};
      if (one_in(3)) std::swap(product.a, product.x);
      sum.products.push_back(product);
    }
    // An infinity stays as it is beside a finite product that would overflow the other way.
    const int top = format_.max_exponent;
    if (one_in(4)) sum.products.push_back({draw_.in_binades(top, top), 4});
    while (sum.products.size() < length) sum.products.push_back({draw_.ordinary(), 1});
    return sum;
  }

  Draw& draw_;
  FloatFormat format_;
  double least_;
};

// A power of two that is well above 2^(2·least) and the sum of the squares of those factors.
double above_squares(const Sum& sum, double Product::*factor, int least) {
  int exponent = least;
  for (const Product& product : sum.products) {
    if (product.*factor != 0) exponent = std::max(exponent, std::ilogb(product.*factor) + 1);
  }
  return power(2 * exponent + static_cast<int>(std::bit_width(sum.products.size())) + 1);
}

// Adds each sum below and to the right of the earlier ones.
class Builder {
 public:
  Builder(Draw& draw, bool is_chained) : draw_(draw), is_chained_(is_chained) {}

  // No row has an entry in the first column, or in the last.
  void add_row(const Sum& sum) {
    if (matrix_.vector.empty()) matrix_.vector.push_back(0);
    const auto add = [&](const Product& product) {
      matrix_.entries.push_back({matrix_.rows, std::ssize(matrix_.vector), product.a});
      matrix_.vector.push_back(product.x);
    };
    add({sum.lead, 1});
    for (const Product& product : sum.products) add(product);
    matrix_.vector.push_back(0);
    ++matrix_.rows;
    matrix_.columns = std::ssize(matrix_.vector);
  }

  void add_unknown(const Sum& sum) {
    const int64_t row = add_sources(sum, 1);
    put_before(row, row, sum, [](const Product& product) { return -product.a; });
    matrix_.entries.push_back({row, row, any_pivot()});
    for (const Product& product : sum.products) matrix_.vector.push_back(product.x);
    matrix_.vector.push_back(sum.lead);
  }

  // At (i, j) of a block of two rows.
  void add_lu_entry(const Sum& sum, int i, int j) {
    const int64_t block = add_sources(sum, 2);
    put_before(block, block + i, sum, [](const Product& product) { return -product.a; });
    int64_t source = block - std::ssize(sum.products);
    for (const Product& product : sum.products)
      matrix_.entries.push_back({source++, block + j, product.x});
    matrix_.entries.push_back({block + i, block + j, sum.lead});
    for (const int at : {0, 1}) {
      if (at != i || at != j) matrix_.entries.push_back({block + at, block + at, any_pivot()});
    }
  }

  // The sum is under 2^8.
  void add_cholesky_entry(const Sum& sum) {
    const int64_t block = add_sources(sum, 2);
    put_before(block, block, sum, [](const Product& product) { return product.x; });
    put_before(block, block + 1, sum, [](const Product& product) { return -product.a; });
    matrix_.entries.push_back({block, block, above_squares(sum, &Product::x, 0)});
    matrix_.entries.push_back({block + 1, block, sum.lead});
    matrix_.entries.push_back({block + 1, block + 1, above_squares(sum, &Product::a, 9)});
  }

  void add_cholesky_pivot(const Sum& sum) {
    const int64_t row = add_sources(sum, 1);
    put_before(row, row, sum, [](const Product& product) { return product.a; });
    matrix_.entries.push_back({row, row, sum.lead});
  }

  Matrix take() {
    matrix_.sort();
    return std::move(matrix_);
  }

 private:
  double any_pivot() { return draw_.random.one_in(2) ? 1 : draw_.ordinary(); }

  // Adds a row for each product, and then a block of `size` empty rows, whose first it returns.
  int64_t add_sources(const Sum& sum, int64_t size) {
    const int64_t first = matrix_.rows;
    const int64_t block = first + std::ssize(sum.products);
    for (int64_t row = first; row < block; ++row) {
      matrix_.entries.push_back({row, row, 1});
      if (is_chained_ && first > 0) matrix_.entries.push_back({row, first - 1, 0});
    }
    matrix_.rows = matrix_.columns = block + size;
    return block;
  }

  // Fills a row's part in the columns of the block's sources.
  void put_before(int64_t block, int64_t row, const Sum& sum, double (*value)(const Product&)) {
    int64_t source = block - std::ssize(sum.products);
    for (const Product& product : sum.products)
      matrix_.entries.push_back({row, source++, value(product)});
  }

  Draw& draw_;
  bool is_chained_;
  Matrix matrix_;
};

std::vector<int64_t> lengths_of(const SparseSpec& spec, Random& random) {
  if (spec.sparsity == Sparsity::long_sums) {
    std::vector<int64_t> lengths{spec.size, 3, spec.size + 1};
    for (int count = 0; count < 12; ++count) lengths.push_back(random.between(60, 600));
    return lengths;
  }
  std::vector<int64_t> lengths(spec.size);
  for (int64_t& length : lengths) length = random.between(1, random.one_in(8) ? 70 : 8);
  return lengths;
}

}  // namespace

Matrix make_hard_sums(std::string_view op, const SparseSpec& spec, Random& placing, Draw& draw) {
  SumMaker maker(draw);
  Builder builder(draw, spec.sparsity == Sparsity::chained_sums);
  for (const int64_t length : lengths_of(spec, placing)) {
    // Only a tie is sure to be a sound pivot.
    const bool is_pivot = spec.sums == HardSum::ties && placing.one_in(3);
    if (op == "ic0" && is_pivot) {
      builder.add_cholesky_pivot(maker.tie_of_squares(length));
      continue;
    }
    const Sum sum = maker.make(spec.sums, length);
    if (op == "spmv") builder.add_row(sum);
    if (op == "trsv") builder.add_unknown(sum);
    if (op == "ic0") builder.add_cholesky_entry(sum);
    if (op == "ilu0") {
      const int i = placing.one_in(2) ? 1 : 0;
      builder.add_lu_entry(sum, i, is_pivot ? i : 1 - i);
    }
  }
  return builder.take();
}

}  // namespace isobit::conformance
