// Products whose operands are packed first, in panels that fit the workspace.
#include <cmath>

#include "plugins/common/residues.h"
#include "plugins/common/residues.hpp"
#include "plugins/gpu/routes.hpp"

namespace isobit::gpu {
namespace {

using plugin::Slot;

// A panel adds up to 7 steps of some 4 KB to the plan. Past so many, each must have work to match.
constexpr int64_t most_small_panels = 1024;
constexpr double large_panel_products = 0x1p32;

class PanelPlanner {
 public:
  PanelPlanner(const Sums& sums, Plan start, const Limits& limits, Route route, bool fast)
      : sums_(sums),
        limits_(limits),
        plan_(std::move(start)),
        given_(plan_.slots),
        fast_(fast),
        by_residues_(route == Route::residues),
        dtype_(static_cast<Dtype>(sums.folding.dtype)),
        packed_dtype_(dtype_ == ISOBIT_F64 ? ISOBIT_F64 : ISOBIT_F32),
        keeps_wide_(limits.vendor_product && !by_residues_ && dtype_ != ISOBIT_F64),
        // Matrix units for i8 like their lines on whole cache lines.
        padded_terms_(round_up(sums.terms, by_residues_ ? 128 : MULTIPLY_TERMS)),
        segments_(divide_up(padded_terms_, MOST_RESIDUE_TERMS)),
        moduli_{.count = by_residues_ ? moduli_for(sums) : 0} {}

  // The largest panel that fits the workspace, if that is not a thin one.
  [[nodiscard]] std::optional<Extent> choose_size() const {
    Extent size{batches_of(sums_), sums_.rows, sums_.columns};
    const auto line_bytes = static_cast<double>(
        padded_terms_ * (element_bytes(packed_dtype_) + (keeps_wide_ ? 8 : 0) + moduli_.count) +
        sizeof(Measure) + (by_residues_ ? sizeof(Certificate) + sizeof(Roundings) : 0));
    while (std::min(size.rows, size.columns) > thin) {
      // In floating point, as a whole problem's sizes may overflow. Each of 15 arrays is padded.
      const auto rows = static_cast<double>(padded(size.rows));
      const auto columns = static_cast<double>(padded(size.columns));
      const double bytes =
          line_bytes * (rows + columns) + static_cast<double>(sum_bytes() + 1) * rows * columns;
      if (bytes * static_cast<double>(size.batches) + 15 * 256 <=
          static_cast<double>(limits_.workspace_bytes))
        return size;
      // Each cut of the columns packs all the rows again, so those are cut first.
      int64_t& longest =
          4 * size.rows > size.columns && size.rows > 2 * thin ? size.rows : size.columns;
      int64_t& halved = size.batches > 1 ? size.batches : longest;
      halved = divide_up(halved, 2);
    }
    return std::nullopt;
  }

  Plan plan(Extent size) {
    const Extent whole{batches_of(sums_), sums_.rows, sums_.columns};
    if (by_residues_) moduli_ = plugin::make_moduli(dtype_, moduli_.count, sums_.terms);
    for (const int side : {0, 1}) {
      const bool is_whole = side == 0 ? size.rows == whole.rows : size.columns == whole.columns;
      is_kept_[side] =
          plan_.constants[side] && is_whole && (size.batches == whole.batches || is_shared(side));
    }
    // The columns stay packed while the rows go by.
    for (int64_t batch = 0; batch < whole.batches; batch += size.batches) {
      for (int64_t column = 0; column < whole.columns; column += size.columns) {
        for (int64_t row = 0; row < whole.rows; row += size.rows) {
          add_panel({batch, row, column}, {std::min(size.batches, whole.batches - batch),
                                           std::min(size.rows, whole.rows - row),
                                           std::min(size.columns, whole.columns - column)});
        }
      }
    }
    return std::move(plan_);
  }

 private:
  [[nodiscard]] const Operand& operand(int side) const { return side == 0 ? sums_.a : sums_.b; }
  [[nodiscard]] bool is_shared(int side) const {
    return operand(side).batch.rank == 1 && operand(side).batch.strides[0] == 0;
  }
  [[nodiscard]] int64_t padded(int64_t lines) const {
    return by_residues_ ? round_up(lines, limits_.byte_sums ? BYTE_SUM_LINES : 16) : lines;
  }
  [[nodiscard]] int64_t residue_sum_bytes() const { return limits_.byte_sums ? 1 : 4; }
  [[nodiscard]] int64_t sum_bytes() const {
    return by_residues_           ? residue_sum_bytes() * moduli_.count * segments_
           : dtype_ == ISOBIT_F64 ? 0
                                  : 8;
  }

