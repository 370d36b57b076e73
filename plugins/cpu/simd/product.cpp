// A matrix product in f64. Products of f32 values are exact, so for those it makes no difference
// whether MulAdd fuses.
#include "plugins/cpu/simd/product.hpp"

#include <utility>

#include "plugins/cpu/simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/cpu/simd/product.cpp"
#include <hwy/foreach_target.h>

#include "plugins/cpu/simd/pack-inl.hpp"
#include "plugins/cpu/simd/thin-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace isobit::cpu::HWY_NAMESPACE {
namespace {

// The packed rows stay in the first cache, while the panels stream past from the second.
template <int64_t rows>
void multiply_rows(const PackedBlock& block, double* sums, int64_t sums_stride, bool first,
                   const Block& upcoming) {
  const double* const packed_rows = block.packed_rows;
  const int64_t terms = block.terms;
  int64_t fetched_rows = 0;
  for (int64_t column = 0; column < block.columns; column += tile_columns) {
    std::array<std::array<DoubleVector, tile_vectors>, rows> tile;
#pragma GCC unroll 12
    for (int64_t row = 0; row < rows; ++row) {
      tile[row][0] = tile[row][1] = wide(0);
    }
    const double* panel = block.panels + column * terms;
    const auto add_term = [&](int64_t term) HWY_ATTR __attribute__((always_inline)) {
      const double* values = panel + term * tile_columns;
      prefetch_near(values + 128);
      if (tile_columns > 8) prefetch_near(values + 136);
      const DoubleVector left = hn::Load(Doubles(), values);
      const DoubleVector right = hn::Load(Doubles(), values + double_lanes);
#pragma GCC unroll 12
      for (int64_t row = 0; row < rows; ++row) {
        const DoubleVector factor = wide(packed_rows[row * packed_row_stride + term]);
        tile[row][0] = hn::MulAdd(factor, left, tile[row][0]);
        tile[row][1] = hn::MulAdd(factor, right, tile[row][1]);
      }
    };
    // Fetches are spread between the terms, since a burst of them would stall the panel's loads.
    const float* next = fetched_rows < upcoming.rows
                            ? upcoming.data + fetched_rows++ * upcoming.row_stride
                            : nullptr;
    int64_t term = 0;
    for (int64_t round = 0; term + 4 <= terms; term += 4, ++round) {
      if (round < 2 * rows) {
        prefetch_far(sums + (round >> 1) * sums_stride + column + (round & 1) * double_lanes);
      }
      if (next != nullptr) prefetch_far(next + term);
      add_term(term);
      add_term(term + 1);
      add_term(term + 2);
      add_term(term + 3);
    }
    for (; term < terms; ++term) add_term(term);
#pragma GCC unroll 12
    for (int64_t row = 0; row < rows; ++row) {
#pragma GCC unroll 2
      for (int64_t part = 0; part < tile_vectors; ++part) {
        double* target = sums + row * sums_stride + column + part * double_lanes;
        hn::Store(first ? tile[row][part] : tile[row][part] + hn::Load(Doubles(), target),
                  Doubles(), target);
      }
    }
  }
}

template <size_t... index>
constexpr auto make_multipliers(std::index_sequence<index...>) {
  return std::array{multiply_rows<index + 1>...};
}

void multiply(const PackedBlock& block, double* sums, int64_t sums_stride, bool first,
              const Block& upcoming) {
  static constexpr auto by_rows = make_multipliers(std::make_index_sequence<tile_rows>());
  by_rows[block.rows - 1](block, sums, sums_stride, first, upcoming);
}

void widen_panels(const float* kept, int64_t count, double* panels) {
  for (int64_t at = 0; at < count; at += tile_columns) {
    prefetch_far(kept + at + 1024);
    hn::Store(load_widened(kept + at), Doubles(), panels + at);
    hn::Store(load_widened(kept + at + double_lanes), Doubles(), panels + at + double_lanes);
  }
}

void bound(Estimates estimates, int64_t count, isobit_line row, const double* norms,
           const double* spans, double weight) {
  for (int64_t at = 0; at < count; at += double_lanes) {
    const DoubleVector reach = wide(row.norm) * hn::LoadU(Doubles(), norms + at) +
                               hn::Abs(hn::LoadU(Doubles(), estimates.sums + at));
    const auto exact = wide(row.span) * hn::LoadU(Doubles(), spans + at) < wide(0x1p52);
    hn::StoreU(hn::IfThenZeroElse(exact, wide(weight) * reach), Doubles(), estimates.errors + at);
  }
}

constexpr int64_t offset_rows = tile_rows == 12 ? 4 : 2;

// The offset sums of docs/sums.md, for one patch.
HWY_NOINLINE void add_to_patch(const double* packed_rows, const double* panel, int64_t terms,
                               double* highs, double* lows, int64_t stride) {
  constexpr int64_t vectors = offset_rows * tile_vectors;
  constexpr int64_t terms_per_move = 16;
  const auto place = [&](int64_t at) {
    return at / tile_vectors * stride + at % tile_vectors * double_lanes;
  };
  std::array<DoubleVector, vectors> high;
  std::array<DoubleVector, vectors> low;
#pragma GCC unroll 8
  for (int64_t at = 0; at < vectors; ++at) {
    high[at] = hn::Load(Doubles(), highs + place(at));
    low[at] = hn::Load(Doubles(), lows + place(at));
  }
  for (int64_t term = 0; term < terms; ++term) {
#pragma GCC unroll 8
    for (int64_t at = 0; at < vectors; ++at) {
      const DoubleVector a = wide(packed_rows[at / tile_vectors * packed_row_stride + term]);
      const DoubleVector b =
          hn::Load(Doubles(), panel + term * tile_columns + at % tile_vectors * double_lanes);
      const DoubleVector sum = hn::MulAdd(a, b, high[at]);
      low[at] += hn::MulAdd(a, b, high[at] - sum);
      high[at] = sum;
    }
    if (HWY_LIKELY((term + 1) % terms_per_move != 0)) continue;
#pragma GCC unroll 8
    for (int64_t at = 0; at < vectors; ++at) {
      const DoubleVector sum = high[at] + low[at];
      low[at] += high[at] - sum;
      high[at] = sum;
    }
  }
#pragma GCC unroll 8
  for (int64_t at = 0; at < vectors; ++at) {
    hn::Store(high[at], Doubles(), highs + place(at));
    hn::Store(low[at], Doubles(), lows + place(at));
  }
}

void multiply_offset(const PackedBlock& block, const OffsetRows& sums) {
  for (int64_t column = 0; column < block.columns; column += tile_columns) {
    for (int64_t row = 0; row < block.rows; row += offset_rows) {
      const int64_t at = row * sums.stride + column;
      if (!sums.wanted[at]) continue;
      add_to_patch(block.packed_rows + row * packed_row_stride, block.panels + column * block.terms,
                   block.terms, sums.high + at, sums.low + at, sums.stride);
    }
  }
}

HWY_NOINLINE void add_one_by_one(const double* a, const double* b, int64_t count,
                                 isobit_full_sum& sum) {
  for (int64_t at = 0; at < count; ++at)
    isobit_full_add_product(&sum, isobit_bits_of_wide(a[at]), isobit_bits_of_wide(b[at]));
}

// Each product is its rounded value and that rounding's error. Slices over a wider range than this
// would take longer than the full sum.
void add_doubles_exactly(const double* a, const double* b, int64_t count, isobit_full_sum& sum) {
  Slicer slicer;
  while (HWY_NATIVE_FMA && count >= Slicer::step) {
    const int64_t taken = std::min(count - count % Slicer::step, Slicer::capacity);
    alignas(64) std::array<double, Slicer::capacity> errors;
    const auto add = [&](double part) { isobit_full_add(&sum, isobit_bits_of_wide(part)); };
    slicer.take(taken, [&](int64_t at) HWY_ATTR {
      const DoubleVector x = hn::LoadU(Doubles(), a + at);
      const DoubleVector y = hn::LoadU(Doubles(), b + at);
      const DoubleVector product = x * y;
      const auto is_whole =
          hn::Or(hn::Abs(product) > wide(0x1p-250), hn::Or(x == wide(0), y == wide(0)));
      const bool fits = hn::AllTrue(Doubles(), hn::And(is_whole, hn::Abs(product) < wide(0x1p250)));
      if (HWY_UNLIKELY(!fits)) add_one_by_one(a + at, b + at, double_lanes, sum);
      hn::Store(fits ? hn::MulSub(x, y, product) : wide(0), Doubles(), errors.data() + at);
      return fits ? product : wide(0);
    });
    slicer.add_up(add);
    slicer.take(taken,
                [&](int64_t at) HWY_ATTR { return hn::Load(Doubles(), errors.data() + at); });
    slicer.add_up(add);
    a += taken;
    b += taken;
    count -= taken;
  }
  add_one_by_one(a, b, count, sum);
}

}  // namespace

constexpr ProductKernels product_table{tile_rows,
                                       tile_columns,
                                       offset_rows,
                                       HWY_NATIVE_FMA != 0,
                                       {Packer<float>::rows, Packer<float>::columns},
                                       {Packer<double>::rows, Packer<double>::columns},
                                       widen_panels,
                                       multiply,
                                       bound,
                                       multiply_offset,
                                       add_dots,
                                       add_scaled_rows,
                                       add_doubles_exactly};

}  // namespace isobit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace isobit::cpu {
const ProductKernels* product_kernels(int64_t target) {
  return ISOBIT_FOR_TARGET(target, product_table);
}
}  // namespace isobit::cpu
#endif
