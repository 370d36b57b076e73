// A Fourier transform as a list of sweeps over a row, each of which can be cut into pieces.
#pragma once

#include <array>
#include <functional>

#include "plugins/cpu/access.hpp"
#include "plugins/cpu/fourier_tiles.hpp"

namespace isobit::cpu {

template <class T>
class FourierSweeps {
 public:
  enum Array : uint8_t { input, output, work, spare, middle };
  using Row = std::array<Complex<T>*, 5>;

  struct Sweep {
    int64_t units;  // That can run side by side.
    std::function<void(std::span<const Row> rows, Range units, T* tile)> run;
  };

  FourierSweeps(const plugin::Fourier& problem, const FourierKernelsOf<T>& kernels,
                std::shared_ptr<const FourierTiles<T>> tiles);
  FourierSweeps(const FourierSweeps&) = delete;
  FourierSweeps& operator=(const FourierSweeps&) = delete;

  [[nodiscard]] std::span<const Sweep> all() const { return sweeps_; }
  // The most rows that a sweep takes at once.
  [[nodiscard]] int64_t block_rows() const { return tiles_->is_short() ? kernels_.lanes : 1; }
  [[nodiscard]] int64_t tile_bytes() const {
    return round_up(tiles_->half(0).length, most_fourier_lanes) * kernels_.lanes * 2 * sizeof(T);
  }
  // Of the memory that `row` takes.
  [[nodiscard]] int64_t row_bytes() const { return static_cast<int64_t>(arena_.bytes()); }
  [[nodiscard]] Row row(const isobit_arguments& arguments, int64_t index, std::byte* memory) const;

 private:
  template <class Run>
  void add(int64_t units, Run run);
  void add_gather(Array to, int64_t count);
  void add_scatter(Array from);
  void add_fold(Array from, Array to, Ends<T> ends);
  void add_stages(Array from, Array to, Ends<T> ends);
  // Pads with zeros up to `count`.
  void add_product(Array from, const std::vector<Complex<T>>& factors, Array to, int64_t count,
                   Ends<T> ends);
  void add_transform(Array from, Array to, Ends<T> ends);

  plugin::Fourier problem_;
  const FourierKernelsOf<T>& kernels_;
  std::shared_ptr<const FourierTiles<T>> tiles_;
  plugin::Arena arena_;
  std::array<int64_t, 5> offsets_{};
  std::vector<Sweep> sweeps_;
};

}  // namespace isobit::cpu
