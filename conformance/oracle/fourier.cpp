// The recipe of docs/fft.md, as it is written there: by recursion, in the processor's own IEEE
// arithmetic, with constants from MPFR.
#include <bit>
#include <cmath>
#include <map>

#include "conformance/oracle/exact.hpp"

namespace isobit::conformance {
namespace {

// std::complex mends infinities in a product.
template <class W>
struct Number {
  W re = 0;
  W im = 0;

  Number operator+(Number b) const { return {re + b.re, im + b.im}; }
  Number operator-(Number b) const { return {re - b.re, im - b.im}; }
  Number operator*(Number b) const { return {re * b.re - im * b.im, re * b.im + im * b.re}; }
  Number operator*(W b) const { return {re * b, im * b}; }
  [[nodiscard]] Number times_i() const { return {-im, re}; }
  [[nodiscard]] Number conjugate() const { return {re, -im}; }
  [[nodiscard]] Number swapped() const { return {im, re}; }
  [[nodiscard]] Number with_positive_zeros() const { return *this + Number{}; }
};

// exp(-2 pi i k / n) for each k, as powers of the first. Each product loses a few of 192 bits.
template <class W>
std::vector<Number<W>> roots_of_unity(int64_t n) {
  Real cosine(192), sine(192), re(192), im(192), next(192);
  mpfr_const_pi(next.get(), MPFR_RNDN);
  mpfr_mul_si(next.get(), next.get(), -2, MPFR_RNDN);
  mpfr_div_si(next.get(), next.get(), n, MPFR_RNDN);
  mpfr_sin_cos(sine.get(), cosine.get(), next.get(), MPFR_RNDN);
  mpfr_set_si(re.get(), 1, MPFR_RNDN);
  mpfr_set_si(im.get(), 0, MPFR_RNDN);
  const auto rounded = [](Real& x) -> W {
    const W value =
        sizeof(W) == 4 ? mpfr_get_flt(x.get(), MPFR_RNDN) : mpfr_get_d(x.get(), MPFR_RNDN);
    return std::fabs(value) < 0x1p-100 ? 0 : value;
  };
  std::vector<Number<W>> roots(n);
  for (int64_t k = 0; 2 * k <= n; ++k) {
    roots[k] = {rounded(re), rounded(im)};
    roots[(n - k) % n] = roots[k].conjugate().with_positive_zeros();
    mpfr_fmms(next.get(), re.get(), cosine.get(), im.get(), sine.get(), MPFR_RNDN);
    mpfr_fmma(im.get(), re.get(), sine.get(), im.get(), cosine.get(), MPFR_RNDN);
    mpfr_swap(re.get(), next.get());
  }
  return roots;
}

// For n above 1.
int64_t radix_of(int64_t n) {
  const int twos = std::countr_zero(static_cast<uint64_t>(n));
  int64_t rest = n >> twos;
  if (rest == 1) return twos % 2 == 0 ? 4 : 2;
  for (int64_t factor = 3; factor * factor <= rest; factor += 2) {
    while (rest > factor && rest % factor == 0) rest /= factor;
  }
  return rest;
}

template <class W>
class Recipe {
 public:
  using Row = std::vector<Number<W>>;

  Row forward(const Row& x) {
    const int64_t n = std::ssize(x);
    if (n > 1 && radix_of(n) > 61) return by_convolution(x);
    Row result(n);
    by_butterflies(x.data(), 1, n, result.data(), roots(n));
    return result;
  }

  Row backward(const Row& x) { return swapped(forward(swapped(x))); }

  // `x` has no imaginary parts.
  Row forward_of_reals(const Row& x) {
    const int64_t n = std::ssize(x);
    const int64_t h = n / 2;
    Row y(h + 1);
    if (n % 2 != 0) {
      y = forward(x);
      y[0].im = 0;
      return y;
    }
    Row z(h);
    for (int64_t j = 0; j < h; ++j) z[j] = {x[2 * j].re, x[2 * j + 1].re};
    z = forward(z);
    y[0].re = z[0].re + z[0].im;
    y[h].re = z[0].re - z[0].im;
    const Row& w = roots(n);
    for (int64_t k = 1; k < h; ++k)
      y[k] = fold(z, k, h, w[k].conjugate().times_i().conjugate()) * W{0.5};
    return y;
  }

  // The result's imaginary parts mean nothing.
  Row backward_to_reals(Row x, int64_t n) {
    const int64_t h = n / 2;
    x.resize(n + 1);
    if (n % 2 != 0) {
      x[0].im = 0;
      for (int64_t k = 1; k <= h; ++k) x[n - k] = x[k].conjugate();
      x.pop_back();
      return backward(x);
    }
    Row z(h);
    z[0] = {x[0].re + x[h].re, x[0].re - x[h].re};
    const Row& w = roots(n);
    for (int64_t k = 1; k < h; ++k) z[k] = fold(x, k, h, w[k].conjugate().times_i());
    Row y;
    for (const Number<W> pair : backward(z)) y.insert(y.end(), {{pair.re}, {pair.im}});
    return y;
  }

  static Row scaled(Row x, W scale) {
    for (Number<W>& value : x) value = value * scale;
    return x;
  }

 private:
  static Row swapped(Row x) {
    for (Number<W>& value : x) value = value.swapped();
    return x;
  }

  static Number<W> fold(const Row& x, int64_t k, int64_t h, Number<W> t) {
    const Number<W> b = x[h - k].conjugate();
    return (x[k] + b) + (x[k] - b) * t.with_positive_zeros();
  }

