// Roots of unity, correctly rounded.
#pragma once

#include <cstdint>
#include <vector>

namespace isobit::plugin {

// T is float or double, or a vector of either.
template <class T>
struct Complex {
  T re;
  T im;
};

template <class T>
class RootsOfUnity {
 public:
  // For an order of up to 2^31.
  explicit RootsOfUnity(int64_t order);

  // exp(-2 pi i k / order), for k from 0 to below the order. A part that is zero is +0.
  Complex<T> operator()(int64_t k) const;

 private:
  int64_t order_;
  int shift_;
  // Cosines and sines from 0 to pi / 4, in steps of 2^shift_ / order_ of that.
  std::vector<Complex<T>> octant_;
};

}  // namespace isobit::plugin
