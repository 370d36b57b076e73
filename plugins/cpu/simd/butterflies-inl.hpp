// The butterflies of docs/fft.md, on tiles.
#if defined(ISOBIT_CPU_BUTTERFLIES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ISOBIT_CPU_BUTTERFLIES_INL
#undef ISOBIT_CPU_BUTTERFLIES_INL
#else
#define ISOBIT_CPU_BUTTERFLIES_INL
#endif

#include <hwy/highway.h>

#include "plugins/cpu/simd/fourier.hpp"

HWY_BEFORE_NAMESPACE();
namespace isobit::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// A complex number in each lane, and an element of a tile. GCC 12 keeps a const one on the stack.
template <class T>
struct Complexes {
  hn::Vec<hn::ScalableTag<T>> re;
  hn::Vec<hn::ScalableTag<T>> im;
};

template <class T>
HWY_INLINE Complexes<T> plus(const Complexes<T>& a, const Complexes<T>& b) {
  return {a.re + b.re, a.im + b.im};
}

template <class T>
HWY_INLINE Complexes<T> minus(const Complexes<T>& a, const Complexes<T>& b) {
  return {a.re - b.re, a.im - b.im};
}

template <class T>
HWY_INLINE Complexes<T> times(const Complexes<T>& a, const Complexes<T>& b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

// a + ib and a - ib.
template <class T>
HWY_INLINE Complexes<T> plus_turned(const Complexes<T>& a, const Complexes<T>& b) {
  return {a.re - b.im, a.im + b.re};
}

template <class T>
HWY_INLINE Complexes<T> minus_turned(const Complexes<T>& a, const Complexes<T>& b) {
  return {a.re + b.im, a.im - b.re};
}

// Part by part, since GCC copies a whole struct in pieces of 16 bytes.
template <class T>
HWY_INLINE Complexes<T> get(const Complexes<T>* place) {
  return {place->re, place->im};
}

template <class T>
HWY_INLINE void put(Complexes<T>* place, const Complexes<T>& value) {
  place->re = value.re;
  place->im = value.im;
}

template <class T>
struct Butterfly {
  Complexes<T>* elements;
  int64_t span;
  const Complexes<T>* twiddles;  // NULL in a transform's first stage.

  [[nodiscard]] HWY_INLINE Complexes<T> input(int64_t j) const {
    Complexes<T> value = get(elements + j * span);
    return j == 0 || twiddles == nullptr ? value : times(value, twiddles[j - 1]);
  }
  HWY_INLINE void output(int64_t q, const Complexes<T>& value) const {
    put(elements + q * span, value);
  }
};

template <class T>
HWY_INLINE void radix_two(Butterfly<T> x) {
  Complexes<T> a = x.input(0);
  Complexes<T> b = x.input(1);
  x.output(0, plus(a, b));
  x.output(1, minus(a, b));
}

template <class T>
HWY_INLINE void radix_four(Complexes<T> (&x)[4]) {
  Complexes<T> even_sum = plus(x[0], x[2]);
  Complexes<T> odd_sum = plus(x[1], x[3]);
  Complexes<T> even = minus(x[0], x[2]);
  Complexes<T> odd = minus(x[1], x[3]);
  put(x, plus(even_sum, odd_sum));
  put(x + 1, minus_turned(even, odd));
  put(x + 2, minus(even_sum, odd_sum));
  put(x + 3, plus_turned(even, odd));
}

template <class T>
HWY_INLINE void radix_four(Butterfly<T> x) {
  Complexes<T> values[4] = {x.input(0), x.input(1), x.input(2), x.input(3)};
  radix_four(values);
  ISOBIT_UNROLLED for (int64_t q = 0; q < 4; ++q) x.output(q, values[q]);
}

template <int64_t most, class T>
HWY_INLINE void radix_odd(Butterfly<T> x, int64_t radix, const Complex<T>* roots) {
  const hn::ScalableTag<T> tag;
  const int64_t pairs = radix / 2;
  Complexes<T> sums[most / 2 + 1];
  Complexes<T> differences[most / 2 + 1];
  Complexes<T> first = x.input(0);
  Complexes<T> total = get(&first);
#pragma GCC unroll 2
  for (int64_t j = 1; j <= pairs; ++j) {
    Complexes<T> a = x.input(j);
    Complexes<T> b = x.input(radix - j);
    put(sums + j, plus(a, b));
    put(differences + j, minus(a, b));
    put(&total, plus(total, sums[j]));
  }
  x.output(0, total);
#pragma GCC unroll 2
  for (int64_t q = 1; q <= pairs; ++q) {
    Complexes<T> even = get(&first);
    // Adding to -0 changes nothing.
    Complexes<T> odd{hn::Set(tag, T{-0.0}), hn::Set(tag, T{-0.0})};
#pragma GCC unroll 2
    for (int64_t j = 1, power = q; j <= pairs; ++j, power += power + q < radix ? q : q - radix) {
      const auto cosine = hn::Set(tag, roots[power].re);
      const auto sine = hn::Set(tag, roots[power].im);
      put(&even, plus(even, {sums[j].re * cosine, sums[j].im * cosine}));
      put(&odd, plus(odd, {differences[j].re * sine, differences[j].im * sine}));
    }
    x.output(q, plus_turned(even, odd));
    x.output(radix - q, minus_turned(even, odd));
  }
}

// `fixed` is the radix, or 0 for any odd one.
template <int64_t fixed, class T>
HWY_NOINLINE void run_stage(Complexes<T>* tile, int64_t length, plugin::FourierStage stage,
                            const Complexes<T>* twiddles, const Complex<T>* roots) {
  const int64_t radix = fixed == 0 ? stage.radix : fixed;
  const int64_t span = stage.span;
  if (fixed == 4 && twiddles == nullptr) {
    for (int64_t at = 0; at < length; at += 4) radix_four<T>({tile + at, 1, nullptr});
    return;
  }
  for (Complexes<T>* block = tile; block != tile + length; block += span * radix) {
    for (int64_t k = 0; k < span; ++k) {
      Butterfly<T> x{block + k, span, twiddles + k * (radix - 1)};
      if constexpr (fixed == 2) {
        radix_two(x);
      } else if constexpr (fixed == 4) {
        radix_four(x);
      } else {
        radix_odd<fixed == 0 ? plugin::largest_radix : fixed>(x, radix, roots);
      }
    }
  }
}

// Runs the stages [first, end). With `begins`, stage 0 is the first of the transform.
template <class T>
HWY_INLINE void run_stages(const TileStages<T>& all, size_t first, size_t end, const T* twiddles,
                           Complexes<T>* tile, bool begins) {
  for (const plugin::FourierStage& stage : all.stages.subspan(first, end - first)) {
    const auto run = stage.radix == 4   ? run_stage<4, T>
                     : stage.radix == 2 ? run_stage<2, T>
                     : stage.radix == 3 ? run_stage<3, T>
                     : stage.radix == 5 ? run_stage<5, T>
                                        : run_stage<0, T>;
    const auto* own = reinterpret_cast<const Complexes<T>*>(twiddles) + stage.span;
    run(tile, all.length, stage, begins && stage.span == 1 ? nullptr : own,
        all.roots + stage.first_root);
  }
}

}  // namespace isobit::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
