// The pair sums of <isobit/arithmetic/pair_sum.h>, one in each lane and with no branch.
// Included once for each target, as Highway's -inl headers are.
#if defined(ISOBIT_CPU_PAIRS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ISOBIT_CPU_PAIRS_INL
#undef ISOBIT_CPU_PAIRS_INL
#else
#define ISOBIT_CPU_PAIRS_INL
#endif

#include <isobit/arithmetic/pair_sum.h>

#include <cmath>

#include "plugins/cpu/simd/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace isobit::cpu::HWY_NAMESPACE {

// The factors and the result are values of Real, held in the lanes of D as f64.
template <class Real, class D>
struct Pairs {
  using Vector = hn::Vec<D>;
  using Lanes = std::array<double, hn::MaxLanes(D())>;
  static constexpr bool is_double = sizeof(Real) == 8;

  Vector high;
  Vector low;
  Vector lost;

  static HWY_INLINE Vector all(double value) { return hn::Set(D(), value); }
  static HWY_INLINE Lanes lanes_of(Vector vector) {
    Lanes lanes;
    hn::StoreU(vector, D(), lanes.data());
    return lanes;
  }

  // Adding +0 turns -0 into +0, as a sum has it.
  static HWY_INLINE Pairs of(Vector term) { return {term + all(0), all(0), all(0)}; }
  static HWY_INLINE Pairs of_product(Vector a, Vector b) {
    Pairs sum = of(a * b);
    if constexpr (is_double) sum.low = sum.product_error(a, b, a * b);
    return sum;
  }

  HWY_INLINE void add(Vector term) { add_low(two_sum(high, term)); }
  HWY_INLINE void add_product(Vector a, Vector b) {
    const Vector product = a * b;
    // The error is known first, and so goes first.
    if constexpr (is_double) add_low(product_error(a, b, product));
    add(product);
  }

  // Where the sum is decided, this becomes the result when it is converted to Real.
  [[nodiscard]] HWY_INLINE Vector nearest() const { return joined(low); }

  // As isobit_pair_decide.
  [[nodiscard]] HWY_INLINE hn::Mask<D> decided() const {
    const Vector radius =
        hn::IfThenZeroElse(lost == all(0), lost + lost + hn::Abs(low) * all(0x1p-51));
    const auto in_range = hn::Abs(high) + hn::Abs(low) + lost < all(0x1p1022);
    const Vector below = rounded(joined(low - radius));
    const Vector above = rounded(joined(low + radius));
    // In f64 an interval has a subnormal at one end at least, but in f32 both may be zeros.
    const auto same_sign =
        hn::Xor(hn::CopySign(all(1), below), hn::CopySign(all(0), above)) > all(0);
    return hn::And(in_range, is_double ? below == above : hn::And(below == above, same_sign));
  }

  [[nodiscard]] HWY_INLINE isobit_pair_sum total() const {
    const Lanes highs = lanes_of(high);
    const Lanes lows = lanes_of(low);
    const Lanes losts = lanes_of(lost);
    std::array<isobit_pair_sum, std::tuple_size_v<Lanes>> sums;
    for (size_t lane = 0; lane < sums.size(); ++lane)
      sums[lane] = {highs[lane], lows[lane], losts[lane]};
    for (size_t half = sums.size() / 2; half > 0; half /= 2) {
      for (size_t lane = 0; lane < half; ++lane)
        sums[lane] = isobit_pair_merge(sums[lane], sums[lane + half]);
    }
    return sums[0];
  }

  HWY_INLINE void add_low(Vector term) { lost = lost + hn::Abs(two_sum(low, term)); }

  HWY_INLINE Vector product_error(Vector a, Vector b, Vector product) {
    const auto is_tiny =
        hn::AndNot(hn::Or(a == all(0), b == all(0)), hn::Abs(product) < all(0x1p-960));
    lost = lost + hn::IfThenElseZero(is_tiny, all(0x1p-1074));
#if HWY_NATIVE_FMA
    return hn::MulSub(a, b, product);
#else
    Lanes errors = lanes_of(product);
    for (size_t lane = 0; lane < errors.size(); ++lane) {
      errors[lane] = std::fma(lanes_of(a)[lane], lanes_of(b)[lane], -errors[lane]);
    }
    return hn::LoadU(D(), errors.data());
#endif
  }

  // high + rest: to nearest for f64, and otherwise to odd, as isobit_add_to_odd.
  [[nodiscard]] HWY_INLINE Vector joined(Vector rest) const {
    if constexpr (is_double) return high + rest;
    const hn::RebindToUnsigned<D> bits;
    Vector sum = high;
    const Vector error = two_sum(sum, rest);
    const auto towards_zero = hn::ShiftRight<63>(hn::BitCast(bits, hn::Xor(sum, error)));
    const auto odd = hn::Or(hn::BitCast(bits, sum) - towards_zero, hn::Set(bits, 1));
    return hn::IfThenElse(error == all(0), sum, hn::BitCast(D(), odd));
  }

  static HWY_INLINE Vector rounded(Vector x) {
    if constexpr (is_double) return x;
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
    // These targets clamp what should overflow to infinity.
    Lanes lanes = lanes_of(x);
    for (double& lane : lanes) lane = isobit_widen(ISOBIT_F32, isobit_narrow(ISOBIT_F32, lane));
    return hn::LoadU(D(), lanes.data());
#else
    return hn::PromoteTo(D(), hn::DemoteTo(hn::Rebind<float, D>(), x));
#endif
  }
};

}  // namespace isobit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
