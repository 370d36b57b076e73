#include "plugins/cpu/product_kept.hpp"

#include "plugins/cpu/product_blocks.hpp"

namespace isobit::cpu {

KeptColumns::KeptColumns(const Context& context, const plugin::Product& problem, isobit_binding b)
    : kernels_(*context.kernels.product),
      values_(allocate_memory(bytes_for(problem))),
      squares_(round_up(problem.columns, widest_vector), 0),
      grains_(squares_.size(), ~uint32_t{0}) {
  // Only b is read.
  const std::array bindings{b, b, b};
  const ProductOperands operands(context.kernels, problem,
                                 {.inputs = bindings.data(), .outputs = bindings.data()}, 0);
  context.parallel_for(divide_up(problem.columns, most_tile_columns), sizeof(BlockScratch<float>),
                       [&](int64_t task, std::byte* memory) {
                         keep(operands, problem.terms,
                              piece_of(problem.columns, most_tile_columns, task), memory);
                       });
}

void KeptColumns::keep(const ProductOperands& operands, int64_t all_terms, Range columns,
                       std::byte* memory) {
  auto& scratch = *array_at<BlockScratch<float>>(memory, 0);
  for (int64_t index = 0; index * block_terms < all_terms; ++index) {
    const Range terms = piece_of(all_terms, block_terms, index);
    kernels_.singles.columns(operands.read_b(terms, columns, scratch.staging.data()), terms.count,
                             scratch.panels.data(),
                             {squares_.data() + columns.first, grains_.data() + columns.first});
    float* const kept = block(terms, columns);
    const int64_t count = terms.count * round_up(columns.count, kernels_.tile_columns);
#pragma omp simd
    for (int64_t at = 0; at < count; ++at) kept[at] = static_cast<float>(scratch.panels[at]);
  }
}

void KeptColumns::widen(Range terms, Range columns, double* panels) const {
  kernels_.widen(block(terms, columns),
                 terms.count * round_up(columns.count, kernels_.tile_columns), panels);
}

void KeptColumns::copy_totals(Range columns, LineTotals<float> totals) const {
  std::copy_n(squares_.begin() + columns.first, columns.count, totals.squares);
  std::copy_n(grains_.begin() + columns.first, columns.count, totals.grains);
}

}  // namespace isobit::cpu
