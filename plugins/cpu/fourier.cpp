// A task takes whole rows through all the sweeps, while they are in its cache. Rows that are too
// few or too long for that go one by one, with each sweep spread over the threads.
#include "plugins/cpu/fourier.hpp"

#include "plugins/cpu/fourier_sweeps.hpp"

namespace isobit::cpu {
namespace {

// A thread keeps its scratch memory for good.
constexpr int64_t most_scratch_bytes = int64_t{4} << 20;

template <class T>
class FourierKernel final : public plugin::Kernel {
 public:
  FourierKernel(const Context& context, const plugin::Fourier& problem,
                const FourierKernelsOf<T>& kernels, plugin::FourierCache& cache)
      : context_(context),
        sweeps_(problem, kernels, cache.get<FourierTiles<T>>(problem.shape, kernels.lanes)),
        rows_(problem.rows),
        length_(problem.shape.padded) {
    const bool too_few = rows_ < context.threads && length_ > context.task_elements(length_);
    splits_rows_ = too_few || sweeps_.row_bytes() > most_scratch_bytes;
  }

  [[nodiscard]] uint64_t workspace_bytes() const override {
    return splits_rows_ ? sweeps_.row_bytes() : 0;
  }

  void launch(const isobit_arguments& arguments) const override {
    if (!splits_rows_) return run_whole_rows(arguments);
    for (int64_t index = 0; index < rows_; ++index)
      run_split_row(sweeps_.row(arguments, index, address_of(arguments.workspace)));
  }

 private:
  using Row = typename FourierSweeps<T>::Row;

  void run_whole_rows(const isobit_arguments& arguments) const {
    const int64_t block_rows = sweeps_.block_rows();
    const int64_t task_rows =
        round_up(divide_up(context_.task_elements(rows_ * length_), length_), block_rows);
    const int64_t tile_bytes = sweeps_.tile_bytes();
    const int64_t row_bytes = sweeps_.row_bytes();
    const auto run = [&](int64_t task, std::byte* scratch) {
      const Range own = piece_of(rows_, task_rows, task);
      std::array<Row, most_fourier_lanes> block;
      for (int64_t done = 0; done < own.count; done += block_rows) {
        const int64_t count = std::min(block_rows, own.count - done);
        for (int64_t at = 0; at < count; ++at) {
          block[at] =
              sweeps_.row(arguments, own.first + done + at, scratch + tile_bytes + at * row_bytes);
        }
        for (const auto& sweep : sweeps_.all())
          sweep.run(std::span(block).first(count), {0, sweep.units}, array_at<T>(scratch, 0));
      }
    };
    context_.parallel_for(divide_up(rows_, task_rows), tile_bytes + block_rows * row_bytes, run);
  }

  void run_split_row(const Row& row) const {
    const int64_t tasks = divide_up(length_, context_.task_elements(length_));
    for (const auto& sweep : sweeps_.all()) {
      const int64_t units = divide_up(sweep.units, tasks);
      context_.parallel_for(
          divide_up(sweep.units, units), sweeps_.tile_bytes(), [&](int64_t task, std::byte* tile) {
            sweep.run({&row, 1}, piece_of(sweep.units, units, task), array_at<T>(tile, 0));
          });
    }
  }

  Context context_;
  FourierSweeps<T> sweeps_;
  int64_t rows_;
  int64_t length_;
  bool splits_rows_;
};

}  // namespace

KernelPointer prepare_fourier(const Context& context, const plugin::Fourier& problem,
                              plugin::FourierCache& cache) {
  const FourierKernels& kernels = *context.kernels.fourier;
  if (problem.shape.real == ISOBIT_F32)
    return std::make_unique<FourierKernel<float>>(context, problem, kernels.singles, cache);
  return std::make_unique<FourierKernel<double>>(context, problem, kernels.doubles, cache);
}

}  // namespace isobit::cpu
