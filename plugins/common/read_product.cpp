// matmul and conv2d.
#include "plugins/common/readers.hpp"
#include "plugins/common/sequence_builder.hpp"

namespace isobit::plugin {
namespace {

Product start_product(const Request& request) {
  const std::span<const Layout> inputs = request.inputs();
  return {.dtype = inputs[0].dtype,
          .out_dtype = request.output().dtype,
          .bias_dtype = inputs.size() == 3 ? inputs[2].dtype : ISOBIT_NO_DTYPE,
          .relu = request.flag("relu")};
}

// The tuned kernels take the short floats, and so whatever bf16 holds.
Problem choose_kind(const Request& request, const Product& product) {
  if (is_short_float(product.out_dtype)) {
    if (is_short_float(product.dtype)) return product;
    if (product.dtype != ISOBIT_F64) return on_inputs_as(request, ISOBIT_BF16);
  }
  const std::span<const int64_t> shift = request.integers("shift");
  return Fold{{.rule = product.dtype == ISOBIT_I8 ? FOLD_WRAPPED_SUM : FOLD_SUM,
               .dtype = product.dtype,
               .out_dtype = product.out_dtype,
               .divisor = 1,
               .multiplies = 1,
               .relu = product.relu ? 1 : 0,
               .shift = shift.empty() ? 0 : shift[0],
               .saturate = request.flag("saturate") ? 1 : 0},
              product};
}

}  // namespace

Problem read_matmul(const Request& request) {
  request.refuse_attributes_but({"relu", "shift", "saturate"});
  const std::span<const Layout> inputs = request.inputs();
  const uint32_t column_axis = request.output().rank - 1;
  const uint32_t row_axis = column_axis - 1;
  Axes batch_axes = last_first(row_axis);
  Axes row_axes{row_axis};
  // Matrices that all meet one b are one tall matrix.
  while (!batch_axes.empty() && inputs[1].strides[batch_axes.front()] == 0) {
    row_axes.push_back(batch_axes.front());
    batch_axes.erase(batch_axes.begin());
  }
  const auto matrices = [&](const Layout& layout, const Axes& rows) {
    return Matrices{walk_along(layout, batch_axes), walk_along(layout, rows),
                    walk_along(layout, {column_axis})};
  };
  Product problem = start_product(request);
  problem.batches = count_along(request.output(), batch_axes);
  problem.rows = count_along(request.output(), row_axes);
  problem.columns = request.output().shape[column_axis];
  problem.terms = inputs[0].shape[column_axis];
  problem.a = matrices(inputs[0], row_axes);
  problem.b = matrices(inputs[1], {row_axis});
  problem.output = matrices(request.output(), row_axes);
  if (inputs.size() == 3) problem.bias = matrices(inputs[2], row_axes);
  return choose_kind(request, problem);
}

Problem read_conv2d(const Request& request) {
  request.refuse_attributes_but({"stride", "padding", "dilation", "groups"});
  const Layout& x = request.inputs()[0];
  const Layout& w = request.inputs()[1];
  const Layout& output = request.output();
  const int64_t groups = request.integers("groups")[0];
  const int64_t images = x.shape[0];
  const int64_t filters = w.shape[0] / groups;
  const auto like_output = [&](const Layout& layout) {
    return Matrices{make_walk({{groups, filters * layout.strides[1]}, {images, layout.strides[0]}}),
                    make_walk({{filters, layout.strides[1]}}), walk_along(layout, {3, 2})};
  };
  const auto window_axis = [&](uint32_t axis) {
    return WindowAxis{.image_size = x.shape[2 + axis],
                      .image_stride = x.strides[2 + axis],
                      .taps = w.shape[2 + axis],
                      .outputs = output.shape[2 + axis],
                      .stride = request.integers("stride")[axis],
                      .padding = request.integers("padding")[axis],
                      .dilation = request.integers("dilation")[axis]};
  };
  Product problem = start_product(request);
  problem.batches = images * groups;
  problem.rows = filters;
  problem.columns = count_along(output, {2, 3});
  problem.terms = count_along(w, {1, 2, 3});
  problem.a = {make_walk({{groups, filters * w.strides[0]}, {images, 0}}),
               make_walk({{filters, w.strides[0]}}), walk_along(w, {3, 2, 1})};
  problem.b.batch = make_walk({{groups, w.shape[1] * x.strides[1]}, {images, x.strides[0]}});
  problem.output = like_output(output);
  if (request.inputs().size() == 3) problem.bias = like_output(request.inputs()[2]);
  problem.window = {window_axis(0), window_axis(1), x.strides[1]};
  return choose_kind(request, problem);
}

}  // namespace isobit::plugin
