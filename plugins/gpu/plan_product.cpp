#include <isobit/arithmetic/estimate.h>

#include <bit>
#include <cmath>

#include "plugins/gpu/planners.hpp"

namespace isobit::gpu {
namespace {

using plugin::Product;

// With no more rows or columns than this, reading the other operand that often beats packing it.
constexpr int64_t thin = 4;
// The kernels count a packed line's terms in 32 bits.
constexpr int64_t most_packed_terms = int64_t{1} << 30;
// The columns whose packed lines `settle` tries to keep in the cache.
constexpr int64_t stripe_columns = 1024;

struct Extent {
  int64_t batches;
  int64_t rows;
  int64_t columns;
};

// Lays a panel out in the workspace.
Panel make_panel(const Sums& sums, Extent first, Extent size, const Limits& limits,
                 plugin::Arena& workspace) {
  const int64_t padded_terms = round_up(sums.terms, MULTIPLY_TERMS);
  const auto pack = [&](const Operand& operand, int64_t first_line, int64_t count) {
    const bool shared = operand.batch.rank == 1 && operand.batch.strides[0] == 0;
    const int64_t batches = shared ? 1 : size.batches;
    const TeamShape team = lines_are_closer(operand)
                               ? choose_team(padded_terms, PACK_TERMS, 8, limits)
                               : choose_team(padded_terms, 2 * PACK_TERMS, 1, limits);
    return PackedLines{
        .first = first_line,
        .count = count,
        .batches = batches,
        .groups = divide_up(batches * count, limits.group_size / team.size),
        .team = team,
        .singles = workspace.add<float>(batches * count * padded_terms),
        .wide = workspace.add<double>(limits.vendor_product ? batches * count * padded_terms : 0),
        .lines = workspace.add<isobit_line>(batches * count)};
  };
  const int64_t width = std::min(
      limits.group_size, static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(size.columns))));
  const int64_t stripes = divide_up(size.columns, stripe_columns);
  return {.first_batch = first.batches,
          .batches = size.batches,
          .padded_terms = padded_terms,
          .keeps_wide = limits.vendor_product ? 1 : 0,
          .rows = pack(sums.a, first.rows, size.rows),
          .columns = pack(sums.b, first.columns, size.columns),
          .sums = workspace.add<double>(size.batches * size.rows * size.columns),
          .settle_width = width,
          .settle_stripe = divide_up(divide_up(size.columns, width), stripes)};
}

// The largest panel that fits the workspace, if that is not a thin one.
std::optional<Extent> choose_panel(const Product& problem, const Limits& limits) {
  if (problem.terms == 0 || problem.terms > most_packed_terms) return std::nullopt;
  const size_t term_bytes = sizeof(float) + (limits.vendor_product ? sizeof(double) : 0);
  const auto too_large = [&](Extent size) {
    // In floating point, as a whole problem's sizes may overflow. Each of 7 arrays is padded.
    const auto line = static_cast<double>(round_up(problem.terms, MULTIPLY_TERMS) * term_bytes +
                                          sizeof(isobit_line));
    const double bytes = line * static_cast<double>(size.rows + size.columns) +
                         sizeof(double) * static_cast<double>(size.rows * size.columns);
    return bytes * static_cast<double>(size.batches) + 7 * 256 >
           static_cast<double>(limits.workspace_bytes);
  };
  Extent size{problem.batches, problem.rows, problem.columns};
  while (std::min(size.rows, size.columns) > thin) {
    if (!too_large(size)) return size;
    int64_t& longest = size.rows > size.columns ? size.rows : size.columns;
    int64_t& halved = size.batches > 1 ? size.batches : longest;
    halved = divide_up(halved, 2);
  }
  return std::nullopt;
}

Step finish_step(const ProductParameters& parameters, const Limits& limits) {
  const Panel& panel = parameters.panel;
  const int64_t outputs = panel.batches * panel.rows.count * panel.columns.count;
  return {
      {"finish", ISOBIT_NO_DTYPE}, "finish", 0, divide_up(outputs, limits.group_size), parameters};
}

