#include "conformance/oracle/exact.hpp"

#include <cmath>

namespace isobit::conformance {

uint64_t Rounder::into_range(int ternary) {
  const mpfr_exp_t least = mpfr_get_emin();
  const mpfr_exp_t most = mpfr_get_emax();
  // MPFR's significands lie in [1/2, 1).
  mpfr_set_emin(format_.least_exponent() + 1);
  mpfr_set_emax(format_.max_exponent + 1);
  mpfr_subnormalize(result_.get(), mpfr_check_range(result_.get(), ternary, MPFR_RNDN), MPFR_RNDN);
  mpfr_set_emin(least);
  mpfr_set_emax(most);
  return format_.encode(mpfr_get_d(result_.get(), MPFR_RNDN));
}

Layout broadcast(Layout layout, const Shape& shape) {
  Layout wide = contiguous_layout(layout.dtype, shape);
  for (uint32_t axis = wide.rank; axis-- > 0;) {
    const bool present = layout.rank > 0;
    if (present) --layout.rank;
    wide.strides[axis] =
        present && layout.shape[layout.rank] != 1 ? layout.strides[layout.rank] : 0;
  }
  return wide;
}

std::vector<int64_t> broadcast_offsets(const Layout& layout, const Shape& shape) {
  return offsets_of(broadcast(layout, shape));
}

Broadcast::Broadcast(const Call& call) {
  for (const Array& input : call.inputs) shape = common_shape(shape, input.shape);
  for (const Array& input : call.inputs) layouts.push_back(broadcast(input.layout(), shape));
}

Shape common_shape(Shape a, Shape b) {
  a.insert(a.begin(), std::max(a.size(), b.size()) - a.size(), 1);
  b.insert(b.begin(), a.size() - b.size(), 1);
  for (size_t axis = 0; axis < a.size(); ++axis) {
    if (a[axis] == 1) a[axis] = b[axis];
  }
  return a;
}

}  // namespace isobit::conformance
