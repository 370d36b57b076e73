#include "host/errors.hpp"
#include "host/ops/op.hpp"

namespace isobit::host {
namespace {

void check_channels(const Layout& x, const Layout& w, int64_t groups) {
  if (x.shape[1] % groups != 0 || w.shape[0] % groups != 0) {
    invalid("groups is {}, but must divide both the {} channels of x and the {} filters of w",
            groups, x.shape[1], w.shape[0]);
  }
  if (w.shape[1] != x.shape[1] / groups) {
    invalid("x is {} but w is {}; with {} group(s), axis 1 of w needs {} channels", text_of(x),
            text_of(w), groups, x.shape[1] / groups);
  }
}

Resolution resolve_conv2d(const Question& question) {
  const Layout& x = question.inputs[0];
  const Layout& w = question.inputs[1];
  if (x.rank != 4 || w.rank != 4) {
    invalid("x is {} and w is {}; each needs four axes, NCHW and OIHW", text_of(x), text_of(w));
  }
  const std::vector<int64_t> stride = expanded(question, "stride", 2, 1);
  const std::vector<int64_t> padding = expanded(question, "padding", 4, 0);
  const std::vector<int64_t> dilation = expanded(question, "dilation", 2, 1);
  const int64_t groups = expanded(question, "groups", 1, 1).front();
  check_channels(x, w, groups);
  check_terms(shape_of(w).subspan(1));

  Shape shape{x.shape[0], w.shape[0]};
  for (size_t axis = 0; axis < 2; ++axis) {
    const int64_t padded = x.shape[2 + axis] + padding[axis] + padding[axis + 2];
    const int64_t taps = w.shape[2 + axis];
    if (taps == 0) invalid("w is {}; a filter needs at least one row and column", text_of(w));
    if (padded == 0 || taps - 1 > (padded - 1) / dilation[axis]) {
      invalid("w is {}, and with dilation {} does not fit the padded {} of x, {}", text_of(w),
              dilation[axis], axis == 0 ? "height" : "width", padded);
    }
    shape.push_back((padded - (taps - 1) * dilation[axis] - 1) / stride[axis] + 1);
  }
  Resolution resolution{.inputs = {x, w},
                        .attributes = {{"stride", stride},
                                       {"padding", padding},
                                       {"dilation", dilation},
                                       {"groups", groups}},
                        .output = contiguous_layout(question.out_dtype, shape)};
  if (question.inputs.size() == 3) {
    const Layout& bias = question.inputs[2];
    check_bias_dtype(question);
    if (bias.rank != 1 || bias.shape[0] != w.shape[0]) {
      invalid("bias is {}, but needs one axis of {}, a value for each filter", text_of(bias),
              w.shape[0]);
    }
    constexpr uint32_t all_but_channels = 0b1101;
    resolution.inputs.push_back(broadcast_to(insert_axes(bias, all_but_channels), shape));
  }
  return resolution;
}

}  // namespace

std::vector<Op> conv2d_ops() {
  return {
      {.name = "conv2d",
       .summary = "the cross-correlation of images x (NCHW) with filters w (OIHW), plus bias",
       .guarantee = rounds_once,
       .inputs = {"x", "w", "bias"},
       .optional_inputs = 1,
       .dtypes = product_dtypes(),
       .outputs_of = product_outputs,
       .attributes = {integers_attribute("stride", "1 value, or height and width; 1 by default"),
                      integers_attribute("padding",
                                         "1 value, height and width, or top, left, bottom and "
                                         "right; 0 by default"),
                      integers_attribute("dilation", "1 value, or height and width; 1 by default"),
                      integers_attribute("groups", "groups of channels; 1 by default")},
       .sample_rank = 4,
       .resolve = resolve_conv2d}};
}

}  // namespace isobit::host
