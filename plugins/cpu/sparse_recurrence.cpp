// trsv, ilu0 and ic0.
#include <atomic>
#include <cstring>

#include "plugins/cpu/simd/sparse.hpp"
#include "plugins/cpu/sparse.hpp"
#include "plugins/cpu/sparse_schedule.hpp"

namespace isobit::cpu {
namespace {

using plugin::Sparse;

class RecurrenceKernel final : public plugin::Kernel {
 public:
  RecurrenceKernel(const Context& context, const Sparse& problem)
      : context_(context), recurrence_(plugin::analyse(problem)) {
    if (recurrence_.is_factor()) extract_ = prepare_extracts(context, problem);
    const int64_t sides = recurrence_.recipe().right_sides;
    // Where each thread can have whole cache lines of every row, none has to wait for another.
    constexpr int64_t line_of_sides = 16;
    const bool shares_sides = sides >= line_of_sides * context.threads;
    sides_per_task_ =
        shares_sides ? round_up(divide_up(sides, context.threads), line_of_sides) : sides;
    const int64_t task_terms = divide_up(context.chunk > 0 ? context.chunk : 1024, sides);
    schedule_ = context.threads == 1 || shares_sides ? schedule_in_order(recurrence_)
                                                     : schedule_levels(recurrence_, task_terms);
    recurrence_.rows = decltype(recurrence_.rows)();
  }

  void launch(const isobit_arguments& arguments) const override {
    if (extract_) extract_->launch(arguments);
    std::byte* const found = address_of(arguments.outputs[extract_ ? 2 : 0]);
    const Unknowns unknowns{recurrence_.recipe(),
                            recurrence_.equations.data(),
                            recurrence_.searched.data(),
                            recurrence_.keys.data(),
                            recurrence_.places.data(),
                            extract_ ? found : address_of(arguments.inputs[Sparse::values_input]),
                            extract_ ? found : address_of(arguments.inputs[Sparse::vector_input]),
                            found};
    std::atomic<uint32_t> failed = plugin::Pivots::no_failure;
    const int64_t side_tasks = divide_up(unknowns.recipe.right_sides, sides_per_task_);
    for (size_t stage = 0; stage + 1 < schedule_.first_tasks.size(); ++stage) {
      const size_t first = schedule_.first_tasks[stage];
      const auto tasks = static_cast<int64_t>(schedule_.first_tasks[stage + 1] - first);
      context_.parallel_for(tasks * side_tasks, 0, [&](int64_t index, std::byte*) {
        const uint32_t own =
            solve(unknowns, first + index % tasks, index / tasks * sides_per_task_);
        for (uint32_t lowest = failed;
             own < lowest && !failed.compare_exchange_weak(lowest, own);) {
        }
      });
    }
    recurrence_.pivots.raise(failed, unknowns.values);
  }

 private:
  [[nodiscard]] uint32_t solve(const Unknowns& unknowns, size_t task, int64_t first_side) const {
    const size_t first = schedule_.first_runs[task];
    return context_.kernels.sparse->solve(
        unknowns, std::span(schedule_.runs).subspan(first, schedule_.first_runs[task + 1] - first),
        first_side, std::min(first_side + sides_per_task_, unknowns.recipe.right_sides));
  }

  Context context_;
  plugin::Recurrence recurrence_;
  KernelPointer extract_;
  Schedule schedule_;
  int64_t sides_per_task_;
};

}  // namespace

KernelPointer prepare_recurrence(const Context& context, const Sparse& problem) {
  return std::make_unique<RecurrenceKernel>(context, problem);
}

}  // namespace isobit::cpu
