#include "plugins/cpu/simd/fourier.hpp"

#include <algorithm>
#include <limits>

#include "plugins/cpu/simd/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/cpu/simd/fourier.cpp"
#include <hwy/foreach_target.h>

#include "plugins/cpu/simd/butterflies-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace isobit::cpu::HWY_NAMESPACE {
namespace {

template <class T>
constexpr int64_t lanes = hn::MaxLanes(hn::ScalableTag<T>());

template <class T>
HWY_INLINE Complexes<T> load(const Complex<T>* source) {
  const hn::ScalableTag<T> tag;
#if HWY_TARGET == HWY_AVX2
  // Loading in halves saves the slow shuffles between them.
  const hn::Half<decltype(tag)> half;
  const auto quarter = [=](int64_t at)
                           HWY_ATTR { return hn::LoadU(half, &source->re + at * lanes<T> / 2); };
  const auto low = hn::Combine(tag, quarter(2), quarter(0));
  const auto high = hn::Combine(tag, quarter(3), quarter(1));
  if constexpr (sizeof(T) == 8) {
    return {hn::InterleaveLower(tag, low, high), hn::InterleaveUpper(tag, low, high)};
  } else {
    return {{_mm256_shuffle_ps(low.raw, high.raw, 0x88)},
            {_mm256_shuffle_ps(low.raw, high.raw, 0xDD)}};
  }
#else
  Complexes<T> value;
  hn::LoadInterleaved2(tag, &source->re, value.re, value.im);
  return value;
#endif
}

template <class T>
HWY_NOINLINE void copy_few(const Complex<T>* source, int64_t count, Complex<T>* target) {
  std::copy_n(source, count, target);
}

// Reads no more than `count` elements.
template <class T>
HWY_INLINE Complexes<T> load(const Complex<T>* source, int64_t count, bool swap) {
  Complex<T> padded[lanes<T>];
  if (HWY_UNLIKELY(count < lanes<T>)) {
    std::fill_n(padded, lanes<T>, Complex<T>{});
    copy_few(source, count, padded);
    source = padded;
  }
  Complexes<T> value = load(source);
  if (HWY_UNLIKELY(swap)) std::swap(value.re.raw, value.im.raw);
  return get(&value);
}

// Writes no more than `count` elements.
template <class T>
HWY_INLINE void store(const Complexes<T>& value, Complex<T>* target, int64_t count, Ends<T> ends) {
  const hn::ScalableTag<T> tag;
  const auto nan = hn::Set(tag, std::numeric_limits<T>::quiet_NaN());
  auto re = value.re;
  auto im = value.im;
  if (ends.swap_target || ends.scale != 1) {
    if (ends.swap_target) std::swap(re.raw, im.raw);
    re = re * hn::Set(tag, ends.scale);
    im = im * hn::Set(tag, ends.scale);
  }
  if (HWY_UNLIKELY(!hn::AllFalse(tag, hn::IsNaN(re + im)))) {
    re = hn::IfThenElse(hn::IsNaN(re), nan, re);
    im = hn::IfThenElse(hn::IsNaN(im), nan, im);
  }
  Complex<T> padded[lanes<T>];
  hn::StoreInterleaved2(re, im, tag, count < lanes<T> ? &padded->re : &target->re);
  if (HWY_UNLIKELY(count < lanes<T>)) copy_few(padded, count, target);
}

template <class T>
using Square = hn::Vec<hn::ScalableTag<T>>[lanes<T>];

template <class T>
HWY_INLINE void transpose([[maybe_unused]] Square<T>& rows) {
#if HWY_TARGET != HWY_SCALAR
  const hn::ScalableTag<T> tag;
  constexpr int64_t half = lanes<T> / 2;
  Square<T> next;
  ISOBIT_UNROLLED for (int64_t round = 1; round < lanes<T>; round *= 2) {
    ISOBIT_UNROLLED for (int64_t at = 0; at < half; ++at) {
      if constexpr (HWY_TARGET != HWY_AVX2) {
        next[at] = hn::ConcatEven(tag, rows[2 * at + 1], rows[2 * at]);
        next[at + half] = hn::ConcatOdd(tag, rows[2 * at + 1], rows[2 * at]);
      } else if (round == 1) {
        // AVX2 shuffles quickly only whole halves, or within them.
        next[2 * at] = hn::ConcatLowerLower(tag, rows[at + half], rows[at]);
        next[2 * at + 1] = hn::ConcatUpperUpper(tag, rows[at + half], rows[at]);
      } else {
        next[2 * at] = hn::InterleaveLower(tag, rows[at], rows[at + half]);
        next[2 * at + 1] = hn::InterleaveUpper(tag, rows[at], rows[at + half]);
      }
    }
    ISOBIT_UNROLLED for (int64_t at = 0; at < lanes<T>; ++at) rows[at] = next[at];
  }
#endif
}

// Lane j of source[i] becomes lane i of target[places[j]], for each j below `count`.
template <class T>
HWY_INLINE void transpose_into(const Complexes<T>* source, Complexes<T>* target,
                               const int32_t* places, int64_t count) {
  ISOBIT_UNROLLED for (const auto part : {&Complexes<T>::re, &Complexes<T>::im}) {
    Square<T> square;
    ISOBIT_UNROLLED for (int64_t at = 0; at < lanes<T>; ++at) square[at] = source[at].*part;
    transpose<T>(square);
    ISOBIT_UNROLLED for (int64_t at = 0; at < lanes<T>; ++at) {
      if (HWY_LIKELY(at < count)) target[places[at]].*part = square[at];
    }
  }
}

// Clears its end, up to a multiple of the lanes, where old subnormals would slow the stages.
template <class T>
HWY_INLINE Complexes<T>* start_tile(T* memory, int64_t length) {
  const auto zero = hn::Zero(hn::ScalableTag<T>());
  auto* const tile = reinterpret_cast<Complexes<T>*>(memory);
  for (int64_t at = length; at % lanes<T> != 0; ++at) put(tile + at, {zero, zero});
  return tile;
}

template <class T>
void rows(const TileStages<T>& stages, const T* twiddles,
          std::span<const Complex<T>* const> sources, Complex<T>* const* targets, Ends<T> ends,
          T* memory) {
  static constexpr int32_t in_order[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const int64_t length = stages.length;
  Complexes<T>* const tile = start_tile(memory, length);
  // Spare lanes repeat the last row.
  const Complex<T>* from[lanes<T>];
  for (size_t row = 0; row < lanes<T>; ++row)
    from[row] = sources[std::min(row, sources.size() - 1)];
  Complexes<T> block[lanes<T>];
  for (int64_t at = 0; at < length; at += lanes<T>) {
    for (size_t row = 0; row < lanes<T>; ++row)
      put(block + row, load(from[row] + at, length - at, ends.swap_source));
    transpose_into(block, tile, stages.places + at, length - at);
  }
  run_stages(stages, 0, stages.stages.size(), twiddles, tile, true);
  for (int64_t at = 0; at < length; at += lanes<T>) {
    transpose_into(tile + at, block, in_order, lanes<T>);
    for (size_t row = 0; row < sources.size(); ++row)
      store(block[row], targets[row] + at, length - at, ends);
  }
}

template <class T>
void first_half(const TileStages<T>& first, const T* twiddles, const TileStages<T>& second,
                const Complex<T>* source, int64_t column, Ends<T> ends, T* memory, T* middle,
                int64_t pitch) {
  const int64_t length = first.length;
  const int64_t columns = second.length;
  const int32_t* const places = first.places;
  Complexes<T>* const tile = start_tile(memory, length);
  // A first stage of radix 4 runs on the way in.
  const bool fuses = first.stages.front().radix == 4 && column + lanes<T> <= columns;
  if (fuses) {
    const int64_t quarter = length / 4 * columns;
    for (int64_t row = 0, at = column; at < quarter; ++row, at += columns) {
      Complexes<T> x[4];
      ISOBIT_UNROLLED for (int64_t j = 0; j < 4; ++j)
          put(x + j, load(source + at + j * quarter, lanes<T>, ends.swap_source));
      radix_four(x);
      Complexes<T>* const place = tile + places[row];
      ISOBIT_UNROLLED for (int64_t q = 0; q < 4; ++q) put(place + q, x[q]);
    }
  } else {
    for (int64_t row = 0, at = column; row < length; ++row, at += columns)
      put(tile + places[row], load(source + at, length * columns - at, ends.swap_source));
  }
  run_stages(first, fuses ? 1 : 0, first.stages.size(), twiddles, tile, true);
  int32_t targets[lanes<T>];
  std::copy_n(second.places + column, lanes<T>, targets);
  for (int64_t at = 0; at < length; at += lanes<T>, middle += pitch)
    transpose_into(tile + at, reinterpret_cast<Complexes<T>*>(middle), targets, columns - column);
}

template <class T>
void second_half(const TileStages<T>& second, const T* twiddles, T* memory, Complex<T>* target,
                 int64_t step, int64_t count, Ends<T> ends) {
  const int64_t length = second.length;
  auto* const tile = reinterpret_cast<Complexes<T>*>(memory);
  // A last stage of radix 4 runs on the way out.
  const bool fuses = second.stages.back().radix == 4 && count >= lanes<T>;
  run_stages(second, 0, second.stages.size() - (fuses ? 1 : 0), twiddles, tile, false);
  if (!fuses) {
    for (int64_t at = 0; at < length; ++at) store(tile[at], target + at * step, count, ends);
    return;
  }
  const int64_t span = length / 4;
  const Complexes<T>* own = reinterpret_cast<const Complexes<T>*>(twiddles) + span;
  for (int64_t k = 0; k < span; ++k, own += 3) {
    Complexes<T> x[4] = {get(tile + k), times(tile[k + span], own[0]),
                         times(tile[k + 2 * span], own[1]), times(tile[k + 3 * span], own[2])};
    radix_four(x);
    ISOBIT_UNROLLED for (int64_t q = 0; q < 4; ++q)
        store(x[q], target + (k + q * span) * step, lanes<T>, ends);
  }
}

template <class T>
void multiply(const Complex<T>* source, const Complex<T>* factors, Complex<T>* target,
              int64_t first, int64_t end, Ends<T> ends) {
  for (int64_t at = first; at < end; at += lanes<T>) {
    store(times(load(source + at, end - at, ends.swap_source), load(factors + at, end - at, false)),
          target + at, end - at, ends);
  }
}

template <class T>
void fold(const Complex<T>* source, const Complex<T>* folds, Complex<T>* target, int64_t length,
          int64_t first, int64_t end, T share, Ends<T> ends) {
  const hn::ScalableTag<T> tag;
  for (int64_t next = first; next < end; next += lanes<T>) {
    // A last vector overlaps the one before, if there is one.
    const int64_t at = std::max(first, std::min(next, end - lanes<T>));
    const int64_t count = std::min(end - at, lanes<T>);
    const Complex<T>* images = source + (length - at - (count - 1));
    Complex<T> padded[lanes<T>];
    if (count < lanes<T>) {
      std::fill_n(padded, lanes<T>, Complex<T>{});
      copy_few(images, count, padded + (lanes<T> - count));
      images = padded;
    }
    Complexes<T> a = load(source + at, count, false);
    Complexes<T> image = load(images);
    Complexes<T> b{hn::Reverse(tag, image.re), hn::Neg(hn::Reverse(tag, image.im))};
    Complexes<T> z = plus(plus(a, b), times(minus(a, b), load(folds + at, count, false)));
    store({z.re * hn::Set(tag, share), z.im * hn::Set(tag, share)}, target + at, count, ends);
  }
}

template <class T>
constexpr FourierKernelsOf<T> kernels_of{lanes<T>,       rows<T>,     first_half<T>,
                                         second_half<T>, multiply<T>, fold<T>};

static_assert(lanes<float> <= most_fourier_lanes);

}  // namespace

constexpr FourierKernels fourier_table{kernels_of<float>, kernels_of<double>};

}  // namespace isobit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace isobit::cpu {
const FourierKernels* fourier_kernels(int64_t target) {
  return ISOBIT_FOR_TARGET(target, fourier_table);
}
}  // namespace isobit::cpu
#endif
