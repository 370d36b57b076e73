#include "conformance/oracle/random.hpp"

#include <cmath>

#include "conformance/numbers.hpp"

namespace isobit::conformance {
namespace {

using PhiloxWords = std::array<uint32_t, 4>;

PhiloxWords philox(PhiloxWords counter, std::array<uint32_t, 2> key) {
  for (int round = 0; round < 10; ++round) {
    const uint64_t left = uint64_t{0xD2511F53} * counter[0];
    const uint64_t right = uint64_t{0xCD9E8D57} * counter[2];
    counter = {
        static_cast<uint32_t>(right >> 32) ^ counter[1] ^ key[0], static_cast<uint32_t>(right),
        static_cast<uint32_t>(left >> 32) ^ counter[3] ^ key[1], static_cast<uint32_t>(left)};
    key = {key[0] + 0x9E3779B9, key[1] + 0xBB67AE85};
  }
  return counter;
}

// `count` words of a seed's stream as one number, the first word lowest. They lie in one block.
mpz_class read_words(uint64_t seed, Whole first, int count) {
  const Whole block = first / 4;
  PhiloxWords counter{};
  for (size_t word = 0; word < counter.size(); ++word)
    counter.at(word) = static_cast<uint32_t>(block >> 32 * word);
  const PhiloxWords words =
      philox(counter, {static_cast<uint32_t>(seed), static_cast<uint32_t>(seed >> 32)});
  mpz_class number;
  for (int word = count - 1; word >= 0; --word)
    number = (number << 32) + words.at(first % 4 + word);
  return number;
}

}  // namespace

NormalRecipe::NormalRecipe(Dtype dtype)
    : precision_(format_of(dtype).precision),
      radius_bits_(dtype == ISOBIT_F64 ? 76 : 40),
      angle_bits_(dtype == ISOBIT_F64 ? 52 : 24),
      result_(precision_) {
  mpfr_log_ui(exact_.get(), 4, MPFR_RNDN);
  log_four_ = rounded(exact_.get());
  for (int n = 0; n < (dtype == ISOBIT_F64 ? 10 : 5); ++n)
    radius_series_.push_back(step(mpfr_div_d, -4, 2 * n + 1));
  Real pi(256);
  mpfr_const_pi(pi.get(), MPFR_RNDN);
  mpfr_set_ui(exact_.get(), 1, MPFR_RNDN);
  for (int n = 0; n < (dtype == ISOBIT_F64 ? 18 : 10); ++n) {
    (n % 2 == 0 ? cosine_series_ : sine_series_)
        .push_back(n % 4 < 2 ? rounded(exact_.get()) : -rounded(exact_.get()));
    mpfr_mul(exact_.get(), exact_.get(), pi.get(), MPFR_RNDN);
    mpfr_div_ui(exact_.get(), exact_.get(), 2 * n + 2, MPFR_RNDN);
  }
}

double NormalRecipe::rounded(mpfr_ptr value) {
  mpfr_set(result_.get(), value, MPFR_RNDN);
  return mpfr_get_d(result_.get(), MPFR_RNDN);
}

double NormalRecipe::step(Operation operation, double a, double b) {
  mpfr_set_d(result_.get(), a, MPFR_RNDN);
  operation(result_.get(), result_.get(), b, MPFR_RNDN);
  return mpfr_get_d(result_.get(), MPFR_RNDN);
}

double NormalRecipe::horner(const std::vector<double>& coefficients, double x) {
  double sum = coefficients.back();
  for (size_t n = coefficients.size() - 1; n-- > 0;)
    sum = step(mpfr_add_d, step(mpfr_mul_d, sum, x), coefficients[n]);
  return sum;
}

double NormalRecipe::radius(const mpz_class& k) {
  const mpz_class odd = 2 * k + 1;
  mpfr_set_z_2exp(exact_.get(), odd.get_mpz_t(), -radius_bits_ - 1, MPFR_RNDN);
  const double u = rounded(exact_.get());
  int n = 0;
  while (std::ldexp(u, n) < 181.0 / 256) ++n;
  mpfr_mul_2si(exact_.get(), exact_.get(), n, MPFR_RNDN);
  mpfr_sub_ui(exact_.get(), exact_.get(), 1, MPFR_RNDN);
  const double f = rounded(exact_.get());
  const double s = step(mpfr_div_d, f, step(mpfr_add_d, f, 2));
  const double series = step(mpfr_mul_d, s, horner(radius_series_, step(mpfr_mul_d, s, s)));
  mpfr_set_d(result_.get(), step(mpfr_add_d, step(mpfr_mul_d, n, log_four_), series), MPFR_RNDN);
  mpfr_sqrt(result_.get(), result_.get(), MPFR_RNDN);
  return mpfr_get_d(result_.get(), MPFR_RNDN);
}

std::array<double, 2> NormalRecipe::pair(const mpz_class& bits) {
  const mpz_class k = bits >> angle_bits_;
  const mpz_class angle = bits - (k << angle_bits_);
  const double quarters = std::ldexp(angle.get_d() + 0.5, 2 - angle_bits_);
  const double x = quarters - std::floor(quarters) - 0.5;
  const double y = step(mpfr_mul_d, x, x);
  const double r = radius(k);
  const double a = step(mpfr_mul_d, r, horner(cosine_series_, y));
  const double b = step(mpfr_mul_d, r, step(mpfr_mul_d, x, horner(sine_series_, y)));
  const std::array<std::array<double, 2>, 4> turned{{{a, b}, {-b, a}, {-a, -b}, {b, -a}}};
  return turned.at(static_cast<size_t>(quarters));
}

Answer answer_random(const Call& call) {
  if (call.traced) return {};
  const auto seed = static_cast<uint64_t>(call.integers("seed", {0})[0]);
  const Whole offset = static_cast<uint64_t>(call.integers("offset", {0})[0]);
  const bool is_f64 = call.out_dtype == ISOBIT_F64;
  const int words = is_f64 ? 2 : 1;
  NormalRecipe normal(is_f64 ? ISOBIT_F64 : ISOBIT_F32);
  std::array<double, 2> pair{};
  const auto element = [&](Whole index) -> uint64_t {
    if (call.op == "random_bits") return read_words(seed, index, 1).get_ui();
    const FloatFormat format = format_of(call.out_dtype);
    if (call.op == "random_normal") {
      if (index == offset || index % 2 == 0)
        pair = normal.pair(read_words(seed, index / 2 * 2 * words, 2 * words));
      return format.nearest(pair.at(index % 2));
    }
    const int kept = is_f64 ? 53 : 24;
    const mpz_class k = read_words(seed, index * words, words) >> (32 * words - kept);
    const double u = std::ldexp(k.get_d(), -kept);
    const uint64_t nearest = format.nearest(u);
    return format.decode(nearest) > u ? nearest - 1 : nearest;
  };
  Answer answer{Array(call.out_dtype, call.integers("shape", {}))};
  for (int64_t index = 0; index < answer.output.size(); ++index)
    answer.output.set_bits(index, element(offset + index));
  return answer;
}

}  // namespace isobit::conformance
