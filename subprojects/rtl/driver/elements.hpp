// Tensors in the device's main memory, which the host's stands in for. Nothing here computes.
#pragma once

#include <isobit/plugin/request.h>

#include <array>
#include <cstddef>
#include <cstring>
#include <isobit/cpp/layout.hpp>

namespace rtl {

// A memory's handle is its address.
inline std::byte* address_of(isobit_binding binding) {
  return reinterpret_cast<std::byte*>(binding.memory) + binding.offset;
}

// Some of a tensor's axes, counted in C order as if they were one.
class Axes {
 public:
  Axes() = default;
  // Those whose bits are set in `chosen`.
  explicit Axes(const isobit::Layout& layout, uint32_t chosen = ~0U) {
    for (uint32_t axis = 0; axis < layout.rank; ++axis) {
      if ((chosen >> axis & 1) != 0) append(layout.shape[axis], layout.strides[axis]);
    }
  }

  [[nodiscard]] int64_t count() const { return count_; }

  // In elements, from the first.
  [[nodiscard]] int64_t offset(int64_t index) const {
    int64_t inner = 0;
    for (size_t axis = rank_; axis-- > 1;) {
      inner += index % sizes_[axis] * strides_[axis];
      index /= sizes_[axis];
    }
    return index * strides_[0] + inner;
  }

 private:
  // Axes that continue each other become one, so that most offsets need no division.
  void append(int64_t size, int64_t stride) {
    count_ *= size;
    if (size <= 1) return;
    if (rank_ == 0 || strides_[rank_ - 1] != size * stride) sizes_[rank_++] = 1;
    sizes_[rank_ - 1] *= size;
    strides_[rank_ - 1] = stride;
  }

  size_t rank_ = 0;
  int64_t count_ = 1;
  std::array<int64_t, ISOBIT_MAX_RANK> sizes_{};
  std::array<int64_t, ISOBIT_MAX_RANK> strides_{};
};

// Moves single elements by their offsets. One of four bits travels in a byte of its own.
class Elements {
 public:
  Elements(isobit_binding binding, isobit::Dtype dtype)
      : first_(address_of(binding)), bytes_(isobit::describe(dtype).bits / 8) {}

  void load(int64_t offset, void* value) const {
    if (bytes_ != 0) return move(value, first_ + offset * bytes_);
    *static_cast<std::byte*>(value) = first_[offset >> 1] >> nibble_shift(offset) & low_nibble;
  }

  void store(int64_t offset, const void* value) const {
    if (bytes_ != 0) return move(first_ + offset * bytes_, value);
    std::byte& pair = first_[offset >> 1];
    pair &= ~(low_nibble << nibble_shift(offset));
    pair |= *static_cast<const std::byte*>(value) << nibble_shift(offset);
  }

  // Ends an output of `count` elements.
  void clear_spare_nibble(int64_t count) const {
    if (bytes_ == 0 && count % 2 != 0) first_[count / 2] &= low_nibble;
  }

 private:
  static constexpr std::byte low_nibble{0xF};
  static int nibble_shift(int64_t offset) { return (offset & 1) != 0 ? 4 : 0; }

  // A size that the compiler knows saves a call.
  void move(void* target, const void* source) const {
    switch (bytes_) {
      case 1: std::memcpy(target, source, 1); break;
      case 4: std::memcpy(target, source, 4); break;
      default: std::memcpy(target, source, bytes_);
    }
  }

  std::byte* first_;
  int64_t bytes_;
};

}  // namespace rtl
