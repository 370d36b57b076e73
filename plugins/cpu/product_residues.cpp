// Exact matmul and conv2d by residues (docs/residues.md and docs/cpu-products.md).
//
// Reducing an element costs as much as hundreds of its products, so the threads first reduce a
// panel of each operand together, into the workspace. Then each task takes a tile of their product
// through all the moduli, and rounds it as the route in f64 does.
#include "plugins/common/residues.hpp"
#include "plugins/cpu/amx.hpp"
#include "plugins/cpu/memory.hpp"
#include "plugins/cpu/product.hpp"
#include "plugins/cpu/product_estimates.hpp"
#include "plugins/cpu/product_plan.hpp"
#include "plugins/cpu/product_redo.hpp"
#include "plugins/cpu/residue_lines.hpp"

namespace isobit::cpu {
namespace {

constexpr int64_t row_multiple = 32;

ResidueScheme make_scheme(const plugin::Product& problem) {
  // A redo costs more here, beside a modulus, than that count allows for.
  const int64_t count = std::min(
      plugin::moduli_needed(problem.dtype, problem.out_dtype, 4 * problem.terms), most_moduli);
  const Moduli shared = plugin::make_moduli(problem.dtype, count, problem.terms);
  const auto pieces_of = [](const uint64_t* bits) {
    return std::array{isobit_wide_of_bits(bits[0]), isobit_wide_of_bits(bits[1]),
                      isobit_wide_of_bits(bits[2])};
  };
  ResidueModuli moduli{count, isobit_wide_of_bits(shared.inverse_product),
                       pieces_of(shared.product)};
  for (int64_t at = 0; at < count; ++at) {
    const auto value = static_cast<float>(shared.each[at].value);
    moduli.each[at] = {value,
                       1 / value,
                       {std::remainder(0x1p15F, value), std::remainder(0x1p30F, value)},
                       pieces_of(shared.each[at].pieces)};
  }
  const int64_t chunk_terms = even_side(problem.terms, most_chunk_terms, residue_group);
  return {shared, moduli, problem.terms, divide_up(problem.terms, chunk_terms), chunk_terms};
}

// The rows of a, or the columns of b.
struct Side {
  bool is_a;
  int64_t lines;
  int64_t tile_lines;
  int64_t tile_bytes;
  int64_t panel_tiles = 0;
  bool is_kept = false;  // A constant that is reduced once, as one panel.

  [[nodiscard]] int64_t tiles() const { return divide_up(lines, tile_lines); }
  [[nodiscard]] int64_t panels() const { return divide_up(tiles(), panel_tiles); }
  [[nodiscard]] int64_t panel_bytes() const { return panel_tiles * tile_bytes; }
  [[nodiscard]] Range panel(int64_t index) const {
    return piece_of(lines, panel_tiles * tile_lines, index);
  }
};

struct Sides {
  Side a;
  Side b;
};

// A tile's blocks and sums fill most of a 2 MiB second cache, unless the threads or the limit need
// smaller ones.
std::optional<Sides> plan_sides(const Context& context, const plugin::Product& problem,
                                const ResidueScheme& scheme, int64_t limit) {
  for (Tiling most{512, most_tile_columns};;) {
    const auto side = [&](bool is_a, int64_t lines, int64_t tile_lines) {
      return Side{is_a, lines, tile_lines,
                  round_up(ResidueLines::bytes_for(scheme, tile_lines), 256)};
    };
    Side a = side(true, problem.rows, even_side(problem.rows, most.rows, row_multiple));
    Side b = side(false, problem.columns, even_side(problem.columns, most.columns, residue_group));
    // The smaller operand is one panel if it can be, so that neither is reduced twice.
    Side& inner = a.lines < b.lines ? a : b;
    Side& outer = a.lines < b.lines ? b : a;
    inner.panel_tiles = std::clamp<int64_t>(limit / 4 * 3 / inner.tile_bytes, 1, inner.tiles());
    outer.panel_tiles = std::min((limit - inner.panel_bytes()) / outer.tile_bytes, outer.tiles());
    const int64_t tasks = a.panel_tiles * b.panel_tiles;
    const bool is_balanced = tasks > 0 && 10 * tasks >= 7 * round_up(tasks, context.threads);
    const bool is_smallest = most.rows <= residue_group && most.columns <= residue_group;
    if (is_balanced || (is_smallest && tasks > 0)) return Sides{a, b};
    if (is_smallest) return std::nullopt;
    (most.rows > most.columns ? most.rows : most.columns) /= 2;
  }
}

// In nanoseconds of one core of a Xeon, roughly.
bool is_faster_than_f64(const Context& context, const plugin::Product& problem,
                        const ResidueScheme& scheme, const Sides& sides) {
  const auto padded = [](const Side& side) {
    return static_cast<double>(side.tiles() * side.tile_lines);
  };
  const double rows = padded(sides.a);
  const double columns = padded(sides.b);
  const auto terms = static_cast<double>(scheme.chunks * scheme.chunk_terms);
  const double lines = (sides.a.is_kept ? 0 : rows) + (sides.b.is_kept ? 0 : columns);
  const double by_modulus = rows * columns * (terms / 700 + 0.35) + 0.23 * lines * terms;
  const double waking = context.threads == 1 ? 0 : 2.5e4 * context.threads;
  const double in_f64 =
      static_cast<double>(problem.rows * problem.columns) * static_cast<double>(problem.terms) / 33;
  return static_cast<double>(scheme.moduli.count) * by_modulus + waking < in_f64;
}

WordProduct size_of(const ResidueScheme& scheme, const Sides& sides) {
  return {sides.a.tile_lines, sides.b.tile_lines, scheme.chunk_terms / 4};
}

class ResidueKernel final : public plugin::Kernel {
 public:
  ResidueKernel(const Context& context, const plugin::Product& problem, const ResidueScheme& scheme,
                const Sides& sides, std::unique_ptr<AmxProduct> amx,
                const isobit_binding* constants)
      : context_(context),
        problem_(problem),
        scheme_(scheme),
        a_{sides.a},
        b_{sides.b},
        size_(size_of(scheme, sides)),
        amx_(std::move(amx)),
        rounder_(context_, problem_, {size_.rows, size_.columns}, problem.terms) {
    scratch_.add<std::byte>(rounder_.bytes());
    sums_ = scratch_.add<int32_t>(size_.rows * size_.columns);
    residues_ = scratch_.add<uint32_t>(scheme.moduli.count * plane_words());
    own_scratch_ = scratch_.add<std::byte>(std::max(
        PackedEstimator::bytes_for({size_.rows, size_.columns}), amx_ ? amx_->scratch_bytes() : 0));
    for (Operand* operand : {&a_, &b_}) {
      if (operand->is_kept) {
        keep(*operand, constants[operand->is_a ? problem.a_input() : problem.b_input()]);
      } else {
        operand->offset = workspace_.add<std::byte>(operand->panel_bytes());
      }
    }
  }

