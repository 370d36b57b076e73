#include "plugins/cpu/fourier_tiles.hpp"

#include "plugins/common/problems.hpp"

namespace isobit::cpu {
namespace {

using plugin::divide_up;
using plugin::round_up;

constexpr int64_t longest_short = 64;

// The length of the first half: that which leaves the fewest lanes idle and the tiles small.
int64_t first_length(const plugin::FourierShape& shape, int64_t lanes) {
  int64_t best = shape.padded;
  if (shape.padded <= longest_short) return best;
  double least = 0;
  for (const plugin::FourierStage& stage : shape.stages()) {
    const int64_t rows = stage.span;
    const int64_t columns = shape.padded / rows;
    if (rows == 1) continue;
    // The first half also holds its twiddles in the cache.
    const int64_t largest_tile = std::max(2 * rows, columns);
    const double cost =
        static_cast<double>(round_up(rows, lanes) * columns + rows * round_up(columns, lanes)) *
        (1 + static_cast<double>(largest_tile) / 2048);
    if (best == shape.padded || cost < least) {
      best = rows;
      least = cost;
    }
  }
  return best;
}

}  // namespace

template <class T>
FourierTiles<T>::FourierTiles(const plugin::FourierShape& shape, int64_t lanes)
    : lanes_(lanes), tables_(shape) {
  const int64_t rows = first_length(shape, lanes);
  for (plugin::FourierStage stage : shape.stages()) {
    Half& half = halves_[stage.span < rows ? 0 : 1];
    stage.span = half.length;
    half.stages.push_back(stage);
    half.length *= stage.radix;
    std::vector<int32_t> places;
    for (const int32_t place : half.places) {
      for (int64_t j = 0; j < stage.radix; ++j) places.push_back(place + j * stage.span);
    }
    half.places = std::move(places);
  }
  for (Half& half : halves_) half.places.resize(round_up(half.length, lanes));
  arrange_twiddles(halves_[0], 1);
  if (!is_short()) arrange_twiddles(halves_[1], rows);
  tables_.twiddles = std::vector<Complex<T>>();
}

template <class T>
void FourierTiles<T>::arrange_twiddles(Half& half, int64_t before) const {
  const int64_t tiles = divide_up(before, lanes_);
  half.twiddles.resize(divide_up(tiles * half.length * lanes_ * sizeof(Complex<T>), sizeof(Line)));
  T* place = reinterpret_cast<T*>(half.twiddles.data());
  for (int64_t tile = 0; tile < tiles; ++tile) {
    // So that a stage's twiddles start at its span.
    place += 2 * lanes_;
    for (const plugin::FourierStage& stage : half.stages) {
      for (int64_t k = 0; k < stage.span; ++k) {
        for (int64_t j = 1; j < stage.radix; ++j, place += 2 * lanes_) {
          const Complex<T>* twiddles = &tables_.twiddles[(j * stage.span + k) * before];
          for (int64_t lane = 0; lane < lanes_; ++lane) {
            const Complex<T> twiddle = twiddles[std::min(tile * lanes_ + lane, before - 1)];
            place[lane] = twiddle.re;
            place[lanes_ + lane] = twiddle.im;
          }
        }
      }
    }
  }
}

template class FourierTiles<float>;
template class FourierTiles<double>;

}  // namespace isobit::cpu
