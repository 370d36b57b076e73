#include "host/errors.hpp"
#include "host/ops/op.hpp"

namespace isobit::host {
namespace {

template <bool is_maximum>
Resolution resolve_pool(const Question& question) {
  const Layout& x = question.inputs[0];
  if (x.rank != 4) invalid("x is {}, but needs four axes, NCHW", text_of(x));
  if (question.find("kernel") == nullptr) invalid("needs the attribute kernel, the window's size");
  const std::vector<int64_t> kernel = expanded(question, "kernel", 2, 1);
  const std::vector<int64_t> stride = expanded(question, "stride", 2, 1, kernel);
  const std::vector<int64_t> padding = expanded(question, "padding", 4, 0);
  check_terms(kernel);

  Shape shape{x.shape[0], x.shape[1]};
  for (size_t axis = 0; axis < 2; ++axis) {
    const char* direction = axis == 0 ? "height" : "width";
    const int64_t size = x.shape[2 + axis];
    const int64_t padded = size + padding[axis] + padding[axis + 2];
    if (kernel[axis] > padded) {
      invalid("a kernel of {} does not fit the padded {} of x, {}", kernel[axis], direction,
              padded);
    }
    const int64_t last = (padded - kernel[axis]) / stride[axis];
    const bool all_see_image =
        size > 0 && padding[axis] < kernel[axis] && last * stride[axis] < padding[axis] + size;
    if (is_maximum && !all_see_image) {
      invalid("x is {}, and along its {} a window holds only padding, which has no maximum",
              text_of(x), direction);
    }
    shape.push_back(last + 1);
  }
  return {.inputs = {x},
          .attributes = {{"kernel", kernel}, {"stride", stride}, {"padding", padding}},
          .output = contiguous_layout(question.out_dtype, shape)};
}

template <bool is_maximum>
Op pool(const char* name, const char* summary) {
  return {.name = name,
          .summary = summary,
          .guarantee = rounds_once,
          .inputs = {"x"},
          .dtypes = dtypes_but({ISOBIT_CLASS_BOOL, ISOBIT_CLASS_COMPLEX}),
          .outputs_of = is_maximum ? extreme_outputs : mean_outputs,
          .attributes = {integers_attribute("kernel", "1 value, or height and width"),
                         integers_attribute("stride", "the same; the kernel by default"),
                         integers_attribute("padding",
                                            "1 value, height and width, or top, left, bottom and "
                                            "right; 0 by default")},
          .sample_rank = 4,
          .sample_attributes = {{"kernel", 1}},
          .resolve = resolve_pool<is_maximum>};
}

}  // namespace

std::vector<Op> pool_ops() {
  return {pool<true>("max_pool2d", "the maximum of each window of x (NCHW), ignoring the padding"),
          pool<false>("avg_pool2d", "the mean of each window of x (NCHW), counting the padding")};
}

}  // namespace isobit::host