Step settle_step(const ProductParameters& parameters, const Limits& limits) {
  const Panel& panel = parameters.panel;
  const int64_t down =
      divide_up(panel.rows.count, limits.group_size * SETTLE_ROWS / panel.settle_width);
  const int64_t across =
      round_up(divide_up(panel.columns.count, panel.settle_width), panel.settle_stripe);
  return {{"settle", ISOBIT_NO_DTYPE},   "settle",   0,
          panel.batches * down * across, parameters, true};
}

void add_panel(Plan& plan, Dtype dtype, const Sums& sums, Extent first, Extent size,
               const Limits& limits, bool fast) {
  plugin::Arena workspace;
  const ProductParameters parameters{make_panel(sums, first, size, limits, workspace), sums};
  const Panel& panel = parameters.panel;
  plan.workspace_bytes = std::max(plan.workspace_bytes, workspace.bytes());
  const int64_t tile = std::lround(std::sqrt(limits.group_size)) *
                       (fast || limits.f64 ? MULTIPLY_SPAN : FIXED_MULTIPLY_SPAN);
  const int64_t tiles = size.batches * divide_up(size.rows, tile) * divide_up(size.columns, tile);
  plan.add(limits,
           {{"pack", dtype}, "pack", 0, panel.rows.groups + panel.columns.groups, parameters});
  plan.add(limits,
           {{"multiply", fast ? ISOBIT_F32 : ISOBIT_F64}, "multiply", 0, tiles, parameters});
  plan.add(limits, fast ? finish_step(parameters, limits) : settle_step(parameters, limits));
}

}  // namespace

Sums sums_of(const Product& problem) {
  return {.outputs = problem.batches * problem.rows * problem.columns,
          .rows = problem.rows,
          .columns = problem.columns,
          .terms = problem.terms,
          .folding = {FOLD_SUM, problem.dtype, problem.out_dtype, 1, 1, problem.relu ? 1 : 0},
          .bias_dtype = problem.bias_dtype,
          .a = {problem.a.batch, problem.a.rows, problem.a.columns},
          .output = problem.output,
          .b = {problem.b.batch, problem.b.columns, problem.b.rows, problem.window ? 1 : 0},
          .bias = problem.bias,
          .window = problem.window.value_or(Window{})};
}

Plan start_plan(const Product& problem) {
  const int bias = problem.bias_dtype == ISOBIT_NO_DTYPE ? 0 : Product::bias_input;
  return {.slots = {{{problem.a_input()}, {problem.b_input()}, {bias}}}};
}

Plan plan_product(const Product& problem, const Limits& limits, bool fast, int64_t chunk) {
  const Sums sums = sums_of(problem);
  Plan plan = start_plan(problem);
  const std::optional<Extent> panel = choose_panel(problem, limits);
  if (!panel) {
    const bool across = lines_are_closer(problem.columns > thin ? sums.b : sums.a);
    add_direct_sums(plan, {"thin_product", problem.dtype}, sums, across, limits, chunk);
    return plan;
  }
  for (int64_t batch = 0; batch < problem.batches; batch += panel->batches) {
    for (int64_t row = 0; row < problem.rows; row += panel->rows) {
      for (int64_t column = 0; column < problem.columns; column += panel->columns) {
        const Extent size{std::min(panel->batches, problem.batches - batch),
                          std::min(panel->rows, problem.rows - row),
                          std::min(panel->columns, problem.columns - column)};
        add_panel(plan, problem.dtype, sums, {batch, row, column}, size, limits, fast);
      }
    }
  }
  return plan;
}

Plan plan_fast_finish(const Product& problem, const Limits& limits) {
  const Sums sums = sums_of(problem);
  Plan plan = start_plan(problem);
  plugin::Arena workspace;
  workspace.add<float>(sums.outputs);
  plan.workspace_bytes = workspace.bytes();
  const Panel whole{.batches = problem.batches,
                    .rows = {.count = problem.rows},
                    .columns = {.count = problem.columns}};
  plan.add(limits, finish_step({whole, sums}, limits));
  return plan;
}

}  // namespace isobit::gpu
