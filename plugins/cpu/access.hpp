// Moving elements between strided tensors and the dense runs that the vector kernels take.
#pragma once

#include <cstddef>
#include <cstring>

#include "plugins/cpu/context.hpp"

namespace isobit::cpu {

struct Range {
  int64_t first;
  int64_t count;
};

// Piece `index` of `total` things cut into pieces of `size`.
inline Range piece_of(int64_t total, int64_t size, int64_t index) {
  return {index * size, std::min(size, total - index * size)};
}

// Copy elements [first, first + count) of a walk to or from a dense run.
void gather(const Walk& walk, const std::byte* base, int64_t bytes, int64_t first, int64_t count,
            std::byte* run);
void scatter(const Walk& walk, std::byte* base, int64_t bytes, int64_t first, int64_t count,
             const std::byte* run);

// Whether those elements lie one after another already.
inline bool is_run(const Walk& walk, int64_t first, int64_t count) {
  if (count <= 1) return true;
  return walk.strides[0] == 1 && (walk.rank == 1 || first % walk.sizes[0] + count <= walk.sizes[0]);
}

// A tensor of f32, f16 or bf16, read and written as float; or one of f64, as double.
template <class Real>
class RealTensor {
 public:
  RealTensor(const Kernels& kernels, Dtype dtype, std::byte* base);

  // The same tensor from another element on.
  [[nodiscard]] RealTensor at(int64_t offset) const {
    RealTensor moved = *this;
    moved.base_ += offset * bytes_;
    return moved;
  }

  // NULL unless the tensor holds Real itself.
  [[nodiscard]] Real* direct() const {
    return bytes_ == sizeof(Real) ? reinterpret_cast<Real*>(base_) : nullptr;
  }

  void read_into(const Walk& walk, int64_t first, int64_t count, Real* target) const;
  // Points into the tensor where it can, and otherwise fills `staging`.
  const Real* read(const Walk& walk, int64_t first, int64_t count, Real* staging) const;
  // Rounds, and makes NaN canonical. Not for f64, whose outputs come as bits.
  void write(const Walk& walk, int64_t first, int64_t count, const Real* values) const;
  void write_bits(int64_t offset, uint64_t bits) const {
    if (bytes_ == 2) {
      std::memcpy(base_ + offset * 2, &bits, 2);
    } else {
      std::memcpy(base_ + offset * bytes_, &bits, sizeof(Real));
    }
  }

  // Rows and columns along two walks. `staging` has room for them all.
  BlockOf<Real> read_block(const Walk& row_walk, Range rows, const Walk& column_walk, Range columns,
                           Real* staging) const;

 private:
  void read_transposed(const Walk& row_walk, Range rows, const Walk& column_walk, Range columns,
                       Real* staging) const;

  int64_t bytes_;
  std::byte* base_;
  MapKernel widen_;
  MapKernel narrow_;
};

using FloatTensor = RealTensor<float>;

}  // namespace isobit::cpu
