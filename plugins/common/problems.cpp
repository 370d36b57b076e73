#include "plugins/common/problems.hpp"

#include <algorithm>

namespace isobit::plugin {
namespace {

void require_floats(const Request& request) {
  const auto require = [&](const Layout& layout) {
    const Dtype dtype = layout.dtype;
    if (dtype != ISOBIT_F32 && dtype != ISOBIT_F16 && dtype != ISOBIT_BF16) {
      request.refuse(dtype_name(dtype));
    }
  };
  std::ranges::for_each(request.inputs(), require);
  require(request.output());
}

template <bool is_mean>
Problem read_reduction(const Request& request) {
  request.refuse_attributes_but({"axis"});
  require_floats(request);
  const Layout& x = request.inputs()[0];
  const std::span<const int64_t> listed = request.integers("axis");
  Axes kept;
  Axes reduced;
  for (const uint32_t axis : memory_order(x)) {
    (std::ranges::find(listed, axis) == listed.end() ? kept : reduced).push_back(axis);
  }
  const int64_t term_count = count_along(x, reduced);
  return Reduction{.dtype = x.dtype,
                   .out_dtype = request.output().dtype,
                   .outputs = count_along(x, kept),
                   .term_count = term_count,
                   .divisor = is_mean ? static_cast<uint64_t>(term_count) : 1,
                   .starts = walk_along(x, kept),
                   .terms = walk_along(x, reduced),
                   .output = walk_along(request.output(), kept)};
}

Product start_product(const Request& request) {
  require_floats(request);
  const std::span<const Layout> inputs = request.inputs();
  return {.dtype = inputs[0].dtype,
          .out_dtype = request.output().dtype,
          .bias_dtype = inputs.size() == 3 ? inputs[2].dtype : ISOBIT_NO_DTYPE,
          .relu = request.flag("relu")};
}

Problem read_matmul(const Request& request) {
  request.refuse_attributes_but({"relu"});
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
  return problem;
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
  return problem;
}

}  // namespace

Problem read_problem(const Request& request) {
  static constexpr std::pair<std::string_view, Problem (*)(const Request&)> readers[] = {
      {"sum", read_reduction<false>},
      {"mean", read_reduction<true>},
      {"matmul", read_matmul},
      {"conv2d", read_conv2d}};
  for (const auto& [op, read] : readers) {
    if (op == request.op()) return read(request);
  }
  if (std::optional<Elementwise> passes = read_elementwise(request)) return std::move(*passes);
  request.refuse(std::string(request.op()));
}

std::optional<BlasLayout> blas_layout(const Matrices& matrices) {
  if (matrices.rows.rank != 1 || matrices.columns.rank != 1) return std::nullopt;
  for (const bool transposed : {false, true}) {
    const Walk& inner = transposed ? matrices.rows : matrices.columns;
    const Walk& outer = transposed ? matrices.columns : matrices.rows;
    const int64_t leading = outer.sizes[0] == 1 ? inner.sizes[0] : outer.strides[0];
    if (is_dense(inner) && leading >= inner.sizes[0]) return BlasLayout{transposed, leading};
  }
  return std::nullopt;
}

}  // namespace isobit::plugin
