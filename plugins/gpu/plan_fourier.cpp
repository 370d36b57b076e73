// A row that fits a tile takes one pass. A longer one takes a pass for each few stages, to and fro
// between two arrays of the workspace, in panels of as many rows as fit there.
#include "plugins/gpu/plan_fourier.hpp"

#include <bit>

namespace isobit::gpu {
namespace {

using plugin::divide_up;
using plugin::FourierStage;
using plugin::Slot;
using Fold = plugin::FourierShape::Fold;
using Stages = std::vector<FourierStage>;

struct FourierPass {
  int64_t length;  // Of a row.
  Stages stages;
  FourierSide source{.count = length, .factors = -1};
  FourierSide target{.count = length, .factors = -1};
};

Divisor divisor(int64_t value) { return {value, divide_up(int64_t{1} << DIVISOR_BITS, value)}; }

std::vector<FourierPass> cut(const plugin::FourierShape& shape, int64_t most_height) {
  std::vector<FourierPass> passes{{shape.padded}};
  for (const FourierStage& stage : shape.stages()) {
    const Stages& last = passes.back().stages;
    if (!last.empty() && stage.span * stage.radix > last.front().span * most_height)
      passes.push_back({shape.padded});
    passes.back().stages.push_back(stage);
  }
  return passes;
}

std::vector<FourierPass> passes_of_stages(const plugin::FourierShape& shape, int64_t tile) {
  if (shape.padded <= tile) return cut(shape, tile);
  // The more columns a tile has, the longer are the runs of memory that it reads.
  std::vector<FourierPass> wide = cut(shape, tile / 4);
  std::vector<FourierPass> narrow = cut(shape, tile / 2);
  return narrow.size() < wide.size() ? std::move(narrow) : std::move(wide);
}

std::vector<FourierPass> list_passes(const plugin::Fourier& problem, const DeviceTables& tables,
                                     int64_t tile) {
  const plugin::FourierShape& shape = problem.shape;
  std::vector<FourierPass> passes = passes_of_stages(shape, tile);
  if (shape.convolves()) {
    const std::vector<FourierPass> back = passes;
    passes.front().source.factors = tables.chirp;
    passes.back().target.factors = tables.filter;
    passes.back().target.swaps_last = 1;
    passes.insert(passes.end(), back.begin(), back.end());
    passes.back().target.swaps_first = 1;
    passes.back().target.factors = tables.chirp;
  }
  FourierSide& source = passes.front().source;
  source.count = passes.back().target.count = shape.length;
  (shape.convolves() ? source.swaps_first : source.swaps_last) = problem.inverse ? 1 : 0;
  passes.back().target.swaps_last = problem.inverse ? 1 : 0;
  if (shape.fold == Fold::before) source.fold = FOLD_BEFORE;
  if (shape.fold == Fold::after) {
    if (passes.size() > 1) passes.push_back({shape.length + 1});
    (passes.size() > 1 ? passes.back().source : passes.back().target).fold = FOLD_AFTER;
  }
  passes.back().target.count = problem.output.real_parts;
  return passes;
}

void add_rounds(FourierParameters& parameters, const Stages& stages, int64_t roots) {
  for (const auto [radix, span, first_root] : stages) {
    const int64_t per_column = parameters.height / radix;
    FourierRound round{.kind = radix <= SMALL_RADIX ? ROUND_OF_BUTTERFLIES : ROUND_OF_PAIRS,
                       .radix = radix,
                       .span = divisor(span / parameters.before),
                       .per_column = per_column,
                       .inner = divisor(parameters.whole != 0 ? per_column : parameters.columns),
                       .butterflies = divisor(per_column * parameters.columns),
                       .roots = roots + first_root};
    parameters.rounds[parameters.round_count++] = round;
    round.kind = ROUND_OF_SUMS;
    if (radix > SMALL_RADIX) parameters.rounds[parameters.round_count++] = round;
  }
}

void lay_out(FourierSide& side, const FourierParameters& parameters, int64_t length,
             int64_t column_step, int64_t element_step) {
  const bool whole = parameters.whole != 0;
  side.column_step = whole ? 0 : column_step;
  side.element_step = element_step;
  side.across = side.column_step == 1 ? 1 : 0;
  side.inner = divisor(side.across != 0 ? parameters.columns : parameters.height);
  const FourierLine& line = side.line;
  const bool dense = line.step == 2 && line.to_imag == 1 && line.period == 0 &&
                     line.imag_parts >= length && line.rows.rank == 1 &&
                     line.rows.strides[0] % 2 == 0 && std::abs(line.rows.strides[0]) <= INT32_MAX;
  const bool unchanged =
      side.count == length && side.fold == FOLD_NONE && side.factors < 0 && side.swaps_first == 0;
  if (!dense || !unchanged) return;
  side.plain_pitch = !whole ? column_step : parameters.width > 1 ? line.rows.strides[0] / 2 : 1;
}

// All but the scale and the fold's table.
FourierParameters parameters_of(const FourierPass& pass, int64_t rows, int64_t tile,
                                int64_t roots) {
  const bool whole = pass.length <= tile;
  FourierParameters parameters{.whole = whole ? 1 : 0,
                               .before = pass.stages.empty() ? 1 : pass.stages.front().span,
                               .height = whole && pass.stages.empty() ? pass.length : 1,
                               .source = pass.source,
                               .target = pass.target};
  for (const FourierStage& stage : pass.stages) parameters.height *= stage.radix;
  const int64_t before = parameters.before;
  const int64_t per_row = pass.length / parameters.height;
  parameters.width = whole ? rows : before == 1 ? per_row : before;
  parameters.columns = std::min(parameters.width, tile / parameters.height);
  parameters.groups_per_run = divide_up(parameters.width, parameters.columns);
  parameters.runs = whole ? 1 : per_row / parameters.width;
  lay_out(parameters.source, parameters, pass.length, 1, per_row);
  lay_out(parameters.target, parameters, pass.length, before == 1 ? parameters.height : 1, before);
  add_rounds(parameters, pass.stages, roots);
  return parameters;
}

uint64_t bits_of(Dtype real, double value) {
  return real == ISOBIT_F64 ? std::bit_cast<uint64_t>(value)
                            : std::bit_cast<uint32_t>(static_cast<float>(value));
}

}  // namespace

Plan plan_fourier(const plugin::Fourier& problem, const DeviceTables& tables,
                  const Limits& limits) {
  const plugin::FourierShape& shape = problem.shape;
  const int64_t tile = FOURIER_TILE(limits.group_size);
  const int64_t element = 2 * element_bytes(shape.real);
  const Module module{"fourier",
                      shape.real == ISOBIT_F32 && !limits.subnormals ? ISOBIT_U32 : shape.real};
  const std::vector<FourierPass> passes = list_passes(problem, tables, tile);
  const int64_t arrays = std::min<int64_t>(std::ssize(passes) - 1, 2);
  const int64_t row_bytes = shape.padded * element;
  const int64_t panel_rows =
      arrays == 0
          ? problem.rows
          : std::clamp<int64_t>(limits.workspace_bytes / arrays / row_bytes, 1, problem.rows);
  const FourierLine between{
      {1, {panel_rows}, {2 * shape.padded}}, 2, 1, shape.padded, shape.padded};
  const auto array = [&](size_t pass) {
    return Slot{Slot::workspace, static_cast<int64_t>(pass % 2) * panel_rows * row_bytes};
  };

  Plan plan;
  plan.workspace_bytes = static_cast<uint64_t>(arrays * panel_rows * row_bytes);
  plan.tile_bytes = 2 * tile * element;
  plan.tables = tables.memory;
  for (int64_t first_row = 0; first_row < problem.rows; first_row += panel_rows) {
    const int64_t rows = std::min(panel_rows, problem.rows - first_row);
    for (size_t index = 0; index < passes.size(); ++index) {
      const bool first = index == 0;
      const bool last = index + 1 == passes.size();
      FourierPass pass = passes[index];
      pass.source.line = first ? problem.input : between;
      pass.source.first_row = first ? first_row : 0;
      pass.target.line = last ? problem.output : between;
      pass.target.first_row = last ? first_row : 0;
      FourierParameters parameters = parameters_of(pass, rows, tile, tables.roots);
      parameters.fold_length = shape.length;
      parameters.folds = tables.folds;
      parameters.scale = bits_of(shape.real, last ? problem.scale : 1);
      const int64_t runs = parameters.whole != 0 ? 1 : rows * parameters.runs;
      plan.slots = {first ? Slot{0} : array(index - 1), Slot{}, Slot{},
                    last ? Slot{} : array(index)};
      plan.add(limits,
               {module, "fourier", 0, runs * parameters.groups_per_run, parameters, !first});
    }
  }
  return plan;
}

}  // namespace isobit::gpu
