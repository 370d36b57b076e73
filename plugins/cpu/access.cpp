#include "plugins/cpu/access.hpp"

#include <array>
#include <cstring>

namespace isobit::cpu {
namespace {

// Elements converted at a time, where they must also be gathered or scattered.
constexpr int64_t piece = 512;

template <int64_t bytes>
void copy_elements(const std::byte* from, int64_t from_stride, std::byte* to, int64_t to_stride,
                   int64_t count) {
  if (from_stride == 1 && to_stride == 1 && count > 8) {
    std::memcpy(to, from, static_cast<size_t>(count * bytes));
    return;
  }
  // A convolution's usual stride. Known to the compiler, it becomes shuffles.
  if (bytes <= 4 && from_stride == 2 && to_stride == 1) {
#pragma omp simd
    for (int64_t at = 0; at < count; ++at)
      std::memcpy(to + at * bytes, from + 2 * at * bytes, bytes);
    return;
  }
#pragma GCC unroll 4
  for (int64_t at = 0; at < count; ++at) {
    std::memcpy(to + at * to_stride * bytes, from + at * from_stride * bytes, bytes);
  }
}

template <class Body>
void with_constant_size(int64_t bytes, Body body) {
  if (bytes == 4) return body(std::integral_constant<int64_t, 4>());
  if (bytes == 2) return body(std::integral_constant<int64_t, 2>());
  if (bytes == 8) return body(std::integral_constant<int64_t, 8>());
  if (bytes == 1) return body(std::integral_constant<int64_t, 1>());
  body(std::integral_constant<int64_t, 16>());
}

// Calls visit(offset, done, length) for each stretch along the walk's first axis.
template <class Visit>
void for_each_stretch(const Walk& walk, int64_t first, int64_t count, Visit visit) {
  if (walk.rank == 1) return visit(first * walk.strides[0], 0, count);
  std::array<int64_t, WALK_AXES> index{};
  int64_t line = 0;
  for (int64_t axis = 0; axis < walk.rank; ++axis) {
    const int64_t outer = quotient_of(first, walk.sizes[axis]);
    index[axis] = first - outer * walk.sizes[axis];
    if (axis > 0) line += index[axis] * walk.strides[axis];
    first = outer;
  }
  for (int64_t done = 0; done < count; index[0] = 0) {
    const int64_t length = std::min(walk.sizes[0] - index[0], count - done);
    visit(line + index[0] * walk.strides[0], done, length);
    done += length;
    for (int64_t axis = 1; axis < walk.rank; ++axis) {
      line += walk.strides[axis];
      if (++index[axis] < walk.sizes[axis]) break;
      line -= walk.sizes[axis] * walk.strides[axis];
      index[axis] = 0;
    }
  }
}

std::byte* bytes_of(void* values) { return static_cast<std::byte*>(values); }

template <class Real>
constexpr Dtype dtype_of = std::is_same_v<Real, float> ? ISOBIT_F32 : ISOBIT_F64;

}  // namespace

void gather(const Walk& walk, const std::byte* base, int64_t bytes, int64_t first, int64_t count,
            std::byte* run) {
  with_constant_size(bytes, [&](auto size) {
    for_each_stretch(walk, first, count, [&](int64_t offset, int64_t done, int64_t length) {
      copy_elements<size>(base + offset * size, walk.strides[0], run + done * size, 1, length);
    });
  });
}

void scatter(const Walk& walk, std::byte* base, int64_t bytes, int64_t first, int64_t count,
             const std::byte* run) {
  with_constant_size(bytes, [&](auto size) {
    for_each_stretch(walk, first, count, [&](int64_t offset, int64_t done, int64_t length) {
      copy_elements<size>(run + done * size, 1, base + offset * size, walk.strides[0], length);
    });
  });
}

template <class Real>
RealTensor<Real>::RealTensor(const Kernels& kernels, Dtype dtype, std::byte* base)
    : bytes_(element_bytes(dtype)),
      base_(base),
      widen_(kernels.elementwise->select(MAP_CAST, dtype, dtype_of<Real>)),
      narrow_(kernels.elementwise->select(MAP_CAST, dtype_of<Real>, dtype)) {}

template <class Real>
void RealTensor<Real>::read_into(const Walk& walk, int64_t first, int64_t count,
                                 Real* target) const {
  if (bytes_ == sizeof(Real)) return gather(walk, base_, bytes_, first, count, bytes_of(target));
  if (is_run(walk, first, count)) {
    return widen_(base_ + walk_offset(&walk, first) * bytes_, nullptr, bytes_of(target), count,
                  false);
  }
  std::array<uint16_t, piece> stored;
  auto* const run = reinterpret_cast<std::byte*>(stored.data());
  for (int64_t done = 0; done < count; done += piece) {
    const int64_t length = std::min(piece, count - done);
    gather(walk, base_, bytes_, first + done, length, run);
    widen_(run, nullptr, bytes_of(target + done), length, false);
  }
}

template <class Real>
const Real* RealTensor<Real>::read(const Walk& walk, int64_t first, int64_t count,
                                   Real* staging) const {
  if (direct() != nullptr && is_run(walk, first, count))
    return direct() + walk_offset(&walk, first);
  read_into(walk, first, count, staging);
  return staging;
}

template <class Real>
void RealTensor<Real>::write(const Walk& walk, int64_t first, int64_t count,
                             const Real* values) const {
  const auto* source = reinterpret_cast<const std::byte*>(values);
  if (is_run(walk, first, count)) {
    return narrow_(source, nullptr, base_ + walk_offset(&walk, first) * bytes_, count, false);
  }
  std::array<Real, piece> stored;
  for (int64_t done = 0; done < count; done += piece) {
    const int64_t length = std::min(piece, count - done);
    narrow_(source + done * sizeof(Real), nullptr, bytes_of(stored.data()), length, false);
    scatter(walk, base_, bytes_, first + done, length, bytes_of(stored.data()));
  }
}

template <class Real>
BlockOf<Real> RealTensor<Real>::read_block(const Walk& row_walk, Range rows,
                                           const Walk& column_walk, Range columns,
                                           Real* staging) const {
  const bool dense_rows = is_run(column_walk, columns.first, columns.count);
  if (direct() != nullptr && dense_rows && row_walk.rank == 1) {
    return {
        direct() + walk_offset(&row_walk, rows.first) + walk_offset(&column_walk, columns.first),
        row_walk.strides[0], rows.count, columns.count};
  }
  if (!dense_rows && rows.count >= 8 && is_run(row_walk, rows.first, rows.count)) {
    read_transposed(row_walk, rows, column_walk, columns, staging);
  } else {
    for (int64_t row = 0; row < rows.count; ++row) {
      at(walk_offset(&row_walk, rows.first + row))
          .read_into(column_walk, columns.first, columns.count, staging + row * columns.count);
    }
  }
  return {staging, columns.count, rows.count, columns.count};
}

// Reads down a few columns at a time, so that every cache line is used while it is at hand.
template <class Real>
void RealTensor<Real>::read_transposed(const Walk& row_walk, Range rows, const Walk& column_walk,
                                       Range columns, Real* staging) const {
  constexpr int64_t band = 8;
  std::array<std::array<Real, piece>, band> stored;
  std::array<const Real*, band> lines{};
  for (int64_t column = 0; column < columns.count; column += band) {
    const int64_t width = std::min(band, columns.count - column);
    for (int64_t row = 0; row < rows.count; row += piece) {
      const int64_t height = std::min(piece, rows.count - row);
      for (int64_t line = 0; line < width; ++line) {
        lines[line] = at(walk_offset(&column_walk, columns.first + column + line))
                          .read(row_walk, rows.first + row, height, stored[line].data());
      }
      for (int64_t step = 0; step < height; ++step) {
        Real* target = staging + (row + step) * columns.count + column;
#pragma GCC unroll 8
        for (int64_t line = 0; line < width; ++line) target[line] = lines[line][step];
      }
    }
  }
}

template class RealTensor<float>;
template class RealTensor<double>;

}  // namespace isobit::cpu
