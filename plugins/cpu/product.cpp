// Exact matmul and conv2d: a product in f64, whose error the norms of the rows and columns bound
// (docs/sums.md), and an exact redo of the outputs that this leaves undecided.
//
// A task owns a tile of the output from start to end, so tasks never wait for each other and memory
// does not grow with the problem. It adds the terms in blocks, each from zero: a term then passes
// through block_terms + blocks additions, not through all of them, and far fewer outputs are
// redone.
#include <bit>
#include <cmath>

#include "plugins/cpu/product_redo.hpp"

namespace isobit::cpu {
namespace {

// A packed block of b fills half of a 1 MiB second cache. Tall tiles repay packing it.
constexpr int64_t most_columns = 256;
constexpr int64_t most_rows = 1032;
constexpr int64_t most_packed_rows = 12;

template <int64_t count>
struct Lines {
  std::array<double, count> squares;
  std::array<uint32_t, count> grains;

  void clear(int64_t used) {
    std::fill_n(squares.begin(), used, 0);
    std::fill_n(grains.begin(), used, ~0U);
  }
  LineTotals from(int64_t first) { return {squares.data() + first, grains.data() + first}; }
  [[nodiscard]] isobit_line line(int64_t at) const {
    const uint32_t least = grains[at] + 1;
    const int exponent =
        least >> 23 != 0 ? static_cast<int>(least >> 23) - 127 : 31 - std::countl_zero(least) - 149;
    return isobit_line_of(squares[at], least == 0 ? ISOBIT_COARSEST_GRAIN : exponent);
  }
};

struct Scratch {
  alignas(64) std::array<double, block_terms * most_columns> panels;
  alignas(64) std::array<double, most_packed_rows * packed_row_stride> packed_rows;
  Lines<most_rows> rows;
  Lines<most_columns> columns;
  alignas(64) std::array<double, most_columns> norms;
  std::array<double, most_columns> spans;
  std::array<double, most_columns> errors;
  std::array<float, most_columns> rounded;
  std::array<int32_t, most_columns> undecided;
  std::array<float, block_terms * most_columns> staging;
  RedoScratch redo;
};

// The fewest tiles that keep every thread busy to the end, unless the application set a chunk.
Tiling choose_tiling(const Context& context, const plugin::Product& problem) {
  const ProductKernels& kernels = *context.kernels.product;
  const auto even = [](int64_t total, int64_t most, int64_t multiple) {
    return round_up(divide_up(total, divide_up(total, std::max(most, multiple))), multiple);
  };
  if (context.chunk > 0) {
    const auto side = static_cast<int64_t>(std::sqrt(static_cast<double>(context.chunk)));
    const int64_t columns = even(problem.columns, std::min(side, most_columns), widest_vector);
    return {even(problem.rows, std::min(context.chunk / columns, most_rows), kernels.tile_rows),
            columns};
  }
  Tiling tiling{even(problem.rows, most_rows, kernels.tile_rows),
                even(problem.columns, most_columns, widest_vector)};
  const auto is_balanced = [&] {
    const int64_t count = tiling.count(problem);
    return 10 * count >= 9 * round_up(count, context.threads);
  };
  constexpr int64_t least_work = int64_t{1} << 19;
  while (!is_balanced() && tiling.rows * tiling.columns * problem.terms > least_work) {
    if (tiling.rows > kernels.tile_rows && 2 * tiling.rows > tiling.columns) {
      tiling.rows = even(problem.rows, tiling.rows - kernels.tile_rows, kernels.tile_rows);
    } else if (tiling.columns > widest_vector) {
      tiling.columns = even(problem.columns, tiling.columns - widest_vector, widest_vector);
    } else {
      break;
    }
  }
  return tiling;
}

class ProductKernel final : public plugin::Kernel {
 public:
  ProductKernel(const Context& context, const plugin::Product& problem)
      : context_(context),
        problem_(problem),
        tiling_(choose_tiling(context, problem)),
        // Off a multiple of 4 KiB, so that the rows of a register tile fall into different sets.
        sums_stride_(tiling_.columns + 8),
        weight_(static_cast<double>(problem.terms) / 2) {
    if (problem.terms > block_terms) {
      weight_ = static_cast<double>(block_terms + divide_up(problem.terms, block_terms));
    }
    scratch_.add<Scratch>(1);
    sums_ = scratch_.add<double>(tiling_.rows * sums_stride_);
    places_ = scratch_.add<Place>(tiling_.rows * tiling_.columns);
  }

