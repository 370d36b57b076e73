// Dtypes and layouts, for applications and plugins alike.
#pragma once

#include <isobit/dtype_info.h>
#include <isobit/layout.h>

#include <algorithm>
#include <cstdint>
#include <isobit/cpp/error.hpp>
#include <limits>
#include <span>
#include <string>
#include <vector>

namespace isobit {

using Dtype = isobit_dtype;
using Layout = isobit_layout;
using Shape = std::vector<int64_t>;

inline const isobit_dtype_info& describe(Dtype dtype) {
  const isobit_dtype_info* info = isobit_describe_dtype(dtype);
  if (info == nullptr) {
    throw Error(ISOBIT_INVALID_ARGUMENT, "unknown dtype code " + std::to_string(dtype));
  }
  return *info;
}

inline std::string dtype_name(Dtype dtype) { return describe(dtype).name; }

// Rounded up for types that pack several to a byte.
inline int64_t element_bytes(Dtype dtype) { return (describe(dtype).bits + 7) / 8; }

inline bool is_complex(Dtype dtype) { return describe(dtype).type_class == ISOBIT_CLASS_COMPLEX; }

inline std::span<const int64_t> shape_of(const Layout& layout) {
  return {layout.shape, layout.rank};
}

// Such as "3x4"; "scalar" for no dimensions.
inline std::string shape_text(std::span<const int64_t> shape) {
  std::string text;
  for (const int64_t size : shape) text += (text.empty() ? "" : "x") + std::to_string(size);
  return text.empty() ? "scalar" : text;
}

// Throws unless the sizes are valid, and small enough that no count of bits can overflow.
inline int64_t element_count(std::span<const int64_t> shape) {
  constexpr int64_t most = std::numeric_limits<int64_t>::max() / 128;
  int64_t count = 1;
  for (const int64_t size : shape) {
    if (size < 0) {
      throw Error(ISOBIT_INVALID_ARGUMENT, "shape " + shape_text(shape) + " has a negative size");
    }
    if (__builtin_mul_overflow(count, std::max<int64_t>(size, 1), &count) || count > most) {
      throw Error(ISOBIT_INVALID_ARGUMENT,
                  "shape " + shape_text(shape) + " is too large: its size overflows");
    }
  }
  return std::ranges::find(shape, 0) == shape.end() ? count : 0;
}

inline int64_t element_count(const Layout& layout) { return element_count(shape_of(layout)); }

// The size of the elements when they lie one after another.
inline uint64_t packed_bytes(const Layout& layout) {
  return (static_cast<uint64_t>(element_count(layout)) * describe(layout.dtype).bits + 7) / 8;
}

inline void check_rank(size_t rank) {
  if (rank > ISOBIT_MAX_RANK) {
    throw Error(ISOBIT_INVALID_ARGUMENT, "rank " + std::to_string(rank) +
                                             " is above the limit of " +
                                             std::to_string(ISOBIT_MAX_RANK));
  }
}

// A layout in C order.
inline Layout contiguous_layout(Dtype dtype, std::span<const int64_t> shape) {
  check_rank(shape.size());
  element_count(shape);
  Layout layout{dtype, static_cast<uint32_t>(shape.size()), {}, {}};
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    layout.shape[axis] = shape[axis];
    layout.strides[axis] = stride;
    stride *= std::max<int64_t>(shape[axis], 1);
  }
  return layout;
}

inline bool is_contiguous(const Layout& layout) {
  if (element_count(layout) == 0) return true;
  int64_t stride = 1;
  for (uint32_t axis = layout.rank; axis-- > 0;) {
    if (layout.shape[axis] != 1 && layout.strides[axis] != stride) return false;
    stride *= layout.shape[axis];
  }
  return true;
}

}  // namespace isobit
