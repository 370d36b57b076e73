// Tensors inside the host, and the checks of their bounds and overlap.
#pragma once

#include <isobit/tensor.h>

#include <boost/container/small_vector.hpp>
#include <isobit/cpp/layout.hpp>
#include <memory>

#include "host/memory.hpp"

namespace isobit::host {

// The bytes [begin, end) that a layout reaches, counted from its first element.
struct Extent {
  int64_t begin = 0;
  int64_t end = 0;
};

// Throws unless the dtype, rank and shape are valid and no offset overflows.
Extent check_layout(const Layout& layout);

// The same dtype and shape, and the same strides where they matter.
bool same_layout(const Layout& a, const Layout& b);

// Throws if two indices name one element, as no output may.
void check_distinct_elements(const Layout& layout);

struct View {
  std::shared_ptr<Buffer> buffer;
  uint64_t offset = 0;
  Layout layout{};

  static View of(const isobit_tensor& tensor);
  static View allocate(const std::shared_ptr<Device>& device, const Layout& contiguous);

  // Gives the application a new handle of the buffer.
  [[nodiscard]] isobit_tensor publish() const;
  [[nodiscard]] isobit_binding binding() const { return buffer->memory.binding(offset); }
};

// The inputs, and then the outputs.
using Operands = boost::container::small_vector<View, 6>;
Operands operands_of(const isobit_tensor* inputs, uint32_t input_count,
                     const isobit_tensor* outputs = nullptr, uint32_t output_count = 0);
inline std::span<const View> all_of(const Operands& operands) {
  return {operands.data(), operands.size()};
}

// As View::publish, for all of the views or, after a failure, for none.
void publish(std::span<const View> views, std::span<isobit_tensor> tensors);

// `extent` is that of the view's layout.
void check_bounds(const View& view, Extent extent);

bool same_view(const View& a, const View& b);

// Whether two views that are in bounds share a byte, also through two buffers on one memory. Also
// true if that is too hard to rule out.
bool overlap(const View& a, const View& b);

}  // namespace isobit::host
