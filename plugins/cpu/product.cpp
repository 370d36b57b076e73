// Exact matmul and conv2d in f64 arithmetic (docs/cpu-products.md).
//
// A task owns a tile of the output from start to end, so tasks never wait for each other and memory
// does not grow with the problem. Only few outputs of many terms are cut into segments instead.
#include "plugins/cpu/product.hpp"

#include "plugins/cpu/product_estimates.hpp"
#include "plugins/cpu/product_plan.hpp"
#include "plugins/cpu/product_redo.hpp"

namespace isobit::cpu {
namespace {

template <class Estimator>
class ProductKernel final : public plugin::Kernel {
 public:
  ProductKernel(const Context& context, const plugin::Product& problem, Tiling largest,
                int64_t row_multiple)
      : context_(context),
        problem_(problem),
        plan_(plan_product(context, problem, largest, row_multiple)),
        rounder_(context_, problem_, plan_.tiling, plan_.segment_terms) {}

  // Segments need not start where blocks of terms do.
  void keep_b(isobit_binding b) {
    if (plan_.segments == 1) kept_b_ = std::make_unique<KeptColumns>(context_, problem_, b);
  }

  [[nodiscard]] uint64_t workspace_bytes() const override {
    if (plan_.segments == 1) return 0;
    return rounder_.bytes() + tiles() * plan_.segments * 2 * tile_size() * sizeof(double);
  }

  void launch(const isobit_arguments& arguments) const override {
    if (plan_.segments > 1) return launch_in_segments(arguments);
    context_.parallel_for(tiles(), rounder_.bytes() + Estimator::bytes_for(plan_.tiling),
                          [&](int64_t task, std::byte* memory) {
                            const Tile tile = plan_.tiling.tile(problem_, task);
                            const ProductOperands operands(context_.kernels, problem_, arguments,
                                                           tile.batch, kept_b_.get());
                            rounder_.round(
                                operands, tile, memory,
                                Estimator(*context_.kernels.product, problem_, operands, tile,
                                          {0, problem_.terms}, memory + rounder_.bytes()));
                          });
  }

 private:
  // A bound grows faster than its terms do, so a segment joins the estimates of short stretches.
  static constexpr int64_t stretch_terms = 4096;

  [[nodiscard]] int64_t tiles() const { return plan_.tiling.count(problem_); }
  [[nodiscard]] int64_t tile_size() const { return plan_.tiling.rows * plan_.tiling.columns; }

  void launch_in_segments(const isobit_arguments& arguments) const {
    std::byte* const workspace = address_of(arguments.workspace);
    const auto partials_of = [&](int64_t task, int64_t row, Range columns) {
      double* const sums = array_at<double>(workspace, rounder_.bytes()) + task * 2 * tile_size() +
                           row * plan_.tiling.columns + columns.first;
      return Estimates{sums, sums + tile_size()};
    };
    context_.parallel_for(
        tiles() * plan_.segments, Estimator::bytes_for(plan_.tiling),
        [&](int64_t task, std::byte* memory) {
          const Tile tile = plan_.tiling.tile(problem_, task / plan_.segments);
          const ProductOperands operands(context_.kernels, problem_, arguments, tile.batch);
          const Range all = piece_of(problem_.terms, plan_.segment_terms, task % plan_.segments);
          std::fill_n(partials_of(task, 0, {}).sums, 2 * tile_size(), 0);
          for (int64_t done = 0; done < all.count; done += stretch_terms) {
            const Estimator estimator(*context_.kernels.product, problem_, operands, tile,
                                      {all.first + done, std::min(stretch_terms, all.count - done)},
                                      memory);
            for (int64_t row = 0; row < tile.rows.count; ++row) {
              merge(partials_of(task, row, {}), estimator(row, {0, tile.columns.count}),
                    tile.columns.count);
            }
          }
        });
    for (int64_t index = 0; index < tiles(); ++index) {
      const Tile tile = plan_.tiling.tile(problem_, index);
      const ProductOperands operands(context_.kernels, problem_, arguments, tile.batch);
      const int64_t first = index * plan_.segments;
      rounder_.round(operands, tile, workspace, [&](int64_t row, Range columns) {
        const Estimates totals = partials_of(first, row, columns);
        for (int64_t task = first + 1; task < first + plan_.segments; ++task)
          merge(totals, partials_of(task, row, columns), columns.count);
        return totals;
      });
    }
  }

  static void merge(Estimates totals, Estimates more, int64_t count) {
#pragma omp simd
    for (int64_t at = 0; at < count; ++at) {
      const isobit_estimate sum = isobit_estimate_add_tightly(
          {totals.sums[at], totals.errors[at] + more.errors[at]}, more.sums[at]);
      totals.sums[at] = sum.sum;
      totals.errors[at] = sum.error;
    }
  }

