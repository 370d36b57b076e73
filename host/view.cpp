#include "host/view.hpp"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <vector>

namespace isobit::host {
namespace {

// A step that may be taken from 0 to `most` times.
struct AxisStep {
  int64_t size;
  int64_t most;
  auto operator<=>(const AxisStep&) const = default;
};

void append_steps(const Layout& layout, int64_t unit, std::vector<AxisStep>& steps) {
  for (uint32_t axis = 0; axis < layout.rank; ++axis) {
    if (layout.shape[axis] > 1) {
      steps.push_back({std::abs(layout.strides[axis]) * unit, layout.shape[axis] - 1});
    }
  }
}

// Whether some choice of steps adds up to a distance in [low, high]. The problem is hard in
// general, but with the long steps first, views cut from one array leave one or two choices at
// each.
class StepSearch {
 public:
  explicit StepSearch(std::vector<AxisStep> steps) {
    std::ranges::sort(steps, std::greater());
    for (const AxisStep& step : steps) {
      if (!steps_.empty() && steps_.back().size == step.size) {
        steps_.back().most += step.most;
      } else if (step.size != 0) {
        steps_.push_back(step);
      }
    }
  }

  // NOLINTNEXTLINE(misc-no-recursion): one level for each step, of which there are at most 16.
  bool reaches(int64_t low, int64_t high, size_t level = 0) {
    if (high < 0) return false;
    if (level == steps_.size()) return low <= 0;
    int64_t rest = 0;
    for (const AxisStep& step : std::span(steps_).subspan(level + 1)) rest += step.size * step.most;
    const auto [size, most] = steps_[level];
    for (int64_t taken = std::min(most, high / size); taken >= 0 && taken * size + rest >= low;
         --taken) {
      if (--budget_ < 0 || reaches(low - taken * size, high - taken * size, level + 1)) return true;
    }
    return false;
  }

