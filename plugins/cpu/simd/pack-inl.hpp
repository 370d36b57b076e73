// Packing a product's operands in f64, and measuring their lines on the way.
// Included once for each target, as Highway's -inl headers are.
#if defined(ISOBIT_CPU_PACK_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ISOBIT_CPU_PACK_INL
#undef ISOBIT_CPU_PACK_INL
#else
#define ISOBIT_CPU_PACK_INL
#endif

#include "plugins/cpu/simd/product.hpp"
#include "plugins/cpu/simd/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace isobit::cpu::HWY_NAMESPACE {

// The sums take three quarters of the registers, or half where a product needs one of its own.
inline constexpr int64_t tile_rows = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON ? 12
                                     : HWY_NATIVE_FMA                                 ? 6
                                                                                      : 4;
inline constexpr int64_t tile_vectors = 2;
inline constexpr int64_t tile_columns = tile_vectors * double_lanes;

HWY_INLINE DoubleVector load_widened(const double* values) { return hn::LoadU(Doubles(), values); }

template <class Real>
struct Packer {
  using Reals = hn::ScalableTag<Real>;
  using Bits = hn::RebindToUnsigned<Reals>;
  static constexpr int64_t lanes = hn::MaxLanes(Reals());
  static constexpr int64_t parts = lanes / double_lanes;

  // See LineTotals::grains. Clearing the lowest set bit takes away exactly the grain, unless that
  // bit is in the exponent; then the value is its own grain, and at least half of it is taken away.
  static HWY_INLINE hn::Vec<Bits> grain_of(const Real* some) {
    const auto one = hn::Set(Bits(), 1);
    const auto x = hn::Abs(hn::LoadU(Reals(), some));
    const auto bits = hn::BitCast(Bits(), x);
    return hn::BitCast(Bits(), x - hn::BitCast(Reals(), bits & (bits - one))) - one;
  }

  static HWY_INLINE void pack(const Real* some, double* target,
                              std::array<DoubleVector, 2>& squares, hn::Vec<Bits>& grains) {
    grains = hn::Min(grains, grain_of(some));
#pragma GCC unroll 2
    for (int64_t part = 0; part < parts; ++part) {
      const DoubleVector x = load_widened(some + part * double_lanes);
      squares[part] = hn::MulAdd(x, x, squares[part]);
      hn::Store(x, Doubles(), target + part * double_lanes);
    }
  }

  static HWY_INLINE std::array<Real, lanes> filled_up(const Real* some, int64_t count) {
    std::array<Real, lanes> all{};
    std::copy_n(some, std::clamp<int64_t>(count, 0, lanes), all.begin());
    return all;
  }

  static void rows(const BlockOf<Real>& a, int64_t ahead, double* packed, LineTotals<Real> totals) {
    const int64_t whole = a.columns - a.columns % lanes;
    for (int64_t row = 0; row < a.rows; ++row) {
      const Real* source = a.data + row * a.row_stride;
      double* target = packed + row * packed_row_stride;
      std::array<DoubleVector, 2> squares{wide(0), wide(0)};
      auto grains = hn::Set(Bits(), totals.grains[row]);
      for (int64_t at = 0; at < whole; at += lanes) {
        prefetch_far(source + at + ahead);
        pack(source + at, target + at, squares, grains);
      }
      if (whole < a.columns)
        pack(filled_up(source + whole, a.columns - whole).data(), target + whole, squares, grains);
      totals.squares[row] += hn::GetLane(hn::SumOfLanes(Doubles(), squares[0] + squares[1]));
      totals.grains[row] = hn::GetLane(hn::MinOfLanes(Bits(), grains));
    }
  }

  // Packs rows [first, last) of one panel.
  template <bool is_readable>
  static HWY_INLINE void pack_panel(const BlockOf<Real> b, int64_t first, int64_t last,
                                    int64_t column, double* panel, LineTotals<Real> totals) {
    const int64_t ahead = (b.columns > 64 ? 8 : 64) * b.row_stride;
    for (int64_t start = 0; start < tile_columns; start += lanes) {
      const int64_t at = column + start;
      std::array<DoubleVector, 2> squares{wide(0), wide(0)};
      auto grains = hn::LoadU(Bits(), totals.grains + at);
      for (int64_t row = first; row < last; ++row) {
        const Real* some = b.data + row * b.row_stride + at;
        prefetch_far(some + ahead);
        std::array<Real, lanes> rest;
        if constexpr (!is_readable) some = (rest = filled_up(some, b.columns - at)).data();
        pack(some, panel + row * tile_columns + start, squares, grains);
      }
      hn::StoreU(grains, Bits(), totals.grains + at);
#pragma GCC unroll 2
      for (int64_t part = 0; part < parts; ++part) {
        double* total = totals.squares + at + part * double_lanes;
        hn::StoreU(hn::LoadU(Doubles(), total) + squares[part], Doubles(), total);
      }
    }
  }

  static void columns(const BlockOf<Real>& b, int64_t terms, double* packed,
                      LineTotals<Real> totals) {
    // A few rows at a time, so that each is read from start to end while its page is at hand.
    constexpr int64_t band = 8;
    for (int64_t first = 0; first < b.rows; first += band) {
      const int64_t last = std::min(first + band, b.rows);
      // The last panel may read on towards the block's last element.
      const int64_t readable = b.columns + (b.rows - last) * std::max<int64_t>(b.row_stride, 0);
      for (int64_t column = 0; column < b.columns; column += tile_columns) {
        if (column + tile_columns <= readable) {
          pack_panel<true>(b, first, last, column, packed + column * terms, totals);
        } else {
          pack_panel<false>(b, first, last, column, packed + column * terms, totals);
        }
      }
    }
  }
};

}  // namespace isobit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
