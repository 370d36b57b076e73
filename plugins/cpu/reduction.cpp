// sum and mean. A pass in f64 estimates each output with a bound on its error, and the few that
// this leaves undecided are summed again exactly (docs/sums.md).
//
// A task takes some outputs and a segment of their terms. The vector lanes run along the terms, or
// across the outputs where those lie closer together in memory or the sums are short.
#include <array>
#include <cstdlib>
#include <mutex>

#include "plugins/cpu/access.hpp"

namespace isobit::cpu {
namespace {

constexpr int64_t most_task_outputs = 1024;
constexpr int64_t staged_terms = 4096;
// Bounds the workspace, whatever the chunk.
constexpr int64_t most_partials = int64_t{1} << 18;
// Outputs that lie side by side share their cache lines, so a strip of them is redone together.
constexpr int64_t strip_outputs = 16;
constexpr int64_t strip_terms = 512;

using StripSums = std::array<ExactSum, strip_outputs>;

struct Scratch {
  std::array<double, most_task_outputs> sums;
  std::array<double, most_task_outputs> errors;
  std::array<float, most_task_outputs> rounded;
  std::array<int32_t, most_task_outputs> undecided;
  std::array<bool, most_task_outputs> open;
  std::array<float, std::max(staged_terms, strip_outputs* strip_terms)> staging;

  Estimates estimates() { return {sums.data(), errors.data()}; }
  [[nodiscard]] isobit_estimate get(int64_t at) const { return {sums[at], errors[at]}; }
  void set(int64_t at, isobit_estimate estimate) {
    sums[at] = estimate.sum;
    errors[at] = estimate.error;
  }
  void clear(int64_t count) {
    std::fill_n(sums.begin(), round_up(count, widest_vector), 0);
    std::fill_n(errors.begin(), round_up(count, widest_vector), 0);
  }
};

bool runs_across_outputs(const plugin::Reduction& problem) {
  if (problem.outputs < 8) return false;
  if (problem.term_count < 32) return true;
  return problem.starts.sizes[0] >= 8 &&
         std::abs(problem.starts.strides[0]) < std::abs(problem.terms.strides[0]);
}

class ReductionKernel final : public plugin::Kernel {
 public:
  ReductionKernel(const Context& context, const plugin::Reduction& problem)
      : context_(context), problem_(problem), across_(runs_across_outputs(problem)) {
    const int64_t terms = std::max<int64_t>(problem.term_count, 1);
    const int64_t elements = context.task_elements(problem.outputs * terms);
    task_outputs_ = std::clamp<int64_t>(across_ ? elements : elements / terms, 1,
                                        std::min(problem.outputs, most_task_outputs));
    const int64_t wanted = std::clamp<int64_t>(divide_up(terms * task_outputs_, elements), 1,
                                               divide_up(most_partials, problem.outputs));
    segment_terms_ = round_up(divide_up(terms, wanted), 32);
    segments_ = divide_up(terms, segment_terms_);
    if (segments_ > 1) {
      partials_ = workspace_.add<isobit_estimate>(segments_ * problem.outputs);
      pending_ = workspace_.add<bool>(problem.outputs);
    }
  }

  [[nodiscard]] uint64_t workspace_bytes() const override { return workspace_.bytes(); }

  void launch(const isobit_arguments& arguments) const override {
    const FloatTensor x(context_.kernels, problem_.dtype, address_of(arguments.inputs[0]));
    const FloatTensor output(context_.kernels, problem_.out_dtype,
                             address_of(arguments.outputs[0]));
    if (segments_ > 1) return launch_in_segments(x, output, address_of(arguments.workspace));
    const Range terms{0, problem_.term_count};
    parallel_for(groups(), [&](int64_t group, Scratch& scratch) {
      const Range outputs = outputs_of(group);
      estimate(x, outputs, terms, scratch);
      if (finish(output, outputs, scratch, scratch.open.data())) return;
      for (int64_t index = 0; index * strip_size() < outputs.count; ++index) {
        const Range strip = piece_of(outputs.count, strip_size(), index);
        redo(x, output, {outputs.first + strip.first, strip.count},
             scratch.open.data() + strip.first, scratch);
      }
    });
  }