  const Row& roots(int64_t n) {
    Row& found = roots_[n];
    if (found.empty()) found = roots_of_unity<W>(n);
    return found;
  }

  // `w` holds the roots of the order n * stride.
  static void by_butterflies(const Number<W>* x, int64_t stride, int64_t n, Number<W>* y,
                             const Row& w) {
    *y = *x;
    if (n == 1) return;
    const int64_t r = radix_of(n);
    const int64_t m = n / r;
    for (int64_t j = 0; j < r; ++j) by_butterflies(x + j * stride, stride * r, m, y + j * m, w);
    Row a(r);
    for (int64_t k = 0; k < m; ++k) {
      for (int64_t j = 0; j < r; ++j)
        a[j] = j == 0 || m == 1 ? y[j * m + k] : y[j * m + k] * w[j * k * stride];
      butterfly(a, w, [&](int64_t q) -> Number<W>& { return y[k + q * m]; });
    }
  }

  template <class Output>
  static void butterfly(const Row& a, const Row& w, Output b) {
    const int64_t r = std::ssize(a);
    if (r == 2) {
      b(0) = a[0] + a[1];
      b(1) = a[0] - a[1];
    } else if (r == 4) {
      b(0) = (a[0] + a[2]) + (a[1] + a[3]);
      b(1) = (a[0] - a[2]) - (a[1] - a[3]).times_i();
      b(2) = (a[0] + a[2]) - (a[1] + a[3]);
      b(3) = (a[0] - a[2]) + (a[1] - a[3]).times_i();
    } else {
      b(0) = a[0];
      for (int64_t j = 1; 2 * j < r; ++j) b(0) = b(0) + (a[j] + a[r - j]);
      for (int64_t q = 1; 2 * q < r; ++q) {
        Number<W> even = a[0];
        Number<W> odd;
        for (int64_t j = 1; 2 * j < r; ++j) {
          const Number<W> root = w[j * q % r * (std::ssize(w) / r)];
          even = even + (a[j] + a[r - j]) * root.re;
          const Number<W> term = (a[j] - a[r - j]) * root.im;
          odd = j == 1 ? term : odd + term;
        }
        b(q) = even + odd.times_i();
        b(r - q) = even - odd.times_i();
      }
    }
  }

  Row by_convolution(Row x) {
    const int64_t n = std::ssize(x);
    int64_t m = 1;
    while (m < 2 * n - 1) m *= 2;
    const Row& w = roots(2 * n);
    const auto chirp = [&](int64_t j) { return w[j * j % (2 * n)]; };
    if (filter_.empty()) {
      Row g(m);
      for (int64_t j = 0; j < n; ++j)
        g[j] = g[(m - j) % m] = chirp(j).conjugate().with_positive_zeros();
      filter_ = scaled(forward(g), 1 / static_cast<W>(m));
    }
    for (int64_t j = 0; j < n; ++j) x[j] = x[j] * chirp(j);
    x.resize(m);
    x = forward(x);
    for (int64_t k = 0; k < m; ++k) x[k] = x[k] * filter_[k];
    x = backward(x);
    x.resize(n);
    for (int64_t k = 0; k < n; ++k) x[k] = x[k] * chirp(k);
    return x;
  }

  std::map<int64_t, Row> roots_;
  Row filter_;  // A Recipe serves one length.
};

double scale_of(const Call& call, int64_t n) {
  const auto given = std::ranges::find(call.attributes, "norm", &Attribute::name);
  const std::string norm = given == call.attributes.end() ? "backward" : given->text();
  if (norm == "ortho") return 1 / std::sqrt(static_cast<double>(n));
  return norm == (call.op[0] == 'i' ? "backward" : "forward") ? 1 / static_cast<double>(n) : 1;
}

template <class W>
Answer answer_in(const Call& call) {
  const Array& x = call.inputs[0];
  const int64_t given = x.shape.back();
  const int64_t n = call.integers("n", {call.op == "irfft" ? 2 * (given - 1) : given})[0];
  const auto scale = static_cast<W>(scale_of(call, n));
  Shape shape = x.shape;
  const int64_t made = shape.back() = call.op == "rfft" ? n / 2 + 1 : n;
  Array output(call.out_dtype, shape);
  Recipe<W> recipe;
  for (int64_t row = 0; row < output.size() / made; ++row) {
    typename Recipe<W>::Row line(n);
    for (int64_t at = 0; at < std::min(given, n); ++at)
      std::memcpy(static_cast<void*>(&line[at]), &x.bytes[(row * given + at) * x.width], x.width);
    line = call.op == "fft"    ? recipe.forward(line)
           : call.op == "ifft" ? recipe.backward(line)
           : call.op == "rfft" ? recipe.forward_of_reals(line)
                               : recipe.backward_to_reals(line, n);
    line = recipe.scaled(line, scale);
    for (int64_t at = 0; at < made; ++at) {
      for (W* part : {&line[at].re, &line[at].im}) {
        if (std::isnan(*part)) *part = std::numeric_limits<W>::quiet_NaN();
      }
      std::memcpy(&output.bytes[(row * made + at) * output.width], &line[at], output.width);
    }
  }
  return {std::move(output)};
}

}  // namespace

Answer answer_fourier(const Call& call) {
  return describe(call.out_dtype).part == ISOBIT_F32 ? answer_in<float>(call)
                                                     : answer_in<double>(call);
}

}  // namespace isobit::conformance
