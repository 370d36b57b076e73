#include <utility>

#include "host/errors.hpp"
#include "host/ops/op.hpp"

namespace isobit::host {
namespace {

// A vector gains the axis `missing_axis`, and cannot be transposed.
Layout as_matrices(Layout layout, bool transposed, uint32_t missing_axis) {
  if (layout.rank == 1) return insert_axes(layout, 1U << missing_axis);
  if (transposed) {
    std::swap(layout.shape[layout.rank - 2], layout.shape[layout.rank - 1]);
    std::swap(layout.strides[layout.rank - 2], layout.strides[layout.rank - 1]);
  }
  return layout;
}

Shape matrices_shape(Shape batch, int64_t rows, int64_t columns) {
  batch.push_back(rows);
  batch.push_back(columns);
  return batch;
}

Layout broadcast_bias(const Question& question, const Layout& output) {
  const Layout& bias = question.inputs[2];
  check_bias_dtype(question);
  const std::optional<Shape> common = broadcast_shapes(shape_of(bias), shape_of(output));
  if (!common || !std::ranges::equal(*common, shape_of(output))) {
    invalid("bias is {}, which does not broadcast to the output, {}", text_of(bias),
            text_of(output));
  }
  return broadcast_to(bias, shape_of(output));
}

void add_narrowing(const Question& question, Attributes& attributes) {
  for (const int64_t shift : question.integers("shift").value_or(std::span<const int64_t>())) {
    if (shift < 0 || shift > 31)
      invalid("shift is {}, but the sum has 32 bits; it must be from 0 to 31", shift);
  }
  const int64_t shift = expanded(question, "shift", 1, 0).front();
  if (shift != 0) attributes.emplace_back("shift", shift);
  if (question.flag("saturate")) attributes.emplace_back("saturate", true);
  if (question.inputs[0].dtype != ISOBIT_I8 && (shift != 0 || question.flag("saturate"))) {
    invalid("{} is for i8, but the inputs are {}", shift != 0 ? "shift" : "saturate",
            dtype_name(question.inputs[0].dtype));
  }
}

Resolution resolve_matmul(const Question& question) {
  const Layout& given_a = question.inputs[0];
  const Layout& given_b = question.inputs[1];
  const auto describe_inputs = [&] {
    return fmt::format("a is {}{} but b is {}{}", text_of(given_a),
                       question.flag("transpose_a") ? " (to be transposed)" : "", text_of(given_b),
                       question.flag("transpose_b") ? " (to be transposed)" : "");
  };
  if (given_a.rank == 0 || given_b.rank == 0) {
    invalid("{}; each needs an axis, so use mul for a scalar", describe_inputs());
  }
  const Layout a = as_matrices(given_a, question.flag("transpose_a"), 0);
  const Layout b = as_matrices(given_b, question.flag("transpose_b"), 1);
  const int64_t rows = a.shape[a.rank - 2];
  const int64_t terms = a.shape[a.rank - 1];
  const int64_t columns = b.shape[b.rank - 1];
  if (b.shape[b.rank - 2] != terms) {
    const char* lines = question.flag("transpose_b") ? "columns" : "rows";
    invalid("{}; b needs {} {}", describe_inputs(), terms, given_b.rank == 1 ? "elements" : lines);
  }
  const std::optional<Shape> batch =
      broadcast_shapes(shape_of(a).first(a.rank - 2), shape_of(b).first(b.rank - 2));
  if (!batch) invalid("{}; their batch sizes must be equal or 1", describe_inputs());
  check_terms({&terms, 1});

  Shape shape = *batch;
  if (given_a.rank > 1) shape.push_back(rows);
  if (given_b.rank > 1) shape.push_back(columns);
  Resolution resolution{
      .inputs = {broadcast_to(a, matrices_shape(*batch, rows, terms)),
                 broadcast_to(b, matrices_shape(*batch, terms, columns))},
      .output = contiguous_layout(question.out_dtype, shape),
      .hidden_axes = ((given_a.rank == 1 ? 1U : 0U) | (given_b.rank == 1 ? 2U : 0U))
                     << batch->size()};
  if (question.inputs.size() == 3) {
    resolution.inputs.push_back(
        insert_axes(broadcast_bias(question, resolution.output), resolution.hidden_axes));
  }
  if (question.flag("relu")) resolution.attributes.emplace_back("relu", true);
  add_narrowing(question, resolution.attributes);
  return resolution;
}

}  // namespace

std::vector<Op> matmul_ops() {
  return {{.name = "matmul",
           .summary = "the matrix product a @ b + bias, with NumPy's rules for vectors and batches",
           .guarantee = rounds_once,
           .inputs = {"a", "b", "bias"},
           .optional_inputs = 1,
           .dtypes = product_dtypes(),
           .outputs_of = product_outputs,
           .attributes = {flag_attribute("transpose_a", "swap the last two axes of a"),
                          flag_attribute("transpose_b", "swap the last two axes of b"),
                          flag_attribute("relu", "turn negative results into +0"),
                          integers_attribute(
                              "shift", "for i8: divide by 2 to this power, with ties to even"),
                          flag_attribute("saturate",
                                         "for i8: clamp to the output's range, and do not wrap")},
           .sample_rank = 2,
           .resolve = resolve_matmul}};
}

}  // namespace isobit::host