 private:
  template <class Task>
  void parallel_for(int64_t count, Task task) const {
    context_.parallel_for(count, sizeof(Scratch), [&](int64_t index, std::byte* scratch) {
      task(index, *array_at<Scratch>(scratch, 0));
    });
  }

  [[nodiscard]] int64_t groups() const { return divide_up(problem_.outputs, task_outputs_); }
  [[nodiscard]] Range outputs_of(int64_t group) const {
    return piece_of(problem_.outputs, task_outputs_, group);
  }

  [[nodiscard]] int64_t strip_size() const { return across_ ? strip_outputs : 1; }

  void launch_in_segments(const FloatTensor& x, const FloatTensor& output,
                          std::byte* workspace) const {
    auto* const partials = array_at<isobit_estimate>(workspace, partials_);
    auto* const pending = array_at<bool>(workspace, pending_);
    parallel_for(groups() * segments_, [&](int64_t task, Scratch& scratch) {
      const Range outputs = outputs_of(task / segments_);
      const int64_t segment = task % segments_;
      estimate(x, outputs, piece_of(problem_.term_count, segment_terms_, segment), scratch);
      for (int64_t at = 0; at < outputs.count; ++at) {
        partials[segment * problem_.outputs + outputs.first + at] = scratch.get(at);
      }
    });
    parallel_for(groups(), [&](int64_t group, Scratch& scratch) {
      const Range outputs = outputs_of(group);
      scratch.clear(outputs.count);
      for (int64_t segment = 0; segment < segments_; ++segment) {
        const isobit_estimate* row = partials + segment * problem_.outputs + outputs.first;
        for (int64_t at = 0; at < outputs.count; ++at) {
          const isobit_estimate before{scratch.sums[at], scratch.errors[at] + row[at].error};
          scratch.set(at, isobit_estimate_add_tightly(before, row[at].sum));
        }
      }
      finish(output, outputs, scratch, pending + outputs.first);
    });
    redo_on_all_threads(x, output, pending);
  }

  void redo_on_all_threads(const FloatTensor& x, const FloatTensor& output,
                           const bool* open) const {
    const int64_t strips = divide_up(problem_.outputs, strip_size());
    const auto strip_at = [&](int64_t index) {
      return piece_of(problem_.outputs, strip_size(), index);
    };
    const auto is_open = [&](Range strip) {
      return std::count(open + strip.first, open + strip.first + strip.count, true) > 0;
    };
    if (!is_open({0, problem_.outputs})) return;
    int64_t open_strips = 0;
    for (int64_t index = 0; index < strips; ++index)
      open_strips += is_open(strip_at(index)) ? 1 : 0;
    if (open_strips >= 2 * int64_t{context_.threads}) {
      return parallel_for(strips, [&](int64_t index, Scratch& scratch) {
        redo(x, output, strip_at(index), open + strip_at(index).first, scratch);
      });
    }
    for (int64_t index = 0; index < strips; ++index) {
      const Range strip = strip_at(index);
      if (!is_open(strip)) continue;
      StripSums totals;
      std::mutex mutex;
      parallel_for(segments_, [&](int64_t segment, Scratch& scratch) {
        const StripSums sums =
            sum_exactly(x, strip, open + strip.first,
                        piece_of(problem_.term_count, segment_terms_, segment), scratch);
        const std::lock_guard lock(mutex);
        for (int64_t at = 0; at < strip.count; ++at) totals[at].merge(sums[at]);
      });
      store(output, strip, open + strip.first, totals);
    }
  }

  // Calls use(values, count) on consecutive runs of one output's terms.
  template <class Use>
  void for_each_run(const FloatTensor& x, int64_t index, Range terms, Scratch& scratch,
                    Use use) const {
    const FloatTensor start = x.at(walk_offset(&problem_.starts, index));
    for (int64_t done = 0; done < terms.count; done += staged_terms) {
      const int64_t count = std::min(staged_terms, terms.count - done);
      use(start.read(problem_.terms, terms.first + done, count, scratch.staging.data()), count);
    }
  }

