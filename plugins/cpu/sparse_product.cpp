// spmv, in tasks of about equal entries. A row that outgrows a task is cut into segments.
#include "plugins/cpu/simd/sparse.hpp"
#include "plugins/cpu/sparse.hpp"

namespace isobit::cpu {
namespace {

using plugin::Sparse;

class SparseProductKernel final : public plugin::Kernel {
 public:
  SparseProductKernel(const Context& context, const Sparse& problem)
      : context_(context), dtype_(problem.dtype), index_dtype_(problem.index_dtype) {
    const plugin::Pattern& pattern = problem.pattern;
    const int64_t size = context.task_elements(pattern.entries() + pattern.rows());
    int64_t first = 0;
    for (int64_t row = 0; row < pattern.rows(); ++row) {
      const int64_t end = pattern.offsets[row + 1];
      if (pattern.length(row) > size) {
        if (first < row) row_runs_.push_back({first, row});
        for (int64_t at = pattern.offsets[row]; at < end; at += size) {
          segments_.push_back({at, std::min(at + size, end)});
        }
        long_rows_.push_back({row, std::ssize(segments_)});
        first = row + 1;
      } else if (end - pattern.offsets[first] + row - first >= size || row + 1 == pattern.rows()) {
        row_runs_.push_back({first, row + 1});
        first = row + 1;
      }
    }
  }

  [[nodiscard]] uint64_t workspace_bytes() const override {
    return segments_.size() * sizeof(isobit_pair_sum);
  }

  void launch(const isobit_arguments& arguments) const override {
    const SparseKernels& kernels = *context_.kernels.sparse;
    const SparseProduct product{dtype_,
                                index_dtype_,
                                address_of(arguments.inputs[Sparse::offsets_input]),
                                address_of(arguments.inputs[Sparse::columns_input]),
                                address_of(arguments.inputs[Sparse::values_input]),
                                address_of(arguments.inputs[Sparse::vector_input]),
                                address_of(arguments.outputs[0])};
    auto* const sums = array_at<isobit_pair_sum>(address_of(arguments.workspace), 0);
    const int64_t segments = std::ssize(segments_);
    context_.parallel_for(segments + std::ssize(row_runs_), 0, [&](int64_t task, std::byte*) {
      if (task < segments) {
        sums[task] = kernels.sum_entries(product, segments_[task].first, segments_[task].end);
      } else {
        const Range rows = row_runs_[task - segments];
        kernels.multiply_rows(product, rows.first, rows.end);
      }
    });
    context_.parallel_for(std::ssize(long_rows_), 0, [&](int64_t task, std::byte*) {
      isobit_pair_sum sum = isobit_pair_zero();
      for (int64_t segment = task == 0 ? 0 : long_rows_[task - 1].end_segment;
           segment < long_rows_[task].end_segment; ++segment) {
        sum = isobit_pair_merge(sum, sums[segment]);
      }
      kernels.finish_row(product, long_rows_[task].row, sum);
    });
  }

 private:
  struct Range {
    int64_t first;
    int64_t end;
  };
  struct LongRow {
    int64_t row;
    int64_t end_segment;
  };

  Context context_;
  Dtype dtype_;
  Dtype index_dtype_;
  std::vector<Range> row_runs_;
  std::vector<Range> segments_;  // Of entries.
  std::vector<LongRow> long_rows_;
};

}  // namespace

KernelPointer prepare_sparse_product(const Context& context, const Sparse& problem) {
  return std::make_unique<SparseProductKernel>(context, problem);
}

}  // namespace isobit::cpu