  [[nodiscard]] uint64_t workspace_bytes() const override { return workspace_.bytes(); }

  void launch(const isobit_arguments& arguments) const override {
    const bool a_is_inner = a_.lines < b_.lines;
    const Operand& inner = a_is_inner ? a_ : b_;
    const Operand& outer = a_is_inner ? b_ : a_;
    for (int64_t batch = 0; batch < problem_.batches; ++batch) {
      const ProductOperands operands(context_.kernels, problem_, arguments, batch);
      for (int64_t outer_index = 0; outer_index < outer.panels(); ++outer_index) {
        const Panel first = panel_of(outer, outer_index, arguments);
        if (!outer.is_kept) reduce(operands, first);
        for (int64_t inner_index = 0; inner_index < inner.panels(); ++inner_index) {
          const Panel second = panel_of(inner, inner_index, arguments);
          if (!inner.is_kept && (outer_index == 0 || inner.panels() > 1)) reduce(operands, second);
          multiply(operands, batch, a_is_inner ? second : first, a_is_inner ? first : second);
        }
      }
    }
  }

 private:
  struct Operand : Side {
    int64_t offset = 0;
    OwnedMemory kept{};
  };

  struct Panel {
    const Side& side;
    Range lines;
    std::byte* memory;
  };

  [[nodiscard]] int64_t plane_words() const {
    return size_.rows * size_.columns / 4 + 5 * group_words;
  }

  static Panel panel_of(const Operand& operand, int64_t index, const isobit_arguments& arguments) {
    return {operand, operand.panel(index),
            operand.is_kept ? address_of({operand.kept.get(), 0})
                            : address_of(arguments.workspace) + operand.offset};
  }

  [[nodiscard]] ResidueLines lines_of(const Panel& panel, int64_t tile) const {
    return {scheme_, panel.side.tile_lines, panel.memory + tile * panel.side.tile_bytes};
  }

  void keep(Operand& operand, isobit_binding constant) {
    operand.kept = allocate_memory(operand.panel_bytes());
    // Only the constant is read.
    const std::array bindings{constant, constant, constant};
    const isobit_arguments arguments{.inputs = bindings.data(), .outputs = bindings.data()};
    reduce({context_.kernels, problem_, arguments, 0}, panel_of(operand, 0, arguments));
  }

  void reduce(const ProductOperands& operands, const Panel& panel) const {
    const ResidueKernels& kernels = *context_.kernels.residues;
    const int64_t task_lines = panel.side.is_a ? row_multiple : residue_group;
    context_.parallel_for(
        divide_up(panel.lines.count, task_lines), sizeof(ResidueLines::Staging),
        [&](int64_t task, std::byte* memory) {
          auto& staging = *array_at<ResidueLines::Staging>(memory, 0);
          const auto [first, count] = piece_of(panel.lines.count, task_lines, task);
          const ResidueLines lines = lines_of(panel, first / panel.side.tile_lines);
          const int64_t line = first % panel.side.tile_lines;
          if (!panel.side.is_a)
            return lines.take_columns(kernels, operands, {panel.lines.first + first, count}, line,
                                      staging);
          for (int64_t at = 0; at < count; ++at)
            lines.take_row(kernels, operands, panel.lines.first + first + at, line + at, staging);
        });
  }

