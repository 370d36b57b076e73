// Copying some of a matrix's entries into another. Each task's count, and their scan, belong to the
// pattern, so a launch only scatters.
#include "plugins/cpu/sparse.hpp"

namespace isobit::cpu {
namespace {

using plugin::Sparse;

struct Task {
  size_t matrix;
  int64_t first_row;
  int64_t end_row;
  int64_t first_kept;
};

template <class Word, class Index>
void scatter(const plugin::Extract& extract, const Task& task, const isobit_arguments& arguments) {
  constexpr Dtype dtype = sizeof(Word) == 8 ? ISOBIT_F64 : ISOBIT_F32;
  const isobit_binding* const outputs = arguments.outputs + 3 * task.matrix;
  const Index* const offsets =
      array_at<Index>(address_of(arguments.inputs[Sparse::offsets_input]), 0);
  const Index* const columns =
      array_at<Index>(address_of(arguments.inputs[Sparse::columns_input]), 0);
  const Word* const values = array_at<Word>(address_of(arguments.inputs[Sparse::values_input]), 0);
  auto* const new_offsets = array_at<Index>(address_of(outputs[0]), 0);
  auto* const new_columns = array_at<Index>(address_of(outputs[1]), 0);
  auto* const new_values = array_at<Word>(address_of(outputs[2]), 0);

  const Portion portion = extract.portion;
  int64_t kept = task.first_kept;
  const auto keep = [&](int64_t begin, int64_t end) {
    for (int64_t at = begin; at < end; ++at, ++kept) {
      new_columns[kept] = columns[at];
      new_values[kept] = portion.starts_factor != 0
                             ? static_cast<Word>(sum_of_one(dtype, values[at]))
                             : values[at];
    }
  };
  if (task.first_row == 0) new_offsets[0] = 0;
  if (extract.is_whole) {
    std::copy(offsets + task.first_row + 1, offsets + task.end_row + 1,
              new_offsets + task.first_row + 1);
    keep(offsets[task.first_row], offsets[task.end_row]);
    return;
  }
  for (int64_t row = task.first_row; row < task.end_row; ++row) {
    const int64_t end = offsets[row + 1];
    int64_t middle = offsets[row];
    while (middle < end && columns[middle] < row) ++middle;
    const KeptRun run =
        kept_run(portion, offsets[row], middle, middle < end && columns[middle] == row, end);
    if (run.gap >= 0) {
      keep(run.begin, run.gap);
      new_columns[kept] = static_cast<Index>(row);
      new_values[kept++] = 0;
    }
    keep(std::max(run.begin, run.gap), run.end);
    new_offsets[row + 1] = static_cast<Index>(kept);
  }
}

class ExtractKernel final : public plugin::Kernel {
 public:
  ExtractKernel(const Context& context, const Sparse& problem)
      : context_(context), extracts_(problem.extracts) {
    const bool is_short = problem.index_dtype == ISOBIT_I32;
    scatter_ = problem.dtype == ISOBIT_F64
                   ? (is_short ? scatter<uint64_t, int32_t> : scatter<uint64_t, int64_t>)
                   : (is_short ? scatter<uint32_t, int32_t> : scatter<uint32_t, int64_t>);
    const plugin::Pattern& pattern = problem.pattern;
    const int64_t size = context.task_elements(pattern.entries() + pattern.rows());
    for (size_t matrix = 0; matrix < extracts_.size(); ++matrix) {
      int64_t kept = 0;
      tasks_.push_back({matrix, 0, 0, 0});
      for (int64_t row = 0; row < pattern.rows(); ++row) {
        const int64_t first = tasks_.back().first_row;
        if (pattern.offsets[row] - pattern.offsets[first] + row - first >= size) {
          tasks_.push_back({matrix, row, row, kept});
        }
        ++tasks_.back().end_row;
        kept += kept_count(pattern.kept(extracts_[matrix].portion, row));
      }
    }
  }

  void launch(const isobit_arguments& arguments) const override {
    context_.parallel_for(std::ssize(tasks_), 0, [&](int64_t index, std::byte*) {
      scatter_(extracts_[tasks_[index].matrix], tasks_[index], arguments);
    });
  }

 private:
  Context context_;
  std::vector<plugin::Extract> extracts_;
  std::vector<Task> tasks_;
  void (*scatter_)(const plugin::Extract&, const Task&, const isobit_arguments&);
};

}  // namespace

KernelPointer prepare_extracts(const Context& context, const Sparse& problem) {
  return std::make_unique<ExtractKernel>(context, problem);
}

}  // namespace isobit::cpu
