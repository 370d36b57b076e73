#include "plugins/gpu/plan_sparse.hpp"

namespace isobit::gpu {

using plugin::Slot;
using plugin::Sparse;

std::shared_ptr<isobit_plugin_memory> Tables::upload(plugin::Device& device) const {
  std::shared_ptr<isobit_plugin_memory> memory(
      device.allocate(arena_.bytes()),
      [&device](isobit_plugin_memory* own) { device.release(own); });
  for (const auto& [offset, bytes] : pieces_) {
    if (!bytes.empty()) device.write({memory.get(), static_cast<uint64_t>(offset)}, bytes);
  }
  return memory;
}

void add_extracts(Plan& plan, const Sparse& problem, const Limits& limits) {
  const int64_t rows = problem.pattern.rows();
  const int64_t tiles = rows / SPARSE_TILE + 1;
  const int64_t counted = problem.extracts.front().is_whole ? 0 : rows + 1;
  plugin::Arena workspace;
  workspace.add<std::byte>(static_cast<int64_t>(plan.workspace_bytes));
  ExtractParameters parameters{.dtype = problem.dtype,
                               .index_bytes = element_bytes(problem.index_dtype),
                               .rows = rows,
                               .runs = workspace.add<KeptRun>(counted),
                               .starts = workspace.add<int64_t>(counted),
                               .tile_starts = workspace.add<int64_t>(tiles)};
  plan.workspace_bytes = workspace.bytes();
  const auto add = [&](const char* kernel, int64_t groups) {
    plan.add(limits, {{"extract", ISOBIT_NO_DTYPE}, kernel, 0, groups, parameters});
  };
  int output = 0;
  for (const auto& [portion, entries, is_whole] : problem.extracts) {
    parameters.portion = portion;
    parameters.entries = entries;
    parameters.is_whole = is_whole ? 1 : 0;
    plan.slots = {{{Sparse::offsets_input},
                   {Sparse::columns_input},
                   {Sparse::columns_input},
                   {Slot::output_at(output)}}};
    if (!is_whole) {
      add("count_kept", tiles);
      add("scan_tiles", 1);
    }
    add("place_rows", tiles);
    plan.slots = {{{Sparse::columns_input},
                   {Sparse::values_input},
                   {Slot::output_at(output + 1)},
                   {Slot::output_at(output + 2)}}};
    add("scatter_kept", plugin::divide_up(entries, SCATTER_TILE));
    output += 3;
  }
}

Plan plan_sparse(plugin::Device& device, const plugin::Request& request, const Sparse& problem,
                 const Limits& limits) {
  if (problem.is_product()) {
    if (element_count(request.inputs()[Sparse::vector_input]) > UINT32_MAX) {
      request.refuse("a matrix of 2^32 columns or more");
    }
    return plan_sparse_product(device, problem, limits, static_cast<int64_t>(request.raw().chunk));
  }
  if (problem.recipe && problem.pattern.rows() > 0)
    return plan_recurrence(device, request, problem, limits);
  Plan plan;
  add_extracts(plan, problem, limits);
  return plan;
}

}  // namespace isobit::gpu