  void launch(const isobit_arguments& arguments) const override {
    context_.parallel_for(
        tiling_.count(problem_), scratch_.bytes(), [&](int64_t task, std::byte* memory) {
          Scratch& scratch = *array_at<Scratch>(memory, 0);
          auto* const sums = array_at<double>(memory, sums_);
          const Tile tile = tiling_.tile(problem_, task);
          const ProductOperands operands(context_.kernels, problem_, arguments, tile.batch);
          multiply(operands, tile, sums, scratch);
          const std::span<Place> undecided =
              decide(operands, tile, sums, array_at<Place>(memory, places_), scratch);
          redo_exactly(context_.kernels, problem_, operands, tile, undecided, scratch.redo);
        });
  }

 private:
  void multiply(const ProductOperands& operands, const Tile& tile, double* sums,
                Scratch& scratch) const {
    const ProductKernels& kernels = *context_.kernels.product;
    scratch.rows.clear(tile.rows.count);
    scratch.columns.clear(tiling_.columns);
    if (problem_.terms == 0) std::fill_n(sums, tile.rows.count * sums_stride_, 0);
    for (int64_t block = 0; block * block_terms < problem_.terms; ++block) {
      const Range terms = piece_of(problem_.terms, block_terms, block);
      kernels.pack_columns(operands.read_b(terms, tile.columns, scratch.staging.data()),
                           scratch.panels.data(), scratch.columns.from(0));
      for (int64_t row = 0; row < tile.rows.count; row += kernels.tile_rows) {
        const int64_t left = tile.rows.count - row;
        const int64_t rows = std::min(kernels.tile_rows, left);
        const Block a =
            operands.read_a({tile.rows.first + row, rows}, terms, scratch.staging.data());
        kernels.pack_rows(a, scratch.packed_rows.data(), scratch.rows.from(row));
        Block upcoming{};
        if (a.data != scratch.staging.data() && left > rows) {
          upcoming = {a.data + rows * a.row_stride, a.row_stride, std::min(rows, left - rows),
                      a.columns};
        }
        kernels.multiply(scratch.packed_rows.data(), scratch.panels.data(), rows,
                         tile.columns.count, terms.count, sums + row * sums_stride_, sums_stride_,
                         block == 0, upcoming);
      }
    }
  }

  // Writes every output, and lists those that are not yet right.
  std::span<Place> decide(const ProductOperands& operands, const Tile& tile, double* sums,
                          Place* places, Scratch& scratch) const {
    const Kernels& kernels = context_.kernels;
    const int64_t width = tile.columns.count;
    for (int64_t column = 0; column < tiling_.columns; ++column) {
      const isobit_line line = scratch.columns.line(column);
      scratch.norms[column] = line.norm;
      scratch.spans[column] = line.span;
    }
    size_t count = 0;
    for (int64_t row = 0; row < tile.rows.count; ++row) {
      const Estimates estimates{sums + row * sums_stride_, scratch.errors.data()};
      kernels.product->bound(estimates, width, scratch.rows.line(row), scratch.norms.data(),
                             scratch.spans.data(), weight_);
      if (operands.has_bias()) {
        const float* bias =
            operands.read_bias(tile.rows.first + row, tile.columns, scratch.staging.data());
        kernels.sum->add_columns({bias, 0, 1, width}, estimates);
      }
      const int64_t undecided =
          kernels.sum->decide(estimates, width, problem_.out_dtype, 1, scratch.rounded.data(),
                              scratch.undecided.data());
      operands.write(tile.rows.first + row, tile.columns, scratch.rounded.data());
      for (int64_t at = 0; at < undecided; ++at) {
        places[count++] = {static_cast<uint16_t>(scratch.undecided[at]),
                           static_cast<uint16_t>(row)};
      }
    }
    return {places, count};
  }

  Context context_;
  plugin::Product problem_;
  Tiling tiling_;
  int64_t sums_stride_;
  double weight_;
  plugin::Arena scratch_;
  int64_t sums_ = 0;
  int64_t places_ = 0;
};

}  // namespace

KernelPointer prepare_exact(const Context& context, const plugin::Product& problem) {
  return std::make_unique<ProductKernel>(context, problem);
}

}  // namespace isobit::cpu
