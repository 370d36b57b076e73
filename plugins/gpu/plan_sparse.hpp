// The launch plans of the sparse ops.
#pragma once

#include <bit>

#include "plugins/common/sparse/problem.hpp"
#include "plugins/gpu/plan.hpp"

namespace isobit::gpu {

// Puts the plan's tables on `device`, which must outlive it.
Plan plan_sparse(plugin::Device& device, const plugin::Request& request,
                 const plugin::Sparse& problem, const Limits& limits);

// Gathers arrays for one buffer. They must last until it is uploaded.
class Tables {
 public:
  // Returns its offset.
  template <class T>
  int64_t add(const std::vector<T>& table) {
    pieces_.emplace_back(arena_.add<T>(std::ssize(table)), std::as_bytes(std::span(table)));
    return pieces_.back().first;
  }
  std::shared_ptr<isobit_plugin_memory> upload(plugin::Device& device) const;

 private:
  plugin::Arena arena_;
  std::vector<std::pair<int64_t, std::span<const std::byte>>> pieces_;
};

// The smallest team that leaves each thread `each` terms at most, as far as a group goes.
inline uint32_t team_for(int64_t terms, int64_t each, const Limits& limits) {
  return std::bit_ceil(
      static_cast<uint32_t>(std::min(plugin::divide_up(terms, each), limits.group_size)));
}

// The parts that plan_sparse is built from. The last extends a plan and its workspace.
Plan plan_sparse_product(plugin::Device& device, const plugin::Sparse& problem,
                         const Limits& limits, int64_t chunk);
Plan plan_recurrence(plugin::Device& device, const plugin::Request& request,
                     const plugin::Sparse& problem, const Limits& limits);
void add_extracts(Plan& plan, const plugin::Sparse& problem, const Limits& limits);

}  // namespace isobit::gpu
