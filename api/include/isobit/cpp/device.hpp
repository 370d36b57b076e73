// An open device, and the ways to put a tensor on it.
#pragma once

#include <isobit/catalogue.h>

#include <isobit/cpp/attribute.hpp>
#include <isobit/cpp/tensor.hpp>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

namespace isobit {

class Device {
 public:
  explicit Device(DeviceHandle handle) : handle_(std::move(handle)) {}

  [[nodiscard]] const DeviceHandle& handle() const { return handle_; }
  [[nodiscard]] isobit_device raw() const { return handle_.get(); }

  [[nodiscard]] std::string id() const {
    const char* result = nullptr;
    check(isobit_describe_device(raw(), &result, nullptr));
    return result;
  }

  [[nodiscard]] const isobit_device_info& info() const {
    const isobit_device_info* result = nullptr;
    check(isobit_describe_device(raw(), nullptr, &result));
    return *result;
  }

  [[nodiscard]] bool supports(const std::string& op, Dtype dtype,
                              isobit_mode mode = ISOBIT_EXACT) const {
    const isobit_status status = isobit_supports(raw(), op.c_str(), dtype, mode);
    if (status != ISOBIT_UNSUPPORTED) check(status);
    return status == ISOBIT_OK;
  }

  // Nothing where fast mode keeps to the published bound.
  [[nodiscard]] std::optional<isobit_bound> declared_bound(const std::string& op,
                                                           Dtype dtype) const {
    isobit_bound bound{sizeof bound, 0, ISOBIT_NO_DTYPE, 0};
    check(isobit_declared_bound(raw(), op.c_str(), dtype, &bound));
    if (bound.accumulator == ISOBIT_NO_DTYPE) return std::nullopt;
    return bound;
  }

  // The running total; nothing on a device that counts none.
  [[nodiscard]] std::optional<uint64_t> cycles() const {
    uint64_t count = 0;
    const isobit_status status = isobit_count_cycles(raw(), &count);
    if (status == ISOBIT_UNSUPPORTED) return std::nullopt;
    check(status);
    return count;
  }

  void reset() const { check(isobit_reset(raw())); }

  // A tensor in C order whose contents are undefined.
  [[nodiscard]] Tensor empty(Dtype dtype, const Shape& shape) const {
    return create(dtype, shape, nullptr);
  }

  [[nodiscard]] Tensor upload(Dtype dtype, std::span<const std::byte> bytes,
                              const Shape& shape) const {
    const uint64_t needed = packed_bytes(contiguous_layout(dtype, shape));
    if (bytes.size() != needed) {
      throw Error(ISOBIT_INVALID_ARGUMENT, "upload: " + dtype_name(dtype) + " " +
                                               shape_text(shape) + " takes " +
                                               std::to_string(needed) + " bytes, but " +
                                               std::to_string(bytes.size()) + " were given");
    }
    return create(dtype, shape, bytes.data());
  }

  template <class T, size_t Extent>
  [[nodiscard]] Tensor upload(std::span<T, Extent> values, const Shape& shape) const {
    static_assert(dtype_of<std::remove_const_t<T>> != ISOBIT_NO_DTYPE, "T has no dtype");
    if constexpr (std::is_same_v<std::remove_const_t<T>, f4e2m1>) {
      std::vector<std::byte> pairs((values.size() + 1) / 2);
      for (size_t index = 0; index < values.size(); ++index) {
        pairs[index / 2] |= static_cast<std::byte>((values[index].bits & 15) << index % 2 * 4);
      }
      return upload(ISOBIT_F4E2M1, pairs, shape);
    } else {
      return upload(dtype_of<std::remove_const_t<T>>, std::as_bytes(values), shape);
    }
  }

 private:
  [[nodiscard]] Tensor create(Dtype dtype, const Shape& shape, const void* data) const {
    isobit_tensor tensor;
    check(isobit_create_tensor(raw(), dtype, shape.data(), static_cast<uint32_t>(shape.size()),
                               data, &tensor));
    return {handle_, tensor};
  }

  DeviceHandle handle_;
};

inline Device open(const std::string& id = "cpu", const Options& options = {}) {
  const std::vector<isobit_option> views = views_of(options);
  isobit_device device;
  check(isobit_open(id.c_str(), views.data(), static_cast<uint32_t>(views.size()), &device));
  return Device(DeviceHandle(device));
}

inline Tensor load(const std::string& path, const Device& device,
                   Dtype raw_dtype = ISOBIT_NO_DTYPE) {
  isobit_tensor tensor;
  check(isobit_load(device.raw(), path.c_str(), raw_dtype, &tensor));
  return {device.handle(), tensor};
}

}  // namespace isobit
