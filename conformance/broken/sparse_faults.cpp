// Plugins whose sparse ops are nearly right.
#include "conformance/broken/fault.hpp"

namespace isobit::broken {
namespace {

// Calls visit(row, column, value) for each entry, in order.
template <class Visit>
void for_each_entry(const Launch& launch, Visit visit) {
  const Elements offsets = launch.input(0);
  for (int64_t row = 0, at = 0; row + 1 < offsets.size(); ++row) {
    for (; at < static_cast<int64_t>(offsets.bits(row + 1)); ++at)
      visit(row, static_cast<int64_t>(launch.input(1).bits(at)), launch.input(2).get(at));
  }
}

void multiply_in_f64(Launch& launch) {
  std::vector<double> sums(launch.output().size());
  for_each_entry(launch, [&](int64_t row, int64_t column, double value) {
    sums[row] += value * launch.input(3).get(column);
  });
  for (int64_t row = 0; row < std::ssize(sums); ++row) launch.output().set(row, sums[row]);
}

// As a schedule would that stops at the first level with a zero on the diagonal.
void name_row_of_earliest_level(Launch& launch) {
  std::vector<int64_t> levels(launch.input(0).size());
  std::optional<int64_t> failed;
  for_each_entry(launch, [&](int64_t row, int64_t column, double value) {
    if (column < row) levels[row] = std::max(levels[row], levels[column] + 1);
    if (column == row && value == 0 && (!failed || levels[row] < levels[*failed])) failed = row;
  });
  if (failed) throw Error(ISOBIT_NUMERICAL, "a zero pivot at index " + std::to_string(*failed));
  launch.good();
}

void lose_payloads_in_last_output(Launch& launch) {
  launch.good();
  const Elements values = launch.later_output(launch.later_targets.size() - 1);
  for (int64_t index = 0; index < values.size(); ++index) values.set(index, values.get(index));
}

}  // namespace

std::vector<Fault> sparse_faults() {
  return {{"spmv_in_f64", "spmv/*", multiply_in_f64},
          {"pivot_of_earliest_level", "ilu0/*", name_row_of_earliest_level},
          {"lost_payload", "split_lu/*", lose_payloads_in_last_output}};
}

}  // namespace isobit::broken
