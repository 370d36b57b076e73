#include <isobit/arithmetic/long_sum.h>

#include <cmath>

#include "plugins/gpu/routes.hpp"

namespace isobit::gpu {
namespace {

using plugin::Product;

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

// Few outputs of many terms: the groups share the terms.
void add_segmented_tiles(Plan& plan, TileParameters parameters, int64_t wanted,
                         const Limits& limits) {
  const Sums& sums = parameters.product.sums;
  const int64_t size = round_up(divide_up(sums.terms, wanted), 256);
  const int64_t segments = divide_up(sums.terms, size);
  ListParameters list{.reduce = {.team = choose_team(segments, 8, 1, limits),
                                 .estimated = {segments, size},
                                 .sums = sums},
                      .groups = 4 * limits.compute_units,
                      .width = lines_are_closer(sums.a) || lines_are_closer(sums.b) ? 32 : 1};
  ReduceParameters& reduce = list.reduce;
  plugin::Arena workspace;
  reduce.estimated.partials = workspace.add<isobit_estimate>(sums.outputs * segments);
  reduce.pending = workspace.add<uint32_t>(2 + sums.outputs);
  constexpr int64_t digit_bytes = sizeof(int64_t) * ISOBIT_LONG_DIGITS;
  const int64_t room = limits.workspace_bytes - static_cast<int64_t>(workspace.bytes()) - 256;
  reduce.exact.count = std::min(list.groups * list.width, room / digit_bytes);
  reduce.exact.partials = workspace.add<std::byte>(reduce.exact.count * digit_bytes);
  plan.workspace_bytes = workspace.bytes();
  parameters.segments = reduce.estimated;
  parameters.pending = reduce.pending;
  plan.add(limits, tiles_step(parameters, limits));
  const auto add = [&](const char* kernel, int64_t groups) {
    plan.add(
        limits,
        {{"thin_product", static_cast<Dtype>(sums.folding.dtype)}, kernel, 0, groups, list, true});
  };
  add("settle_segments", divide_up(sums.outputs, limits.group_size / reduce.team.size));
  add("redo_listed", list.groups);
  add("finish_listed",
      divide_up(std::min(sums.outputs, reduce.exact.count / 2), limits.group_size / 32));
}

void add_tiles(Plan& plan, const Sums& sums, const Limits& limits) {
  plugin::Arena workspace;
  const int64_t batches = batches_of(sums);
  const auto lines = [&](int64_t side, const Operand& operand, int64_t count) {
    return PackedLines{.is_columns = side,
                       .count = count,
                       .batches = batches,
                       .are_closer = lines_are_closer(operand) ? 1 : 0,
                       .lines = workspace.add<Measure>(batches * count)};
  };
  Panel panel{.batches = batches,
              .rows = lines(0, sums.a, sums.rows),
              .columns = lines(1, sums.b, sums.columns),
              .marks = workspace.add<uint8_t>(batches * sums.rows * divide_up(sums.columns, 4))};
  panel.calm_words = suits_ring(sums, limits) ? tile_count(panel, 64) : 0;
  panel.calm = workspace.add<uint32_t>(panel.calm_words);
  const TileParameters parameters{{panel, sums}, 0, {1, sums.terms}};
  if (const int64_t segments = tile_segments(sums, limits); segments > 1)
    return add_segmented_tiles(plan, parameters, segments, limits);
  plan.workspace_bytes = workspace.bytes();
  plan.add(limits, tiles_step(parameters, limits));
  plan.add(limits, redo_step(parameters.product, limits));
}

// Nothing if each output is better summed by itself.
std::optional<Plan> plan_matrices(const Product& problem, const Limits& limits, bool fast,
                                  const isobit_binding* constants) {
  const Sums sums = sums_of(problem);
  Plan plan = start_plan(problem);
  if (constants != nullptr) {
    plan.constants = {constants[problem.a_input()].memory != nullptr,
                      constants[problem.b_input()].memory != nullptr};
  }
  const Route route = choose_route(sums, limits, fast);
  if (route == Route::direct) return std::nullopt;
  if (route != Route::tiles) return plan_panels(sums, std::move(plan), limits, route, fast);
  add_tiles(plan, sums, limits);
  return plan;
}

}  // namespace

int64_t tile_count(const Panel& panel, int64_t side) {
  return panel.batches * divide_up(panel.rows.count, side) * divide_up(panel.columns.count, side);
}

Step tiles_step(const TileParameters& parameters, const Limits& limits) {
  const Sums& sums = parameters.product.sums;
  const bool in_ring = parameters.follows == 0 && suits_ring(sums, limits);
  return {in_ring ? Module{"ring_tiles", ISOBIT_NO_DTYPE}
                  : Module{"tiles", static_cast<Dtype>(sums.folding.dtype)},
          sums.b.windowed != 0 ? "window_tiles" : "matrix_tiles", 0,
          tile_count(parameters.product.panel, 64) * parameters.segments.count, parameters};
}

Step redo_step(ProductParameters parameters, const Limits& limits) {
  Panel& panel = parameters.panel;
  const int64_t tiles = tile_count(panel, 4 * std::lround(std::sqrt(limits.group_size)));
  const int64_t fewest = std::max(4 * limits.compute_units, divide_up(tiles, limits.group_size));
  panel.redo_groups = limits.ring_tiles && panel.calm_words != 0 ? std::min(tiles, fewest) : tiles;
  return {{"redo", parameters.sums.folding.dtype == ISOBIT_F64 ? ISOBIT_F64 : ISOBIT_F32},
          "redo",
          0,
          panel.redo_groups,
          parameters,
          true};
}

Step finish_step(const ProductParameters& parameters, const Limits& limits) {
  const Panel& panel = parameters.panel;
  const int64_t outputs = panel.batches * panel.rows.count * panel.columns.count;
  return {
      {"finish", ISOBIT_NO_DTYPE}, "finish", 0, divide_up(outputs, limits.group_size), parameters};
}

Plan plan_product(const Product& problem, const Limits& limits, bool fast, int64_t chunk,
                  const isobit_binding* constants) {
  if (std::optional<Plan> plan = plan_matrices(problem, limits, fast, constants))
    return std::move(*plan);
  const Sums sums = sums_of(problem);
  Plan plan = start_plan(problem);
  if (problem.window && problem.terms > 0 && problem.terms <= 256 && problem.columns > thin &&
      limits.f64 && has_short_offsets(sums)) {
    const int64_t threads =
        problem.batches * problem.rows * divide_up(problem.columns, WINDOW_SPAN);
    plan.add(limits, {{"short_windows", problem.dtype},
                      "short_windows",
                      0,
                      divide_up(threads, limits.group_size),
                      WindowParameters{threads, sums}});
    return plan;
  }
  const bool across = lines_are_closer(problem.columns > thin ? sums.b : sums.a);
  add_direct_sums(plan, {"thin_product", problem.dtype}, sums, across, limits, chunk);
  return plan;
}

Plan plan_fold(const plugin::Fold& problem, const Limits& limits, int64_t chunk,
               const isobit_binding* constants) {
  const Folding& folding = problem.folding;
  const bool is_plain_f64 = folding.multiplies != 0 && folding.divisor == 1 &&
                            folding.dtype == ISOBIT_F64 && folding.out_dtype == ISOBIT_F64;
  if (is_plain_f64) {
    if (std::optional<Plan> plan = plan_matrices(problem.product, limits, false, constants))
      return std::move(*plan);
  }
  Sums sums = sums_of(problem.product);
  sums.folding = folding;
  Plan plan = start_plan(problem.product);
  plan.slots[1] = {problem.b_input()};
  const bool across =
      lines_are_closer(sums.columns > 1 || folding.multiplies == 0 ? sums.b : sums.a);
  add_direct_sums(plan, {"fold", ISOBIT_NO_DTYPE}, sums, across, limits, chunk);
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
