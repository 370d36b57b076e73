// A constant b, packed and measured once. It is kept in f32, so that a launch reads half as many
// bytes from memory, in order, and only has to widen them.
#pragma once

#include <vector>

#include "plugins/cpu/memory.hpp"
#include "plugins/cpu/product_operands.hpp"
#include "plugins/cpu/simd/product.hpp"

namespace isobit::cpu {

class KeptColumns {
 public:
  static int64_t bytes_for(const plugin::Product& problem) {
    return problem.terms * round_up(problem.columns, widest_vector) * int64_t{sizeof(float)};
  }

  KeptColumns(const Context& context, const plugin::Product& problem, isobit_binding b);

  // In both, the first column is a multiple of widest_vector. The terms are one whole block.
  void widen(Range terms, Range columns, double* panels) const;
  void copy_totals(Range columns, LineTotals<float> totals) const;

 private:
  void keep(const ProductOperands& operands, int64_t all_terms, Range columns, std::byte* memory);
  [[nodiscard]] float* block(Range terms, Range columns) const {
    return reinterpret_cast<float*>(values_.get()) + terms.first * std::ssize(squares_) +
           columns.first * terms.count;
  }

  const ProductKernels& kernels_;
  OwnedMemory values_;  // For each block of terms, the panels of all the columns.
  std::vector<double> squares_;
  std::vector<uint32_t> grains_;
};

}  // namespace isobit::cpu
