// How the stages of a Fourier transform are dealt out to tiles, and its tables in their order.
#pragma once

#include "plugins/common/fourier/tables.hpp"
#include "plugins/cpu/simd/fourier.hpp"

namespace isobit::cpu {

template <class T>
class FourierTiles {
 public:
  FourierTiles(const plugin::FourierShape& shape, int64_t lanes);

  // A short transform has only a first half, whose lanes are rows.
  [[nodiscard]] bool is_short() const { return halves_[1].stages.empty(); }
  [[nodiscard]] TileStages<T> half(int index) const {
    const Half& half = halves_[index];
    return {half.length, half.stages, half.places.data(), tables_.roots.data()};
  }
  // The first half has the same for all its tiles.
  [[nodiscard]] const T* twiddles(int index, int64_t tile = 0) const {
    const Half& half = halves_[index];
    return reinterpret_cast<const T*>(half.twiddles.data()) + tile * half.length * 2 * lanes_;
  }
  // The second half's tiles, and the reals from one to the next. An odd number of elements spreads
  // them over the sets of the cache.
  [[nodiscard]] int64_t middle_tiles() const { return (halves_[0].length + lanes_ - 1) / lanes_; }
  [[nodiscard]] int64_t middle_pitch() const { return (halves_[1].length | 1) * 2 * lanes_; }
  // All but the twiddles.
  [[nodiscard]] const plugin::FourierTables<T>& tables() const { return tables_; }

 private:
  struct alignas(64) Line {
    T values[64 / sizeof(T)];
  };

  struct Half {
    int64_t length = 1;
    std::vector<plugin::FourierStage> stages;
    std::vector<int32_t> places{0};
    std::vector<Line> twiddles;
  };

  // `before` is the length of the transforms that the half starts from.
  void arrange_twiddles(Half& half, int64_t before) const;

  int64_t lanes_;
  plugin::FourierTables<T> tables_;
  Half halves_[2];
};

}  // namespace isobit::cpu
