// The reductions, cumsum and the pools.
#include <isobit/arithmetic/format.h>

#include "plugins/common/readers.hpp"
#include "plugins/common/sequence_builder.hpp"

namespace isobit::plugin {
namespace {

FoldRule rule_of(std::string_view op, Dtype out_dtype) {
  if (op == "amax") return FOLD_MAXIMUM;
  if (op == "amin") return FOLD_MINIMUM;
  if (op == "argmax") return FOLD_PLACE;
  return isobit_is_float(out_dtype) ? FOLD_SUM : FOLD_WRAPPED_SUM;
}

Sequence by_parts(const Request& request) {
  SequenceBuilder sequence(request);
  const std::span<const int64_t> axes = request.integers("axis");
  for (const int part : {0, 1}) {
    sequence.run(request.raw().op, {sequence.input(0).part(part)}, sequence.output().part(part),
                 {{"axis", Shape(axes.begin(), axes.end())}});
  }
  return sequence.finish();
}

}  // namespace

Problem read_reduction(const Request& request) {
  request.refuse_attributes_but({"axis"});
  const Layout& x = request.inputs()[0];
  const Layout& output = request.output();
  if (is_complex(x.dtype)) return by_parts(request);
  const FoldRule rule = rule_of(request.op(), output.dtype);
  const std::span<const int64_t> listed = request.integers("axis");
  Axes kept;
  Axes reduced;
  for (const uint32_t axis : memory_order(x)) {
    (std::ranges::find(listed, axis) == listed.end() ? kept : reduced).push_back(axis);
  }
  if (rule == FOLD_PLACE) std::ranges::sort(reduced, std::greater());
  const int64_t terms = count_along(x, reduced);
  const int64_t divisor = request.op() == "mean" ? terms : 1;
  if (rule == FOLD_SUM && is_short_float(x.dtype) && is_short_float(output.dtype)) {
    return Reduction{.dtype = x.dtype,
                     .out_dtype = output.dtype,
                     .outputs = count_along(x, kept),
                     .term_count = terms,
                     .divisor = static_cast<uint64_t>(divisor),
                     .starts = walk_along(x, kept),
                     .terms = walk_along(x, reduced),
                     .output = walk_along(output, kept)};
  }
  const Walk single = make_walk({});
  return Fold{{rule, x.dtype, output.dtype, divisor},
              {.dtype = x.dtype,
               .out_dtype = output.dtype,
               .batches = 1,
               .rows = 1,
               .columns = count_along(x, kept),
               .terms = terms,
               .a = {single, single, single},
               .b = {single, walk_along(x, reduced), walk_along(x, kept)},
               .output = {single, single, walk_along(output, kept)}}};
}

Problem read_cumsum(const Request& request) {
  request.refuse_attributes_but({"axis", "exclusive"});
  const Layout& x = request.inputs()[0];
  const Layout& output = request.output();
  const int64_t axis = request.integers("axis")[0];
  const Axes others = axes_but(x, axis);
  return Scan{{.folding = {rule_of("sum", output.dtype), x.dtype, output.dtype, 1},
               .lines = count_along(x, others),
               .length = x.shape[axis],
               .exclusive = request.flag("exclusive") ? 1 : 0,
               .stride = x.strides[axis],
               .out_stride = output.strides[axis],
               .starts = walk_along(x, others),
               .out_starts = walk_along(output, others)}};
}

// A reduction over a view of the padded images, whose last two axes are the window's.
Problem read_pool(const Request& request) {
  request.refuse_attributes_but({"kernel", "stride", "padding"});
  const std::span<const int64_t> kernel = request.integers("kernel");
  const std::span<const int64_t> stride = request.integers("stride");
  const std::span<const int64_t> padding = request.integers("padding");
  const bool is_maximum = request.op() == "max_pool2d";
  SequenceBuilder sequence(request);
  Value images = sequence.input(0);
  if (std::ranges::max(padding) > 0) {
    const Layout x = images.layout;
    images = sequence.scratch(
        x.dtype, std::array{x.shape[0], x.shape[1], x.shape[2] + padding[0] + padding[2],
                            x.shape[3] + padding[1] + padding[3]});
    const isobit_dtype_info& info = describe(x.dtype);
    const uint64_t least =
        info.infinity != 0 ? info.infinity | isobit_sign_bit(x.dtype) : info.lowest;
    sequence.fill(images, is_maximum ? least : 0);
    Value inside = images;
    std::ranges::copy(x.shape, inside.layout.shape);
    inside.slot.offset +=
        (padding[0] * inside.layout.strides[2] + padding[1]) * element_bytes(x.dtype);
    sequence.run("copy", {sequence.input(0)}, inside);
  }
  Value output = sequence.output();
  images.layout.rank = output.layout.rank = 6;
  for (const int axis : {0, 1}) {
    images.layout.shape[4 + axis] = kernel[axis];
    images.layout.strides[4 + axis] = images.layout.strides[2 + axis];
    images.layout.shape[2 + axis] = output.layout.shape[2 + axis];
    // A stride past the image is never taken, and might overflow.
    images.layout.strides[2 + axis] *= output.layout.shape[2 + axis] > 1 ? stride[axis] : 0;
    output.layout.shape[4 + axis] = 1;
  }
  sequence.run(is_maximum ? "amax" : "mean", {images}, output, {{"axis", {4, 5}}});
  return sequence.finish();
}

}  // namespace isobit::plugin
