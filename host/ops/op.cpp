#include "host/ops/op.hpp"

#include <isobit/arithmetic/estimate.h>

#include "host/errors.hpp"

namespace isobit::host {

const isobit_attribute* Question::find(std::string_view name) const {
  const auto found = std::ranges::find(attributes, name, &isobit_attribute::name);
  return found == attributes.end() ? nullptr : &*found;
}

std::optional<std::span<const int64_t>> Question::integers(std::string_view name) const {
  const isobit_attribute* attribute = find(name);
  return attribute == nullptr ? std::nullopt : std::optional(integers_of(*attribute));
}

bool Question::flag(std::string_view name) const {
  const auto values = integers(name);
  return values && values->front() != 0;
}

double Question::real(std::string_view name, double fallback) const {
  const isobit_attribute* given = find(name);
  if (given == nullptr) return fallback;
  if (given->count != 1) invalid("{} takes 1 value, but has {}", name, given->count);
  return given->type == ISOBIT_ATTRIBUTE_REALS ? reals_of(*given)[0]
                                               : static_cast<double>(integers_of(*given)[0]);
}

std::vector<Layout> Resolution::outputs() const {
  std::vector<Layout> all{output};
  all.insert(all.end(), later_outputs.begin(), later_outputs.end());
  return all;
}

std::optional<Shape> broadcast_shapes(std::span<const int64_t> a, std::span<const int64_t> b) {
  if (a.size() < b.size()) std::swap(a, b);
  Shape shape(a.begin(), a.end());
  for (size_t axis = 0; axis < b.size(); ++axis) {
    int64_t& size = shape[a.size() - b.size() + axis];
    if (size == 1) size = b[axis];
    if (b[axis] != size && b[axis] != 1) return std::nullopt;
  }
  return shape;
}

Layout broadcast_to(const Layout& layout, std::span<const int64_t> shape) {
  Layout result{.dtype = layout.dtype, .rank = static_cast<uint32_t>(shape.size())};
  std::ranges::copy(shape, result.shape);
  for (uint32_t axis = 0; axis < layout.rank; ++axis) {
    result.strides[result.rank - layout.rank + axis] =
        layout.shape[axis] == 1 ? 0 : layout.strides[axis];
  }
  return result;
}

Layout checked_broadcast(const Layout& layout, std::span<const int64_t> shape) {
  contiguous_layout(layout.dtype, shape);
  if (broadcast_shapes(shape_of(layout), shape) != Shape(shape.begin(), shape.end())) {
    invalid("{} does not broadcast to {}", text_of(layout), shape_text(shape));
  }
  return broadcast_to(layout, shape);
}

Resolution resolve_broadcast(const Question& question) {
  std::optional<Shape> shape = Shape();
  std::vector<std::string> texts;
  for (const Layout& input : question.inputs) {
    if (shape) shape = broadcast_shapes(*shape, shape_of(input));
    texts.push_back(text_of(input));
  }
  if (!shape) {
    invalid("the inputs are {}; from the last axis on, sizes must be equal or 1 to broadcast",
            fmt::join(texts, " and "));
  }
  Resolution resolution{.output = contiguous_layout(question.out_dtype, *shape)};
  for (const Layout& input : question.inputs)
    resolution.inputs.push_back(broadcast_to(input, *shape));
  return resolution;
}

uint32_t axis_index(int64_t axis, const Layout& layout) {
  const int64_t rank = layout.rank;
  if (axis < -rank || axis >= rank) {
    invalid("axis {} is out of range: x is {}, of rank {}", axis, text_of(layout), rank);
  }
  return static_cast<uint32_t>(axis < 0 ? axis + rank : axis);
}

uint32_t single_axis(const Question& question, const Layout& layout, int64_t fallback) {
  const auto axes = question.integers("axis").value_or(std::span(&fallback, 1));
  if (axes.size() != 1) invalid("axis takes one value, not {}", axes.size());
  return axis_index(axes[0], layout);
}

Layout insert_axes(const Layout& layout, uint32_t axes) {
  Layout result{.dtype = layout.dtype};
  for (uint32_t source = 0; source < layout.rank || axes != 0; axes >>= 1, ++result.rank) {
    const bool inserted = (axes & 1) != 0;
    result.shape[result.rank] = inserted ? 1 : layout.shape[source];
    result.strides[result.rank] = inserted ? 0 : layout.strides[source++];
  }
  return result;
}

std::vector<int64_t> expanded(const Question& question, const char* name, size_t length,
                              int64_t least, std::span<const int64_t> fallback) {
  constexpr int64_t most = std::numeric_limits<int32_t>::max();
  const std::span<const int64_t> given = question.integers(name).value_or(
      fallback.empty() ? std::span<const int64_t>(&least, 1) : fallback);
  if (given.empty() || length % given.size() != 0) {
    const char* counts = length == 4 ? "1, 2 or 4 values" : "1 or 2 values";
    invalid("{} takes {}, but has {}", name, length == 1 ? "1 value" : counts, given.size());
  }
  std::vector<int64_t> values;
  for (size_t index = 0; index < length; ++index) {
    const int64_t value = values.emplace_back(given[index % given.size()]);
    if (value < least || value > most) {
      invalid("{} is {}, but must be from {} to {}", name, value, least, most);
    }
  }
  return values;
}

void check_terms(std::span<const int64_t> sizes) {
  if (element_count(sizes) > ISOBIT_MOST_TERMS) {
    fail(ISOBIT_UNSUPPORTED, "each output has {} terms, but the limit is {}", element_count(sizes),
         ISOBIT_MOST_TERMS);
  }
}

void check_bias_dtype(const Question& question) {
  const Dtype bias = question.inputs.back().dtype;
  if (question.inputs[0].dtype == ISOBIT_I8) {
    if (bias == ISOBIT_I32 || bias == ISOBIT_I8 || bias == question.out_dtype) return;
    invalid("bias is {}, but an i8 product sums in i32, and needs a bias of that",
            dtype_name(bias));
  }
  if (bias != question.inputs[0].dtype && bias != question.out_dtype) {
    invalid("bias is {}, but needs the inputs' dtype ({}) or the output's ({})", dtype_name(bias),
            dtype_name(question.inputs[0].dtype), dtype_name(question.out_dtype));
  }
}

}  // namespace isobit::host