  void estimate(const FloatTensor& x, Range outputs, Range terms, Scratch& scratch) const {
    const SumKernels& kernels = *context_.kernels.sum;
    scratch.clear(outputs.count);
    if (across_) {
      const int64_t band = staged_terms / outputs.count;
      for (int64_t done = 0; done < terms.count; done += band) {
        const Range rows{terms.first + done, std::min(band, terms.count - done)};
        kernels.add_columns(
            x.read_block(problem_.terms, rows, problem_.starts, outputs, scratch.staging.data()),
            scratch.estimates());
      }
      return;
    }
    for (int64_t at = 0; at < outputs.count; ++at) {
      for_each_run(x, outputs.first + at, terms, scratch, [&](const float* values, int64_t count) {
        scratch.set(at, isobit_estimate_merge(scratch.get(at), kernels.estimate(values, count)));
      });
    }
  }

  // Writes the outputs that their estimates decide, and marks the others. Returns whether all are.
  bool finish(const FloatTensor& output, Range outputs, Scratch& scratch, bool* open) const {
    const int64_t undecided = context_.kernels.sum->decide(
        scratch.estimates(), outputs.count, problem_.out_dtype, problem_.divisor,
        scratch.rounded.data(), scratch.undecided.data());
    output.write(problem_.output, outputs.first, outputs.count, scratch.rounded.data());
    std::fill_n(open, outputs.count, false);
    for (const int32_t at : std::span(scratch.undecided).first(static_cast<size_t>(undecided))) {
      // This test also knows a mean that lies exactly on a tie.
      uint32_t bits = 0;
      open[at] = !isobit_decide(problem_.out_dtype, scratch.get(at), problem_.divisor, &bits);
      output.write_bits(walk_offset(&problem_.output, outputs.first + at), bits);
    }
    return undecided == 0;
  }

  void redo(const FloatTensor& x, const FloatTensor& output, Range strip, const bool* open,
            Scratch& scratch) const {
    if (std::count(open, open + strip.count, true) == 0) return;
    StripSums sums = sum_exactly(x, strip, open, {0, problem_.term_count}, scratch);
    store(output, strip, open, sums);
  }

  StripSums sum_exactly(const FloatTensor& x, Range strip, const bool* open, Range terms,
                        Scratch& scratch) const {
    const SumKernels& kernels = *context_.kernels.sum;
    StripSums sums;
    if (std::count(open, open + strip.count, true) == 1) {
      const int64_t at = std::find(open, open + strip.count, true) - open;
      for_each_run(x, strip.first + at, terms, scratch, [&](const float* values, int64_t count) {
        kernels.add_exactly(values, nullptr, count, sums[at]);
      });
      return sums;
    }
    for (int64_t done = 0; done < terms.count; done += strip_terms) {
      const Block lines = x.read_block(
          problem_.starts, strip, problem_.terms,
          {terms.first + done, std::min(strip_terms, terms.count - done)}, scratch.staging.data());
      for (int64_t at = 0; at < strip.count; ++at) {
        if (open[at])
          kernels.add_exactly(lines.data + at * lines.row_stride, nullptr, lines.columns, sums[at]);
      }
    }
    return sums;
  }

  void store(const FloatTensor& output, Range strip, const bool* open, StripSums& sums) const {
    for (int64_t at = 0; at < strip.count; ++at) {
      if (!open[at]) continue;
      output.write_bits(walk_offset(&problem_.output, strip.first + at),
                        sums[at].round(problem_.out_dtype, problem_.divisor));
    }
  }

  Context context_;
  plugin::Reduction problem_;
  bool across_;
  int64_t task_outputs_ = 0;
  int64_t segment_terms_ = 0;
  int64_t segments_ = 0;
  plugin::Arena workspace_;
  int64_t partials_ = 0;
  int64_t pending_ = 0;
};

}  // namespace

KernelPointer prepare_exact(const Context& context, const plugin::Reduction& problem) {
  return std::make_unique<ReductionKernel>(context, problem);
}

}  // namespace isobit::cpu
