// The values that the benchmarks run on.
#pragma once

#include <map>
#include <tuple>

#include "conformance/cases/fill.hpp"
#include "tools/bench/benchmarks.hpp"
#include "tools/bench/matrices.hpp"

namespace isobit::bench {

// Of a sparse matrix, with its values in some dtype.
struct MatrixView {
  std::span<const int32_t> offsets;
  std::span<const int32_t> columns;
  std::span<const std::byte> values;
};

class Inputs {
 public:
  // The usual values of that input, bell-shaped for most, in any dtype. They are made once, and
  // last until more of them are asked for. An absent input has none.
  std::span<const std::byte> usual(const Benchmark& benchmark, size_t input, Dtype dtype);
  // The benchmark's sparse matrix, or its lower triangle, in f64 or f32. It is made once.
  MatrixView matrix(const Benchmark& benchmark, bool lower_only = false);

 private:
  const Matrix& matrix_in_f64(bool skewed, bool lower_only);

  // Both by the arguments of matrix_in_f64.
  std::map<std::pair<bool, bool>, Matrix> matrices_;
  std::map<std::pair<bool, bool>, std::vector<float>> values_in_f32_;
  std::vector<double> tying_vector_;
  std::map<std::tuple<Dtype, conformance::Fill, size_t>, conformance::Array> made_;
};

// For a benchmark with a structure.
conformance::Array structured_input(const Benchmark& benchmark, size_t input);

}  // namespace isobit::bench