  Context context_;
  plugin::Product problem_;
  ProductPlan plan_;
  TileRounder rounder_;
  std::unique_ptr<KeptColumns> kept_b_;
};

// No estimate in f64 decides an f64, so every output starts in the later tiers.
class DoubleProductKernel final : public plugin::Kernel {
 public:
  DoubleProductKernel(const Context& context, const plugin::Product& problem)
      : context_(context),
        problem_(problem),
        plan_(plan_product(context, problem, {most_tile_rows / 4, most_tile_columns},
                           context.kernels.product->tile_rows)),
        tiers_(context_, problem_, plan_.tiling, plan_.segment_terms) {}

  [[nodiscard]] uint64_t workspace_bytes() const override {
    return plan_.segments == 1 ? 0 : tiers_.bytes();
  }

  void launch(const isobit_arguments& arguments) const override {
    const auto settle = [&](int64_t index, std::byte* memory) {
      const Tile tile = plan_.tiling.tile(problem_, index);
      Place* place = tiers_.places(memory);
      for (int64_t row = 0; row < tile.rows.count; ++row) {
        for (int64_t column = 0; column < tile.columns.count; ++column)
          *place++ = {static_cast<uint16_t>(column), static_cast<uint16_t>(row)};
      }
      tiers_.settle({context_.kernels, problem_, arguments, tile.batch}, tile,
                    tile.rows.count * tile.columns.count, memory);
    };
    const int64_t tiles = plan_.tiling.count(problem_);
    if (plan_.segments == 1) return context_.parallel_for(tiles, tiers_.bytes(), settle);
    for (int64_t index = 0; index < tiles; ++index) settle(index, address_of(arguments.workspace));
  }

 private:
  Context context_;
  plugin::Product problem_;
  ProductPlan plan_;
  LaterTiers<double> tiers_;
};

// The product of the transposes, in the other order, into the output's transpose.
plugin::Product transposed(plugin::Product problem) {
  std::swap(problem.rows, problem.columns);
  std::swap(problem.a, problem.b);
  for (Matrices* matrices : {&problem.a, &problem.b, &problem.bias, &problem.output})
    std::swap(matrices->rows, matrices->columns);
  return problem;
}

class SwappedInputs final : public plugin::Kernel {
 public:
  SwappedInputs(KernelPointer kernel, bool has_bias)
      : kernel_(std::move(kernel)), has_bias_(has_bias) {}

  [[nodiscard]] uint64_t workspace_bytes() const override { return kernel_->workspace_bytes(); }

  void launch(const isobit_arguments& arguments) const override {
    const std::array inputs{arguments.inputs[1], arguments.inputs[0],
                            arguments.inputs[has_bias_ ? 2 : 0]};
    isobit_arguments swapped = arguments;
    swapped.inputs = inputs.data();
    kernel_->launch(swapped);
  }

 private:
  KernelPointer kernel_;
  bool has_bias_;
};

bool is_thin(const plugin::Product& problem) {
  return problem.rows <= ThinEstimator::largest_tile.rows &&
         (problem.columns >= widest_vector || ThinEstimator::runs_along_terms(problem));
}

KernelPointer prepare_thin(const Context& context, const plugin::Product& problem) {
  Tiling largest = ThinEstimator::largest_tile;
  // Whole columns lie together then, so the threads had better share those than their terms.
  if (ThinEstimator::runs_along_terms(problem))
    largest.columns = std::max((int64_t{1} << 17) / problem.terms, widest_vector);
  return std::make_unique<ProductKernel<ThinEstimator>>(context, problem, largest, problem.rows);
}

auto prepare_packed(const Context& context, const plugin::Product& problem) {
  return std::make_unique<ProductKernel<PackedEstimator>>(
      context, problem, PackedEstimator::largest_tile, context.kernels.product->tile_rows);
}

}  // namespace

KernelPointer prepare_exact(const Context& context, const plugin::Product& problem) {
  if (!problem.window && (problem.columns < problem.rows || !is_thin(problem)) &&
      is_thin(transposed(problem))) {
    return std::make_unique<SwappedInputs>(prepare_thin(context, transposed(problem)),
                                           problem.bias_dtype != ISOBIT_NO_DTYPE);
  }
  if (is_thin(problem)) return prepare_thin(context, problem);
  return prepare_packed(context, problem);
}

KernelPointer prepare_with_kept_b(const Context& context, const plugin::Product& problem,
                                  int64_t most_bytes, const isobit_binding* constants) {
  if (!is_constant(constants, problem.b_input(), problem.b) || problem.window ||
      problem.terms == 0 || is_thin(problem) || is_thin(transposed(problem)) ||
      KeptColumns::bytes_for(problem) > most_bytes)
    return nullptr;
  auto kernel = prepare_packed(context, problem);
  kernel->keep_b(constants[problem.b_input()]);
  return kernel;
}

KernelPointer prepare_double_product(const Context& context, const plugin::Product& problem) {
  if (!context.kernels.product->fuses || problem.rows < 3 || problem.columns < 3) return nullptr;
  return std::make_unique<DoubleProductKernel>(context, problem);
}

}  // namespace isobit::cpu
