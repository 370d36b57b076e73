#include "plugins/common/problems.hpp"

#include <algorithm>

#include "plugins/common/readers.hpp"
#include "plugins/common/sequence_builder.hpp"

namespace isobit::plugin {
namespace {

// Only the elementwise passes take the nibbles of f4e2m1, so other stages get bytes.
template <Problem (*read)(const Request&)>
Problem without_nibbles(const Request& request) {
  if (std::ranges::count(request.inputs(), ISOBIT_F4E2M1, &Layout::dtype) > 0) {
    return on_inputs_as(request, ISOBIT_F8E4M3);
  }
  Problem problem = read(request);
  if (request.output().dtype != ISOBIT_F4E2M1 || std::holds_alternative<Sequence>(problem)) {
    return problem;
  }
  return with_packed_output(request, std::move(problem));
}

}  // namespace

Problem read_problem(const Request& request) {
  static constexpr std::pair<std::string_view, Problem (*)(const Request&)> readers[] = {
      {"sum", without_nibbles<read_reduction>},
      {"mean", without_nibbles<read_reduction>},
      {"amax", without_nibbles<read_reduction>},
      {"amin", without_nibbles<read_reduction>},
      {"argmax", without_nibbles<read_reduction>},
      {"cumsum", without_nibbles<read_cumsum>},
      {"max_pool2d", without_nibbles<read_pool>},
      {"avg_pool2d", without_nibbles<read_pool>},
      {"matmul", without_nibbles<read_matmul>},
      {"conv2d", without_nibbles<read_conv2d>},
      {"softmax", read_softmax},
      {"layer_norm", read_layer_norm},
      {"batch_norm", read_batch_norm}};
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
