// A vector times a matrix, straight from f32 and with the running bound of docs/sums.md.
// Included once for each target, as Highway's -inl headers are.
#if defined(ISOBIT_CPU_THIN_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ISOBIT_CPU_THIN_INL
#undef ISOBIT_CPU_THIN_INL
#else
#define ISOBIT_CPU_THIN_INL
#endif

#include "plugins/cpu/simd/slices-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace isobit::cpu::HWY_NAMESPACE {

HWY_INLINE void add_product(DoubleVector a, const float* b, DoubleVector& sum,
                            DoubleVector& error) {
  sum = hn::MulAdd(a, load_widened(b), sum);
  error += hn::Abs(sum);
}

template <int64_t lines>
HWY_INLINE void add_some_dots(const float* factors, const float* first, int64_t stride,
                              int64_t terms, Estimates to) {
  constexpr int64_t line_of_cache = 16;
  std::array<DoubleVector, lines> sums;
  std::array<DoubleVector, lines> errors;
  sums.fill(wide(0));
  errors.fill(wide(0));
  const auto add = [&](int64_t at) HWY_ATTR {
    const DoubleVector factor = load_widened(factors + at);
#pragma GCC unroll 4
    for (int64_t line = 0; line < lines; ++line)
      add_product(factor, first + line * stride + at, sums[line], errors[line]);
  };
  int64_t at = 0;
  for (; at + line_of_cache <= terms; at += line_of_cache) {
    // Near the end, from the lines that come next.
    const int64_t ahead =
        at + 512 < terms ? at + 512 : lines * stride + at - std::max<int64_t>(terms - 512, 0);
#pragma GCC unroll 4
    for (int64_t line = 0; line < lines; ++line) prefetch_far(first + line * stride + ahead);
#pragma GCC unroll 4
    for (int64_t part = 0; part < line_of_cache; part += double_lanes) add(at + part);
  }
  for (; at + double_lanes <= terms; at += double_lanes) add(at);
#pragma GCC unroll 4
  for (int64_t line = 0; line < lines; ++line) {
    // No partial sum of the lanes is beyond their magnitudes' sum.
    const DoubleVector error = errors[line] + hn::Abs(sums[line]) * wide(double_lanes);
    isobit_estimate sum = isobit_estimate_merge({to.sums[line], to.errors[line]},
                                                {total_of(sums[line]), total_of(error)});
    for (int64_t rest = at; rest < terms; ++rest)
      sum = isobit_estimate_add(sum, double{factors[rest]} * first[line * stride + rest]);
    to.sums[line] = sum.sum;
    to.errors[line] = sum.error;
  }
}

inline void add_dots(const float* factors, const Block& lines, Estimates to) {
  for (int64_t line = 0; line < lines.rows;) {
    const bool has_four = line + 4 <= lines.rows;
    (has_four ? add_some_dots<4> : add_some_dots<1>)(factors, lines.data + line * lines.row_stride,
                                                     lines.row_stride, lines.columns,
                                                     {to.sums + line, to.errors + line});
    line += has_four ? 4 : 1;
  }
}

template <int64_t rows>
HWY_INLINE void add_some_rows(const float* factors, const float* first, int64_t stride,
                              int64_t columns, Estimates to) {
  std::array<DoubleVector, rows> scales;
#pragma GCC unroll 8
  for (int64_t row = 0; row < rows; ++row) scales[row] = wide(factors[row]);
  const auto add = [&](int64_t at) HWY_ATTR {
    DoubleVector sum = hn::LoadU(Doubles(), to.sums + at);
    DoubleVector error = hn::LoadU(Doubles(), to.errors + at);
#pragma GCC unroll 8
    for (int64_t row = 0; row < rows; ++row)
      add_product(scales[row], first + row * stride + at, sum, error);
    hn::StoreU(sum, Doubles(), to.sums + at);
    hn::StoreU(error, Doubles(), to.errors + at);
  };
  const int64_t ahead = columns < 256 ? 32 : rows;
  int64_t at = 0;
  for (; at + double_lanes <= columns; at += double_lanes) {
    if (rows > 1 && at % 16 == 0) {
#pragma GCC unroll 8
      for (int64_t row = 0; row < rows; ++row) prefetch_far(first + (ahead + row) * stride + at);
    }
    add(at);
  }
  for (; at < columns; ++at) {
    isobit_estimate sum{to.sums[at], to.errors[at]};
    for (int64_t row = 0; row < rows; ++row)
      sum = isobit_estimate_add(sum, double{factors[row]} * first[row * stride + at]);
    to.sums[at] = sum.sum;
    to.errors[at] = sum.error;
  }
}

inline void add_scaled_rows(const float* factors, const Block& b, Estimates to) {
  int64_t row = 0;
  for (; row + 4 <= b.rows; row += 4)
    add_some_rows<4>(factors + row, b.data + row * b.row_stride, b.row_stride, b.columns, to);
  for (; row < b.rows; ++row)
    add_some_rows<1>(factors + row, b.data + row * b.row_stride, b.row_stride, b.columns, to);
}

}  // namespace isobit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
