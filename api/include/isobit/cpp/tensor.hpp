// A tensor that shares ownership of its buffer.
#pragma once

#include <isobit/files.h>
#include <isobit/view.h>

#include <cstddef>
#include <isobit/cpp/handle.hpp>
#include <isobit/cpp/types.hpp>
#include <string>
#include <utility>
#include <vector>

namespace isobit {

using DeviceHandle = Handle<isobit_device, isobit_close>;

class Tensor {
 public:
  Tensor() = default;
  // Takes ownership of the buffer, which is on `device`.
  Tensor(DeviceHandle device, const isobit_tensor& raw)
      : device_(std::move(device)), buffer_(raw.buffer), raw_(raw) {}

  [[nodiscard]] const isobit_tensor& raw() const { return raw_; }
  [[nodiscard]] const DeviceHandle& device_handle() const { return device_; }
  [[nodiscard]] const Layout& layout() const { return raw_.layout; }
  [[nodiscard]] Dtype dtype() const { return layout().dtype; }
  [[nodiscard]] Shape shape() const { return {layout().shape, layout().shape + layout().rank}; }
  [[nodiscard]] int64_t size() const { return element_count(layout()); }

  // Another view of the buffer, `offset` bytes from its start. It is checked when it is used.
  [[nodiscard]] Tensor view(const Layout& layout, uint64_t offset = 0) const {
    Tensor result = *this;
    result.raw_.layout = layout;
    result.raw_.offset = offset;
    return result;
  }

  // The views of <isobit/view.h>.
  [[nodiscard]] Tensor narrow(int64_t axis, int64_t start, int64_t length) const {
    Tensor result = *this;
    check(isobit_view_narrow(&result.raw_, axis, start, length));
    return result;
  }
  [[nodiscard]] Tensor transpose(const Shape& axes = {}) const {
    return with(isobit_view_transpose, axes);
  }
  [[nodiscard]] Tensor broadcast(const Shape& shape) const {
    return with(isobit_view_broadcast, shape);
  }
  [[nodiscard]] Tensor reshape(const Shape& shape) const {
    return with(isobit_view_reshape, shape);
  }

  // The elements in C order.
  [[nodiscard]] std::vector<std::byte> to_bytes() const {
    std::vector<std::byte> bytes(packed_bytes(layout()));
    check(isobit_read_tensor(&raw_, bytes.data(), bytes.size()));
    return bytes;
  }

  template <Element T>
  [[nodiscard]] std::vector<T> to_vector() const {
    require_dtype(dtype_of<T>);
    if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, f4e2m1>) {
      const std::vector<std::byte> bytes = to_bytes();
      constexpr int64_t per_byte = 8 / Traits<T>::info.bits;
      std::vector<T> values;
      for (int64_t index = 0; index < size(); ++index) {
        const auto byte = std::to_integer<uint8_t>(bytes[index / per_byte]);
        if constexpr (per_byte == 1) {
          values.push_back(byte != 0);
        } else {
          values.push_back({static_cast<uint8_t>(byte >> index % 2 * 4 & 15)});
        }
      }
      return values;
    } else {
      std::vector<T> values(static_cast<size_t>(size()));
      check(isobit_read_tensor(&raw_, values.data(), values.size() * sizeof(T)));
      return values;
    }
  }

  [[nodiscard]] uint64_t digest() const {
    uint64_t result = 0;
    check(isobit_digest_tensor(&raw_, &result));
    return result;
  }

 protected:
  void require_dtype(Dtype wanted) const {
    if (dtype() == wanted) return;
    throw Error(ISOBIT_INVALID_ARGUMENT, "the tensor is " + dtype_name(dtype()) + ", not " +
                                             dtype_name(wanted) + "; cast it first");
  }

 private:
  [[nodiscard]] Tensor with(decltype(isobit_view_reshape) change, const Shape& values) const {
    Tensor result = *this;
    check(change(&result.raw_, values.data(), static_cast<uint32_t>(values.size())));
    return result;
  }

  DeviceHandle device_;
  Handle<isobit_buffer, isobit_release> buffer_;
  isobit_tensor raw_{};
};

inline void save(const std::string& path, const Tensor& tensor) {
  check(isobit_save(path.c_str(), &tensor.raw(), nullptr, 1));
}

// A digest as 16 lower-case hex digits.
inline std::string digest_text(uint64_t digest) {
  std::string text(16, '0');
  for (size_t place = text.size(); place-- > 0; digest >>= 4) {
    text[place] = "0123456789abcdef"[digest & 15];
  }
  return text;
}

}  // namespace isobit
