// Level scheduling for threads. Its unit is not the row but a chain of consecutive rows, each of
// which needs the one before, so that a thread reads memory in runs.
#pragma once

#include "plugins/common/sparse/recurrence.hpp"

namespace isobit::cpu {

// The stages run in order, the tasks of a stage side by side, and the runs of a task in order.
struct Schedule {
  std::vector<KeyRange> runs;          // Of equations.
  std::vector<size_t> first_runs{0};   // For each task, and the end.
  std::vector<size_t> first_tasks{0};  // For each stage, and the end.
};

// A task takes about `task_terms`, unless a level is too narrow to share. Such levels merge.
Schedule schedule_levels(const plugin::Recurrence& recurrence, int64_t task_terms);
// One task, in the recurrence's own order.
Schedule schedule_in_order(const plugin::Recurrence& recurrence);

}  // namespace isobit::cpu
