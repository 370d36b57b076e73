#include "conformance/oracle/sums.hpp"

namespace isobit::conformance {
namespace {

// The rows of a, or the columns of b.
struct OperandLines {
  Layout batch;
  bool is_vector;
  int64_t count = 1;
  int64_t stride = 0;
  int64_t terms;
  int64_t term_stride = 1;

  OperandLines(const Array& array, bool terms_run_last)
      : batch(array.layout()), is_vector(batch.rank == 1), terms(array.shape.back()) {
    batch.rank -= is_vector ? 1 : 2;
    if (is_vector) return;
    const uint32_t term_axis = batch.rank + (terms_run_last ? 1 : 0);
    const uint32_t line_axis = batch.rank + (terms_run_last ? 0 : 1);
    count = batch.shape[line_axis];
    stride = batch.strides[line_axis];
    terms = batch.shape[term_axis];
    term_stride = batch.strides[term_axis];
  }

  [[nodiscard]] Shape batch_shape() const { return {batch.shape, batch.shape + batch.rank}; }
};

}  // namespace

Answer answer_matmul(const Call& call) {
  const OperandLines rows(call.inputs[0], !call.flag("transpose_a"));
  const OperandLines columns(call.inputs[1], call.flag("transpose_b"));
  const Shape batch = common_shape(rows.batch_shape(), columns.batch_shape());
  Shape shape = batch;
  if (!rows.is_vector) shape.push_back(rows.count);
  if (!columns.is_vector) shape.push_back(columns.count);

  const std::vector<Term> a = terms_of(call, 0);
  const std::vector<Term> b = terms_of(call, 1);
  const std::vector<int64_t> a_starts = broadcast_offsets(rows.batch, batch);
  const std::vector<int64_t> b_starts = broadcast_offsets(columns.batch, batch);
  const bool has_bias = call.inputs.size() == 3;
  const std::vector<Term> bias = has_bias ? terms_of(call, 2) : std::vector<Term>();
  const std::vector<int64_t> in_bias =
      has_bias ? broadcast_offsets(call.inputs[2].layout(), shape) : Shape();

  Sums sums(call, shape);
  size_t output = 0;
  for (size_t matrix = 0; matrix < a_starts.size(); ++matrix) {
    for (int64_t row = 0; row < rows.count; ++row) {
      for (int64_t column = 0; column < columns.count; ++column, ++output) {
        for (int64_t term = 0; term < rows.terms; ++term) {
          sums.add(a[a_starts[matrix] + row * rows.stride + term * rows.term_stride],
                   b[b_starts[matrix] + column * columns.stride + term * columns.term_stride]);
        }
        if (has_bias) sums.add(bias[in_bias[output]]);
        sums.finish();
      }
    }
  }
  return sums.take();
}

}  // namespace isobit::conformance
