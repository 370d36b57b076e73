#include "plugins/common/sparse/levels.hpp"

namespace isobit::plugin {

std::vector<uint32_t> find_levels(const Recurrence& recurrence) {
  const bool is_factor = recurrence.is_factor();
  // For each target, the first level that may read it.
  std::vector<uint32_t> ready(is_factor ? recurrence.recipe().direct_keys
                                        : std::ssize(recurrence.rows));
  std::vector<uint32_t> levels;
  levels.reserve(recurrence.equations.size());
  for (auto [target, pivot, walked] : recurrence.equations) {
    uint32_t level = is_factor && pivot < PIVOT_ABSENT ? ready[pivot] : 0;
    if (is_factor) {
      KeyRange searched = recurrence.searched[levels.size()];
      while (find_shared_key(recurrence.keys.data(), &walked, 1, &searched)) {
        level = std::max({level, ready[recurrence.place(walked.begin++)],
                          ready[recurrence.place(searched.begin++)]});
      }
    } else {
      for (uint32_t at = walked.begin; at < walked.end; ++at)
        level = std::max(level, ready[recurrence.keys[at]]);
    }
    levels.push_back(level);
    ready[target] = level + 1;
  }
  return levels;
}

}  // namespace isobit::plugin
