// What all products share: tiles of the output, and the operands as blocks of float or double.
#pragma once

#include "plugins/cpu/access.hpp"

namespace isobit::cpu {

class KeptColumns;

struct Tile {
  int64_t batch;
  Range rows;
  Range columns;
};

struct Tiling {
  int64_t rows;
  int64_t columns;

  [[nodiscard]] int64_t count(const plugin::Product& problem) const {
    return problem.batches * divide_up(problem.rows, rows) * divide_up(problem.columns, columns);
  }

  [[nodiscard]] Tile tile(const plugin::Product& problem, int64_t index) const {
    const int64_t across = divide_up(problem.columns, columns);
    const int64_t down = divide_up(problem.rows, rows);
    return {index / across / down, piece_of(problem.rows, rows, index / across % down),
            piece_of(problem.columns, columns, index % across)};
  }
};

// The operands of one product in the batch. Each `staging` has room for what is asked for.
template <class Real>
class OperandsOf {
 public:
  OperandsOf(const Kernels& kernels, const plugin::Product& problem,
             const isobit_arguments& arguments, int64_t batch, const KeptColumns* kept_b = nullptr);

  [[nodiscard]] const RealTensor<Real>& a() const { return a_; }
  [[nodiscard]] const RealTensor<Real>& b() const { return b_; }
  [[nodiscard]] const RealTensor<Real>& output() const { return output_; }
  [[nodiscard]] const KeptColumns* kept_b() const { return kept_b_; }
  [[nodiscard]] bool has_patches() const { return problem_.window.has_value(); }
  [[nodiscard]] bool has_bias() const { return problem_.bias_dtype != ISOBIT_NO_DTYPE; }

  BlockOf<Real> read_a(Range rows, Range terms, Real* staging) const {
    return a_.read_block(problem_.a.rows, rows, problem_.a.columns, terms, staging);
  }
  BlockOf<Real> read_b(Range terms, Range columns, Real* staging) const;
  // Whether read_column takes a few columns of b faster than read_b does.
  [[nodiscard]] bool reads_by_column() const {
    return has_patches() || problem_.b.columns.strides[0] != 1;
  }
  const Real* read_column(Range terms, int64_t column, Real* staging) const;
  const Real* read_bias(int64_t row, Range columns, Real* staging) const;
  [[nodiscard]] Real bias(int64_t row, int64_t column) const {
    Real staging = 0;
    return *read_bias(row, {column, 1}, &staging);
  }

  // Applies relu, if asked for, to `values`, and stores them.
  void write(int64_t row, Range columns, Real* values) const;
  void write_bits(int64_t row, int64_t column, uint64_t bits) const {
    output_.write_bits(
        walk_offset(&problem_.output.rows, row) + walk_offset(&problem_.output.columns, column),
        problem_.relu ? isobit_relu(problem_.out_dtype, bits) : bits);
  }

 private:
  void read_patch_row(int64_t term, Range columns, Real* target) const;

  const plugin::Product& problem_;
  RealTensor<Real> a_;
  RealTensor<Real> b_;
  RealTensor<Real> output_;
  RealTensor<Real> bias_;
  const KeptColumns* kept_b_;
};

using ProductOperands = OperandsOf<float>;

}  // namespace isobit::cpu
