#include "plugins/cpu/product_operands.hpp"

#include "plugins/cpu/patches.hpp"

namespace isobit::cpu {
namespace {

template <class Real>
RealTensor<Real> matrix_of(const Kernels& kernels, Dtype dtype, isobit_binding binding,
                           const Matrices& matrices, int64_t batch) {
  return RealTensor<Real>(kernels, dtype, address_of(binding))
      .at(walk_offset(&matrices.batch, batch));
}

}  // namespace

template <class Real>
OperandsOf<Real>::OperandsOf(const Kernels& kernels, const plugin::Product& problem,
                             const isobit_arguments& arguments, int64_t batch,
                             const KeptColumns* kept_b)
    : problem_(problem),
      a_(matrix_of<Real>(kernels, problem.dtype, arguments.inputs[problem.a_input()], problem.a,
                         batch)),
      b_(matrix_of<Real>(kernels, problem.dtype, arguments.inputs[problem.b_input()], problem.b,
                         batch)),
      output_(
          matrix_of<Real>(kernels, problem.out_dtype, arguments.outputs[0], problem.output, batch)),
      bias_(has_bias() ? matrix_of<Real>(kernels, problem.bias_dtype,
                                         arguments.inputs[plugin::Product::bias_input],
                                         problem.bias, batch)
                       : output_),
      kept_b_(kept_b) {}

template <class Real>
BlockOf<Real> OperandsOf<Real>::read_b(Range terms, Range columns, Real* staging) const {
  if (!problem_.window) {
    return b_.read_block(problem_.b.rows, terms, problem_.b.columns, columns, staging);
  }
  for (int64_t row = 0; row < terms.count; ++row) {
    read_patch_row(terms.first + row, columns, staging + row * columns.count);
  }
  return {staging, columns.count, terms.count, columns.count};
}

template <class Real>
void OperandsOf<Real>::read_patch_row(int64_t term, Range columns, Real* target) const {
  const Window& window = *problem_.window;
  if (keeps_image_layout(window)) {
    const auto [first, count, offset] = shifted_image(window, term, columns);
    std::fill_n(target, first, Real{0});
    b_.at(offset).read_into({1, {count}, {1}}, 0, count, target + first);
    std::fill_n(target + first + count, columns.count - first - count, Real{0});
    return for_each_side_padding(window, term, columns, [&](int64_t at) { target[at] = 0; });
  }
  std::fill_n(target, columns.count, Real{0});
  for_each_patch_stretch(window, term, columns,
                         [&](int64_t offset, const Walk& walk, int64_t count, int64_t at) {
                           b_.at(offset).read_into(walk, 0, count, target + at);
                         });
}

template <class Real>
const Real* OperandsOf<Real>::read_column(Range terms, int64_t column, Real* staging) const {
  if (!problem_.window) {
    return b_.at(walk_offset(&problem_.b.columns, column))
        .read(problem_.b.rows, terms.first, terms.count, staging);
  }
  std::fill_n(staging, terms.count, Real{0});
  const Real* const direct = b_.direct();
  for_each_patch_element(*problem_.window, terms, column, [&](int64_t offset, int64_t at) {
    if (direct != nullptr) {
      staging[at] = direct[offset];
    } else {
      b_.at(offset).read_into(problem_.b.batch, 0, 1, staging + at);
    }
  });
  return staging;
}

template <class Real>
const Real* OperandsOf<Real>::read_bias(int64_t row, Range columns, Real* staging) const {
  return bias_.at(walk_offset(&problem_.bias.rows, row))
      .read(problem_.bias.columns, columns.first, columns.count, staging);
}

template <class Real>
void OperandsOf<Real>::write(int64_t row, Range columns, Real* values) const {
  if (problem_.relu) {
#pragma omp simd
    for (int64_t at = 0; at < columns.count; ++at) values[at] = values[at] <= 0 ? 0 : values[at];
  }
  output_.at(walk_offset(&problem_.output.rows, row))
      .write(problem_.output.columns, columns.first, columns.count, values);
}

template class OperandsOf<float>;
template class OperandsOf<double>;

}  // namespace isobit::cpu