  void multiply(const ProductOperands& operands, int64_t batch, const Panel& a,
                const Panel& b) const {
    const int64_t across = divide_up(b.lines.count, size_.columns);
    context_.parallel_for(divide_up(a.lines.count, size_.rows) * across, scratch_.bytes(),
                          [&](int64_t task, std::byte* memory) {
                            Tile tile{batch, piece_of(a.lines.count, size_.rows, task / across),
                                      piece_of(b.lines.count, size_.columns, task % across)};
                            tile.rows.first += a.lines.first;
                            tile.columns.first += b.lines.first;
                            compute(operands, tile, lines_of(a, task / across),
                                    lines_of(b, task % across), memory);
                          });
  }

  void compute(const ProductOperands& operands, const Tile& tile, const ResidueLines& a,
               const ResidueLines& b, std::byte* memory) const {
    // Integers have no infinity or NaN.
    if (!a.is_finite(tile.rows.count) || !b.is_finite(tile.columns.count)) {
      return rounder_.round(operands, tile, memory,
                            PackedEstimator(*context_.kernels.product, problem_, operands, tile,
                                            {0, problem_.terms}, memory + own_scratch_));
    }
    const ResidueKernels& kernels = *context_.kernels.residues;
    auto* const sums = array_at<int32_t>(memory, sums_);
    auto* const residues = array_at<uint32_t>(memory, residues_);
    const int64_t steps = scheme_.moduli.count * scheme_.chunks;
    const auto blocks_at = [&](int64_t step) -> std::array<std::span<const uint32_t>, 2> {
      if (step == steps) return {};
      return {a.block(step / scheme_.chunks, step % scheme_.chunks),
              b.block(step / scheme_.chunks, step % scheme_.chunks)};
    };

    for (int64_t step = 0; step < steps; ++step) {
      const auto [rows, columns] = blocks_at(step);
      if (!amx_ || !amx_->run(rows.data(), columns.data(), sums, memory + own_scratch_))
        kernels.multiply({tile.rows.count, size_.columns, size_.words}, rows.data(), columns.data(),
                         sums);
      const int64_t modulus = step / scheme_.chunks;
      kernels.shrink(scheme_.moduli.each[modulus], sums, tile.rows.count * size_.columns,
                     step % scheme_.chunks == 0, residues + modulus * plane_words(),
                     blocks_at(step + 1));
    }
    alignas(64) std::array<std::array<double, most_tile_columns>, 2> values;
    rounder_.round(operands, tile, memory, [&](int64_t row, Range) {
      const Estimates estimates{values[0].data(), values[1].data()};
      kernels.rebuild(scheme_.moduli, {residues + row * size_.columns / 4, plane_words()},
                      round_up(tile.columns.count, residue_group), a.certificates().from(row),
                      b.certificates(), estimates);
      return estimates;
    });
  }

  Context context_;
  plugin::Product problem_;
  ResidueScheme scheme_;
  Operand a_;
  Operand b_;
  WordProduct size_;
  std::unique_ptr<AmxProduct> amx_;
  TileRounder rounder_;
  plugin::Arena workspace_;
  plugin::Arena scratch_;
  int64_t sums_ = 0;
  int64_t residues_ = 0;
  int64_t own_scratch_ = 0;  // oneDNN's, or that of the route in f64.
};

}  // namespace

KernelPointer prepare_residues(const Context& context, const plugin::Product& problem,
                               const ResidueOptions& options, const isobit_binding* constants) {
  // The proof that the residues determine the sum holds up to there.
  constexpr int64_t most_terms = int64_t{1} << 30;
  if (problem.terms == 0 || problem.terms > most_terms) return nullptr;
  if (!options.is_forced &&
      (!options.has_amx || std::min(problem.rows, problem.columns) < row_multiple))
    return nullptr;
  const ResidueScheme scheme = make_scheme(problem);
  std::optional<Sides> sides = plan_sides(context, problem, scheme, options.workspace_limit);
  if (!sides) return nullptr;
  sides->a.is_kept = sides->a.panels() == 1 && is_constant(constants, problem.a_input(), problem.a);
  sides->b.is_kept = sides->b.panels() == 1 && is_constant(constants, problem.b_input(), problem.b);
  if (!options.is_forced && !is_faster_than_f64(context, problem, scheme, *sides)) return nullptr;
  std::unique_ptr<AmxProduct> amx =
      options.has_amx ? AmxProduct::make(ISOBIT_I8, size_of(scheme, *sides)) : nullptr;
  if (!amx && !options.is_forced) return nullptr;
  const std::string route = "cpu: a product by " + std::to_string(scheme.moduli.count) +
                            " moduli, " + (amx ? "on AMX" : "with the plain i8 kernel");
  context.host->log(ISOBIT_LOG_INFO, route.c_str());
  return std::make_unique<ResidueKernel>(context, problem, scheme, *sides, std::move(amx),
                                         constants);
}

}  // namespace isobit::cpu
