#include "plugins/cpu/product_operands.hpp"

#include "plugins/cpu/patches.hpp"

namespace isobit::cpu {
namespace {

FloatTensor matrix_of(const Kernels& kernels, Dtype dtype, isobit_binding binding,
                      const Matrices& matrices, int64_t batch) {
  return FloatTensor(kernels, dtype, address_of(binding)).at(walk_offset(&matrices.batch, batch));
}

}  // namespace

ProductOperands::ProductOperands(const Kernels& kernels, const plugin::Product& problem,
                                 const isobit_arguments& arguments, int64_t batch)
    : problem_(problem),
      a_(matrix_of(kernels, problem.dtype, arguments.inputs[problem.a_input()], problem.a, batch)),
      b_(matrix_of(kernels, problem.dtype, arguments.inputs[problem.b_input()], problem.b, batch)),
      output_(matrix_of(kernels, problem.out_dtype, arguments.outputs[0], problem.output, batch)),
      bias_(has_bias()
                ? matrix_of(kernels, problem.bias_dtype,
                            arguments.inputs[plugin::Product::bias_input], problem.bias, batch)
                : output_) {}

Block ProductOperands::read_b(Range terms, Range columns, float* staging) const {
  if (!problem_.window) {
    return b_.read_block(problem_.b.rows, terms, problem_.b.columns, columns, staging);
  }
  for (int64_t row = 0; row < terms.count; ++row) {
    read_patch_row(terms.first + row, columns, staging + row * columns.count);
  }
  return {staging, columns.count, terms.count, columns.count};
}

void ProductOperands::read_patch_row(int64_t term, Range columns, float* target) const {
  std::fill_n(target, columns.count, 0.0F);
  for_each_patch_stretch(*problem_.window, term, columns,
                         [&](int64_t offset, const Walk& walk, int64_t count, int64_t at) {
                           b_.at(offset).read_into(walk, 0, count, target + at);
                         });
}

const float* ProductOperands::read_bias(int64_t row, Range columns, float* staging) const {
  return bias_.at(walk_offset(&problem_.bias.rows, row))
      .read(problem_.bias.columns, columns.first, columns.count, staging);
}

void ProductOperands::write(int64_t row, Range columns, float* values) const {
  if (problem_.relu) {
    for (float& value : std::span(values, static_cast<size_t>(columns.count))) {
      // The bits from -0 to minus infinity; a mask, because a branch would be a coin toss.
      const uint32_t bits = isobit_bits_of_f32(value);
      value =
          isobit_f32_of_bits(bits & (static_cast<uint32_t>(bits - 0x80000000U <= 0x7F800000U) - 1));
    }
  }
  output_.at(walk_offset(&problem_.output.rows, row))
      .write(problem_.output.columns, columns.first, columns.count, values);
}

void ProductOperands::write_bits(int64_t row, int64_t column, uint32_t bits) const {
  output_.write_bits(
      walk_offset(&problem_.output.rows, row) + walk_offset(&problem_.output.columns, column),
      problem_.relu ? static_cast<uint32_t>(isobit_relu(problem_.out_dtype, bits)) : bits);
}

}  // namespace isobit::cpu
