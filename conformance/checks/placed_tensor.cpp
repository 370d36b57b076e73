#include "conformance/checks/placed_tensor.hpp"

namespace isobit::conformance {

Layout placed_layout(Dtype dtype, const Shape& shape, Placement placement) {
  Layout layout = contiguous_layout(dtype, shape);
  // Elements that share bytes are placed by whole bytes alone.
  if (describe(dtype).bits < 8) return layout;
  int64_t stride = placement == Placement::spread ? 2 : 1;
  for (uint32_t step = 0; step < layout.rank; ++step) {
    const uint32_t axis = placement == Placement::transposed ? step : layout.rank - 1 - step;
    layout.strides[axis] = placement == Placement::reversed ? -stride : stride;
    stride = stride * layout.shape[axis] + (placement == Placement::spread ? 3 : 0);
  }
  return layout;
}

PlacedTensor::PlacedTensor(const Device& device, const Array& contents, Placement placement,
                           int64_t shift) {
  const Layout layout = placed_layout(contents.dtype, contents.shape, placement);
  // The first element, or the last, lies at one end.
  const int64_t last =
      contents.size() == 0 ? 0 : offset_at(layout, contents.size() - 1) * contents.width;
  const int64_t origin = guard_bytes + std::max<int64_t>(-last, 0) +
                         (shift + (placement == Placement::shifted ? 1 : 0)) * contents.width;
  buffer_ =
      device.empty(ISOBIT_U8, {origin + std::max<int64_t>(last, 0) + contents.width + guard_bytes});
  tensor_ = buffer_.view(layout, origin);
  write(contents);
}

template <class Visit>
void PlacedTensor::for_each_run(Visit visit) const {
  const auto origin = static_cast<int64_t>(tensor_.raw().offset);
  if (tensor_.size() == 0) return;
  if (is_contiguous(tensor_.layout())) return visit(origin, 0, packed_bytes(tensor_.layout()));
  const int64_t width = element_bytes(tensor_.dtype());
  int64_t packed = 0;
  for (const int64_t offset : offsets_of(tensor_.layout()))
    visit(origin + offset * width, std::exchange(packed, packed + width), width);
}

void PlacedTensor::write(const Array& contents) const {
  const size_t total = buffer_.size();
  const auto bytes = std::make_unique_for_overwrite<std::byte[]>(total);
  std::memset(bytes.get(), std::to_integer<int>(guard_byte), total);
  for_each_run([&](int64_t placed, int64_t packed, size_t size) {
    std::memcpy(&bytes[placed], &contents.bytes[packed], size);
  });
  check(isobit_write(buffer_.raw().buffer, 0, bytes.get(), total));
}

std::optional<Array> PlacedTensor::read() const {
  std::vector<std::byte> bytes(buffer_.size());
  check(isobit_read(buffer_.raw().buffer, 0, bytes.data(), bytes.size()));
  Array elements(tensor_.dtype(), tensor_.shape());
  for_each_run([&](int64_t placed, int64_t packed, size_t size) {
    std::memcpy(&elements.bytes[packed], &bytes[placed], size);
    std::memset(&bytes[placed], std::to_integer<int>(guard_byte), size);
  });
  const bool all_alike = std::memcmp(bytes.data(), &bytes[1], bytes.size() - 1) == 0;
  if (!all_alike || bytes[0] != guard_byte) return std::nullopt;
  return elements;
}

}  // namespace isobit::conformance
