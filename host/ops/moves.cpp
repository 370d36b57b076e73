// The ops that move bits unchanged.
#include <isobit/arithmetic/cast.h>

#include <bit>

#include "host/errors.hpp"
#include "host/float_environment.hpp"
#include "host/ops/op.hpp"

namespace isobit::host {
namespace {

// In words of 64 bits, the low one first.
std::vector<int64_t> bits_of_value(const isobit_attribute& value, Dtype dtype) {
  if (value.count != 1 && (value.count != 2 || !is_complex(dtype))) {
    invalid("value has {} numbers, but takes one, or two for a complex dtype", value.count);
  }
  const DefaultFloatEnvironment environment;
  const Dtype given = value.type == ISOBIT_ATTRIBUTE_REALS ? ISOBIT_F64 : ISOBIT_I64;
  const Dtype part = describe(dtype).part;
  std::array<uint64_t, 2> parts{};
  std::memcpy(parts.data(), value.values, value.count * sizeof(uint64_t));
  for (uint64_t& bits : parts) {
    if (!isobit_fits(given, part, bits)) invalid("value does not fit in {}", dtype_name(dtype));
    bits = isobit_cast(given, part, false, bits);
  }
  if (dtype == ISOBIT_C128) return {parts.begin(), parts.end()};
  return {static_cast<int64_t>(parts[1] << 32 | parts[0])};
}

Resolution resolve_full(const Question& question) {
  const auto shape = question.integers("shape");
  if (!shape) invalid("shape must be set");
  const isobit_attribute* value = question.find("value");
  if ((value != nullptr) == !question.inputs.empty()) {
    invalid("takes its value either as an input or as the attribute value");
  }
  Resolution resolution{.output = contiguous_layout(question.out_dtype, *shape)};
  if (value != nullptr) {
    resolution.attributes.emplace_back("bits", bits_of_value(*value, question.out_dtype));
  } else {
    resolution.inputs.push_back(checked_broadcast(question.inputs[0], *shape));
  }
  return resolution;
}

Resolution resolve_concat(const Question& question) {
  const Layout& first = question.inputs[0];
  const uint32_t axis = single_axis(question, first, 0);
  Shape shape(first.shape, first.shape + first.rank);
  int64_t total = 0;
  for (size_t index = 0; index < question.inputs.size(); ++index) {
    const Layout& input = question.inputs[index];
    shape[axis] = input.shape[axis];
    if (!std::ranges::equal(shape, shape_of(input))) {
      invalid("input 0 is {} but input {} is {}; they may differ along axis {} alone",
              text_of(first), index, text_of(input), axis);
    }
    total = element_count(std::array{total + input.shape[axis]});
  }
  shape[axis] = total;
  return {{question.inputs.begin(), question.inputs.end()},
          {{"axis", axis}},
          contiguous_layout(first.dtype, shape)};
}

Resolution resolve_take(const Question& question) {
  const Layout& x = question.inputs[0];
  const Layout& indices = question.inputs[1];
  Resolution resolution{.inputs = {x, indices}};
  Shape shape(indices.shape, indices.shape + indices.rank);
  int64_t choices = element_count(x);
  if (question.find("axis") != nullptr) {
    const uint32_t axis = single_axis(question, x, 0);
    shape.insert(shape.begin(), x.shape, x.shape + axis);
    shape.insert(shape.end(), x.shape + axis + 1, x.shape + x.rank);
    choices = x.shape[axis];
    resolution.attributes.emplace_back("axis", axis);
  }
  if (choices == 0 && element_count(indices) > 0)
    invalid("x is {}, so there is nothing to take", text_of(x));
  resolution.output = contiguous_layout(x.dtype, shape);
  return resolution;
}

Op move(Op op) {
  op.guarantee = "moves bits unchanged";
  op.dtypes = dtypes_but({});
  return op;
}

}  // namespace

std::vector<Op> move_ops() {
  return {
      move({.name = "copy",
            .summary = "x in the output's layout",
            .inputs = {"x"},
            .elementwise = true,
            .resolve = resolve_broadcast}),
      move({.name = "where",
            .summary = "a where the condition holds and b elsewhere, with broadcasting",
            .inputs = {"condition", "a", "b"},
            .roles = {ISOBIT_INPUT_MASK},
            .elementwise = true,
            .resolve = resolve_broadcast}),
      move({.name = "full",
            .summary = "a tensor that repeats one value",
            .inputs = {"value"},
            .optional_inputs = 1,
            .attributes =
                {integers_attribute("shape", "of the output"),
                 reals_attribute(
                     "value",
                     "in place of the input; it is rounded to the output's dtype, f64 by default")},
            .sample_attributes = {{"shape", 1}},
            .resolve = resolve_full}),
      move({.name = "concat",
            .summary = "the inputs one after another along an axis",
            .inputs = {"x"},
            .variadic = true,
            .attributes = {integers_attribute("axis", "along which to join; 0 by default")},
            .resolve = resolve_concat}),
      move({.name = "take",
            .summary = "the elements of x at some indices; a negative one counts from the end",
            .inputs = {"x", "indices"},
            .roles = {ISOBIT_INPUT_VALUES, ISOBIT_INPUT_INDICES},
            .attributes = {integers_attribute("axis",
                                              "along which to index; by default, x in C order")},
            .resolve = resolve_take})};
}

}  // namespace isobit::host
