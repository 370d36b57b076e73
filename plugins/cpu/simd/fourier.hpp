// The kernels of the Fourier transforms, for one instruction set.
//
// Each lane of a vector works on a transform of its own, so butterflies need no shuffles. A tile is
// an array of complex vectors, each all its real parts and then all its imaginary ones. Stages work
// in place on a tile whose elements were put in digit-reversed order.
#pragma once

#include <cstdint>
#include <span>

#include "plugins/common/fourier/problem.hpp"
#include "plugins/common/fourier/roots.hpp"

namespace isobit::cpu {

using plugin::Complex;

// Some stages that follow one another. Their spans count the tile's elements.
template <class T>
struct TileStages {
  int64_t length;
  std::span<const plugin::FourierStage> stages;
  const int32_t* places;  // Where each input goes.
  const Complex<T>* roots;
};

// What a kernel does to the elements that it reads and writes. It writes only the canonical NaN.
template <class T>
struct Ends {
  bool swap_source = false;  // The real and the imaginary part.
  bool swap_target = false;
  T scale = 1;
};

// Twiddles are a tile, aligned as any is, in the order in which the butterflies take them.
template <class T>
struct FourierKernelsOf {
  int64_t lanes;

  // Transforms up to `lanes` whole rows.
  void (*rows)(const TileStages<T>& stages, const T* twiddles,
               std::span<const Complex<T>* const> sources, Complex<T>* const* targets, Ends<T> ends,
               T* tile);
  // A longer row is a matrix of first.length rows and second.length columns. This transforms
  // `lanes` columns, and transposes them into the tiles of `middle`, which lie `pitch` apart.
  void (*first_half)(const TileStages<T>& first, const T* twiddles, const TileStages<T>& second,
                     const Complex<T>* source, int64_t column, Ends<T> ends, T* tile, T* middle,
                     int64_t pitch);
  // Ends one of those tiles, whose first `count` lanes go to rows that lie `step` apart.
  void (*second_half)(const TileStages<T>& second, const T* twiddles, T* tile, Complex<T>* target,
                      int64_t step, int64_t count, Ends<T> ends);
  // These two make elements [first, end) of the target. The first may work in place.
  void (*multiply)(const Complex<T>* source, const Complex<T>* factors, Complex<T>* target,
                   int64_t first, int64_t end, Ends<T> ends);
  // From elements k and length - k, so `first` is at least 1. It multiplies by `share`.
  void (*fold)(const Complex<T>* source, const Complex<T>* folds, Complex<T>* target,
               int64_t length, int64_t first, int64_t end, T share, Ends<T> ends);
};

inline constexpr int64_t most_fourier_lanes = 16;

struct FourierKernels {
  FourierKernelsOf<float> singles;
  FourierKernelsOf<double> doubles;
};

const FourierKernels* fourier_kernels(int64_t target);

}  // namespace isobit::cpu