  PackedLines lay_out(int side, int64_t first, int64_t count, int64_t panel_batches,
                      plugin::Arena& memory) const {
    const int64_t batches = is_shared(side) ? 1 : panel_batches;
    const int64_t terms = batches * count * padded_terms_;
    const TeamShape team = lines_are_closer(operand(side))
                               ? choose_team(padded_terms_, PACK_TERMS, 8, limits_)
                               : choose_team(padded_terms_, 2 * PACK_TERMS, 1, limits_);
    return {.is_columns = side,
            .first = first,
            .count = count,
            .batches = batches,
            .groups = divide_up(batches * count, limits_.group_size / team.size),
            .team = team,
            .terms = memory.add<std::byte>(terms * element_bytes(packed_dtype_)),
            .wide = memory.add<double>(keeps_wide_ ? terms : 0),
            .lines = memory.add<Measure>(batches * count),
            .padded_count = padded(count),
            .residues = memory.add<int8_t>(moduli_.count * batches * padded(count) * padded_terms_),
            .certificates = memory.add<Certificate>(by_residues_ ? batches * count : 0),
            .roundings = memory.add<Roundings>(by_residues_ ? batches * count : 0)};
  }

  [[nodiscard]] Slot home(int side) const {
    return {is_kept_[side] ? Plan::kept : Slot::workspace};
  }

  void add_panel(Extent first, Extent size) {
    plugin::Arena workspace;
    plugin::Arena kept;
    Panel panel{.first_batch = first.batches,
                .batches = size.batches,
                .padded_terms = padded_terms_,
                .is_packed = 1,
                .keeps_wide = keeps_wide_ ? 1 : 0,
                .is_all_open = sum_bytes() == 0 ? 1 : 0};
    panel.calm_words = by_residues_ && dtype_ != ISOBIT_F64 && segments_ == 1 ? 1 : 0;
    panel.calm = workspace.add<uint32_t>(1);
    panel.columns =
        lay_out(1, first.columns, size.columns, size.batches, is_kept_[1] ? kept : workspace);
    panel.rows = lay_out(0, first.rows, size.rows, size.batches, is_kept_[0] ? kept : workspace);
    panel.sums = workspace.add<std::byte>(sum_bytes() * size.batches * padded(size.rows) *
                                          padded(size.columns));
    panel.marks = workspace.add<uint8_t>(size.batches * size.rows * divide_up(size.columns, 4));
    plan_.workspace_bytes = std::max(plan_.workspace_bytes, workspace.bytes());
    plan_.kept_bytes = kept.bytes();

    if (plan_.steps.empty() && kept.bytes() > 0) {
      add_packing(panel, is_kept_);
      plan_.preparing_steps = plan_.steps.size();
    }
    add_packing(panel, {!is_kept_[0], !is_kept_[1] && first.rows == 0});
    plan_.slots = {home(0), home(1), given_[2], given_[3]};
    const ProductParameters parameters{panel, sums_};
    if (by_residues_) {
      add_residue_product(parameters);
    } else if (dtype_ != ISOBIT_F64) {
      add_wide_product(parameters);
    }
    if (!fast_) plan_.add(limits_, redo_step(parameters, limits_));
  }

  void add_packing(Panel panel, std::array<bool, 2> sides) {
    if (!sides[0]) panel.rows.groups = 0;
    if (!sides[1]) panel.columns.groups = 0;
    plan_.slots = {given_[0], given_[1], home(0), home(1)};
    const Module module =
        dtype_ == ISOBIT_F64 ? Module{"pack_doubles", ISOBIT_NO_DTYPE} : Module{"pack", dtype_};
    plan_.add(limits_, {module, std::string(module.file), 0,
                        panel.rows.groups + panel.columns.groups, ProductParameters{panel, sums_}});
    // The columns were packed first, so the rows are still in the cache.
    for (const int side : {0, 1}) {
      if (!by_residues_ || !sides[side]) continue;
      const PackedLines& lines = side == 0 ? panel.rows : panel.columns;
      const TeamShape team = choose_team(padded_terms_, 4 * RESIDUE_RUN, 1, limits_);
      plan_.slots[3] = home(side);
      plan_.add(limits_,
                {{"residues", packed_dtype_},
                 "take_residues",
                 0,
                 divide_up(lines.batches * lines.count, limits_.group_size / team.size),
                 ResidueParameters{{panel, sums_}, moduli_, segments_, 0, 0, 0, side, team},
                 true});
    }
  }