 private:
  std::vector<AxisStep> steps_;
  int64_t budget_ = 1 << 20;
};

}  // namespace

Extent check_layout(const Layout& layout) {
  const int64_t bits = describe(layout.dtype).bits;
  check_rank(layout.rank);
  if (element_count(layout) == 0) return {};
  constexpr int64_t farthest = std::numeric_limits<int64_t>::max() / 128;
  int64_t before = 0;
  int64_t after = 0;
  for (uint32_t axis = 0; axis < layout.rank; ++axis) {
    int64_t reach = 0;
    const bool wrapped =
        __builtin_mul_overflow(layout.strides[axis], layout.shape[axis] - 1, &reach);
    if (wrapped || reach > farthest - after || reach < before - farthest) {
      invalid("stride {} on axis {} of shape {} overflows", layout.strides[axis], axis,
              shape_text(shape_of(layout)));
    }
    (reach < 0 ? before : after) += std::abs(reach);
  }
  return {-((before * bits + 7) / 8), (after * bits + bits - 1) / 8 + 1};
}

bool same_layout(const Layout& a, const Layout& b) {
  if (a.dtype != b.dtype || a.rank != b.rank) return false;
  for (uint32_t axis = 0; axis < a.rank; ++axis) {
    if (a.shape[axis] != b.shape[axis]) return false;
    if (a.shape[axis] > 1 && a.strides[axis] != b.strides[axis]) return false;
  }
  return true;
}

void check_distinct_elements(const Layout& layout) {
  if (is_contiguous(layout)) return;
  std::vector<AxisStep> steps;
  append_steps(layout, 1, steps);
  std::ranges::sort(steps);
  // Two indices meet if going forward along one axis can be undone along those of shorter strides.
  std::vector<AxisStep> shorter;
  int64_t centre = 0;
  for (const auto& [size, most] : steps) {
    if (size <= centre) {
      std::vector<AxisStep> choices = shorter;
      choices.push_back({size, most - 1});
      if (StepSearch(choices).reaches(centre - size, centre - size)) {
        invalid("with shape {} and strides [{}], its elements overlap each other",
                shape_text(shape_of(layout)),
                fmt::join(std::span(layout.strides, layout.rank), ", "));
      }
    }
    shorter.push_back({size, 2 * most});
    centre += size * most;
  }
}

View View::of(const isobit_tensor& tensor) {
  return {find_handle<Buffer>(tensor.buffer.handle), tensor.offset, tensor.layout};
}

Operands operands_of(const isobit_tensor* inputs, uint32_t input_count,
                     const isobit_tensor* outputs, uint32_t output_count) {
  Operands operands;
  const HandleReader handles;
  for (const auto tensors : {required_list(inputs, input_count, "inputs"),
                             required_list(outputs, output_count, "outputs")}) {
    for (const isobit_tensor& tensor : tensors) {
      operands.push_back(
          {handles.find<Buffer>(tensor.buffer.handle), tensor.offset, tensor.layout});
    }
  }
  return operands;
}

View View::allocate(const std::shared_ptr<Device>& device, const Layout& contiguous) {
  return {std::make_shared<Buffer>(device, packed_bytes(contiguous)), 0, contiguous};
}

isobit_tensor View::publish() const { return {{add_handle(buffer)}, offset, layout}; }

void publish(std::span<const View> views, std::span<isobit_tensor> tensors) {
  size_t done = 0;
  try {
    for (; done < views.size(); ++done) tensors[done] = views[done].publish();
  } catch (...) {
    for (const isobit_tensor& tensor : tensors.first(done)) {
      remove_handle(HandleKind::buffer, tensor.buffer.handle);
    }
    throw;
  }
}

void check_bounds(const View& view, Extent extent) {
  const uint64_t size = view.buffer->memory.bytes();
  if (view.offset > size) {
    invalid("its offset {} is past the end of its buffer of {} bytes", view.offset, size);
  }
  const auto offset = static_cast<int64_t>(view.offset);
  if ((offset & (element_bytes(view.layout.dtype) - 1)) != 0) {
    invalid("its offset {} is not a multiple of {}, the size of {}", offset,
            element_bytes(view.layout.dtype), dtype_name(view.layout.dtype));
  }
  if (((view.buffer->origin().start + view.offset) & (element_bytes(view.layout.dtype) - 1)) != 0) {
    invalid("its buffer's address {:#x} is not a multiple of {}, the size of {}",
            view.buffer->origin().start, element_bytes(view.layout.dtype),
            dtype_name(view.layout.dtype));
  }
  if (offset + extent.begin < 0 || static_cast<uint64_t>(offset + extent.end) > size) {
    invalid("the view reaches from byte {} to byte {}, outside its buffer of {} bytes",
            offset + extent.begin, offset + extent.end, size);
  }
}

bool same_view(const View& a, const View& b) {
  return distance(*a.buffer, *b.buffer) == static_cast<int64_t>(a.offset - b.offset) &&
         same_layout(a.layout, b.layout);
}

bool overlap(const View& a, const View& b) {
  const std::optional<int64_t> apart_buffers = distance(*a.buffer, *b.buffer);
  if (!apart_buffers) return false;
  const Extent in_a = check_layout(a.layout);
  const Extent in_b = check_layout(b.layout);
  const int64_t shift =
      *apart_buffers + static_cast<int64_t>(b.offset) - static_cast<int64_t>(a.offset);
  if (in_a.end == 0 || in_b.end == 0) return false;
  if (in_a.end <= shift + in_b.begin || shift + in_b.end <= in_a.begin) return false;
  if (describe(a.layout.dtype).bits < 8 || describe(b.layout.dtype).bits < 8) return true;
  // Walk up from a's lowest element and down from b's highest, until the two touch.
  const int64_t a_bytes = element_bytes(a.layout.dtype);
  const int64_t b_bytes = element_bytes(b.layout.dtype);
  std::vector<AxisStep> steps;
  append_steps(a.layout, a_bytes, steps);
  append_steps(b.layout, b_bytes, steps);
  const int64_t apart = shift + in_b.end - b_bytes - in_a.begin;
  return StepSearch(steps).reaches(apart - a_bytes + 1, apart + b_bytes - 1);
}

}  // namespace isobit::host
