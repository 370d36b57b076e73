// An angle is the sum of a coarse and a fine one, whose cosines and sines come from Taylor series
// in fixed point. docs/fft.md proves that the result errs by under 2^-116; both ends of that
// interval must round alike.
#include "plugins/common/fourier/roots.hpp"

#include <algorithm>
#include <bit>
#include <isobit/cpp/error.hpp>

namespace isobit::plugin {
namespace {

// In units of 2^-127.
__extension__ using Fixed = unsigned __int128;

constexpr Fixed one = Fixed{1} << 127;
constexpr Fixed quarter_pi = Fixed{0x6487ED5110B4611A} << 64 | 0x62633145C06E0E68;
constexpr Fixed error_bound = Fixed{1} << 11;

// For factors of at most 1. It falls short by under 6 units.
Fixed times(Fixed a, Fixed b) {
  const auto high = [](Fixed x) { return static_cast<uint64_t>(x >> 64); };
  const auto low = [](Fixed x) { return static_cast<uint64_t>(x); };
  return 2 *
         (Fixed{high(a)} * high(b) + high(Fixed{high(a)} * low(b)) + high(Fixed{low(a)} * high(b)));
}

// The cosine and the sine of this fraction, at most 1, of pi / 4.
Complex<Fixed> by_series(uint64_t numerator, uint64_t denominator) {
  const Fixed angle =
      quarter_pi / denominator * numerator + quarter_pi % denominator * numerator / denominator;
  Complex<Fixed> sum{};
  Fixed term = one;
  for (uint32_t power = 0; term != 0; term = times(term, angle) / ++power)
    (power % 2 == 0 ? sum.re : sum.im) += power % 4 < 2 ? term : -term;
  return sum;
}

template <class T>
T rounded(Fixed value) {
  const auto below = static_cast<T>(value - error_bound);
  if (below != static_cast<T>(value + error_bound))
    throw Error(ISOBIT_NUMERICAL,
                "a twiddle factor is too near a tie for its rounding to be decided");
  return below * static_cast<T>(0x1p-127);
}

}  // namespace

template <class T>
RootsOfUnity<T>::RootsOfUnity(int64_t order)
    : order_(order), shift_(std::min(std::countr_zero(static_cast<uint64_t>(order)), 3)) {
  const auto steps = static_cast<uint64_t>(order >> shift_);
  std::vector<Complex<Fixed>> fine;
  for (uint64_t step = 0; step * step < steps; ++step) fine.push_back(by_series(step, steps));
  octant_.reserve(steps + 1);
  octant_.push_back({1, 0});
  Complex<Fixed> coarse{one, 0};
  for (uint64_t step = 1; step <= steps; ++step) {
    if (step % fine.size() == 0) coarse = by_series(step, steps);
    const auto [cosine, sine] = fine[step % fine.size()];
    octant_.push_back({rounded<T>(times(coarse.re, cosine) - times(coarse.im, sine)),
                       rounded<T>(times(coarse.im, cosine) + times(coarse.re, sine))});
  }
}

template <class T>
Complex<T> RootsOfUnity<T>::operator()(int64_t k) const {
  const int64_t octant = 8 * k / order_;
  const int64_t rest = 8 * k % order_;
  auto [cosine, sine] = octant_[(octant % 2 == 0 ? rest : order_ - rest) >> shift_];
  if ((octant + 1) / 2 % 2 != 0) std::swap(cosine, sine);
  return {octant >= 2 && octant < 6 ? 0 - cosine : cosine, octant < 4 ? 0 - sine : sine};
}

template class RootsOfUnity<float>;
template class RootsOfUnity<double>;

}  // namespace isobit::plugin