  [[nodiscard]] int64_t groups_for(const Panel& panel, int64_t outputs_per_thread) const {
    return divide_up(
        panel.batches * panel.rows.count * divide_up(panel.columns.count, outputs_per_thread),
        limits_.group_size);
  }

  void add_wide_product(const ProductParameters& parameters) {
    const int64_t side = std::lround(std::sqrt(limits_.group_size)) *
                         (fast_ || limits_.f64 ? MULTIPLY_SPAN : FIXED_MULTIPLY_SPAN);
    plan_.add(limits_, {{"multiply", fast_ ? ISOBIT_F32 : ISOBIT_F64},
                        "multiply",
                        0,
                        tile_count(parameters.panel, side),
                        parameters});
    plan_.add(limits_, fast_ ? finish_step(parameters, limits_)
                             : Step{{"settle", ISOBIT_NO_DTYPE},
                                    "settle",
                                    0,
                                    groups_for(parameters.panel, 4),
                                    parameters,
                                    true});
  }

  [[nodiscard]] bool is_plain() const {
    const Matrices& output = sums_.output;
    const Walk& bias_rows = sums_.bias.rows;
    return segments_ == 1 && output.columns.rank == 1 && output.columns.strides[0] == 1 &&
           output.rows.rank == 1 && output.rows.strides[0] % 4 == 0 &&
           (sums_.bias_dtype == ISOBIT_NO_DTYPE ||
            (bias_rows.rank == 1 && bias_rows.strides[0] == 0));
  }

  void add_residue_product(const ProductParameters& product) {
    const Panel& panel = product.panel;
    // Rows of one thread share their columns' certificates.
    const int64_t span =
        std::clamp<int64_t>(groups_for(panel, 4) / (8 * limits_.compute_units), 1, 8);
    const int64_t across = panel.batches * divide_up(panel.columns.count, 4);
    const ResidueParameters parameters{product, moduli_,           segments_, residue_sum_bytes(),
                                       span,    is_plain() ? 1 : 0};
    const Module module{"residues", packed_dtype_};
    plan_.add(limits_, {module, "multiply_residues", 0, groups_for(panel, 1), parameters});
    plan_.add(limits_, {module, "rebuild", 0,
                        divide_up(across * divide_up(panel.rows.count, span), limits_.group_size),
                        parameters, true});
    if (panel.calm_words != 0) {
      plan_.add(limits_, {module, "correct", 0,
                          divide_up(across * panel.rows.count, CORRECT_SPAN * limits_.group_size),
                          parameters, true});
    }
    if (!suits_tiles(sums_, limits_)) return;
    const Slots packed = std::exchange(plan_.slots, given_);
    TileParameters again{product, 1, {1, sums_.terms}};
    again.product.panel.rows.are_closer = lines_are_closer(sums_.a) ? 1 : 0;
    again.product.panel.columns.are_closer = lines_are_closer(sums_.b) ? 1 : 0;
    plan_.add(limits_, tiles_step(again, limits_));
    plan_.slots = packed;
  }

  Sums sums_;
  const Limits& limits_;
  Plan plan_;
  Slots given_;
  bool fast_;
  bool by_residues_;
  Dtype dtype_;
  Dtype packed_dtype_;
  bool keeps_wide_;
  int64_t padded_terms_;
  int64_t segments_;
  Moduli moduli_;
  std::array<bool, 2> is_kept_{};  // A constant operand is packed once, when the plan is loaded.
};

}  // namespace

int64_t panel_count(const Sums& sums, Extent size) {
  return divide_up(batches_of(sums), size.batches) * divide_up(sums.rows, size.rows) *
         divide_up(sums.columns, size.columns);
}

std::optional<Extent> panel_size(const Sums& sums, const Limits& limits, Route route) {
  const std::optional<Extent> size = PanelPlanner(sums, {}, limits, route, false).choose_size();
  if (!size || panel_count(sums, *size) <= most_small_panels) return size;
  const double products = static_cast<double>(size->batches * size->rows * size->columns) *
                          static_cast<double>(sums.terms);
  return products >= large_panel_products ? size : std::nullopt;
}

Plan plan_panels(const Sums& sums, Plan start, const Limits& limits, Route route, bool fast) {
  const std::optional<Extent> size = panel_size(sums, limits, route);
  if (!size) throw Error(ISOBIT_INTERNAL, "the product's panels do not fit the workspace");
  return PanelPlanner(sums, std::move(start), limits, route, fast).plan(*size);
}

}  // namespace isobit::gpu
