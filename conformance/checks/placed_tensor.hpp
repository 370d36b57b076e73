// A tensor laid out on a device, amid bytes that no op may touch.
#pragma once

#include <isobit/cpp/device.hpp>
#include <optional>
#include <vector>

#include "conformance/cases/cases.hpp"

namespace isobit::conformance {

// A NaN in every float format, so that a stray read spoils the result too.
inline constexpr std::byte guard_byte{0xFF};
inline constexpr int64_t guard_bytes = 256;

Layout placed_layout(Dtype dtype, const Shape& shape, Placement placement);

class PlacedTensor {
 public:
  // It lies `shift` elements further into its buffer than the placement alone would put it.
  PlacedTensor(const Device& device, const Array& contents, Placement placement, int64_t shift = 0);

  [[nodiscard]] const Tensor& tensor() const { return tensor_; }
  // The same dtype and shape again.
  void write(const Array& contents) const;
  // Nothing if a byte outside the elements has changed.
  [[nodiscard]] std::optional<Array> read() const;

 private:
  // Calls visit(place in the buffer, place in C order, bytes) for each run of elements.
  template <class Visit>
  void for_each_run(Visit visit) const;

  Tensor buffer_;
  Tensor tensor_;
};

}  // namespace isobit::conformance
