#include "tools/bench/inputs.hpp"

#include "conformance/cases/structures.hpp"

namespace isobit::bench {

using conformance::Fill;

std::span<const std::byte> Inputs::usual(const Benchmark& benchmark, size_t input, Dtype dtype) {
  if (input >= benchmark.inputs.size()) return {};
  if (benchmark.sparse == Sparse::ties) {
    if (tying_vector_.empty()) tying_vector_ = tying_vector(matrix_in_f64(false, false));
    return std::as_bytes(std::span(tying_vector_));
  }
  const int64_t count = element_count(benchmark.inputs[input]);
  const Dtype part = describe(dtype).part;
  const bool is_bell = conformance::find_format(part) || benchmark.peer_work == Work::matmul;
  const Fill fill = benchmark.positive ? Fill::positive : is_bell ? Fill::bell : Fill::bits;
  conformance::Array& array = made_[{dtype, fill, input}];
  if (array.size() < count) {
    conformance::Random random(input, "bench");
    array = {dtype,
             {count},
             make_input({part, {is_complex(dtype) ? 2 * count : count}, fill}, random).bytes};
  }
  return std::span(array.bytes).first(packed_bytes(contiguous_layout(dtype, Shape{count})));
}

const Matrix& Inputs::matrix_in_f64(bool skewed, bool lower_only) {
  Matrix& made = matrices_[{skewed, lower_only}];
  if (!made.offsets.empty()) return made;
  if (lower_only) return made = lower_triangle(matrix_in_f64(skewed, false));
  return made = skewed ? skewed_matrix() : poisson_matrix();
}

MatrixView Inputs::matrix(const Benchmark& benchmark, bool lower_only) {
  const bool skewed = benchmark.sparse == Sparse::skewed;
  const Matrix& made = matrix_in_f64(skewed, lower_only);
  if (benchmark.dtype == ISOBIT_F64)
    return {made.offsets, made.columns, std::as_bytes(std::span(made.values))};
  std::vector<float>& narrow = values_in_f32_[{skewed, lower_only}];
  if (narrow.empty()) narrow.assign(made.values.begin(), made.values.end());
  return {made.offsets, made.columns, std::as_bytes(std::span(narrow))};
}

conformance::Array structured_input(const Benchmark& benchmark, size_t input) {
  conformance::Random random(input, "bench");
  return make_structured(
      *benchmark.structure, input,
      {benchmark.dtype, benchmark.inputs[input], Fill::bell, input == 0 ? -1 : -2}, random);
}

}  // namespace isobit::bench
