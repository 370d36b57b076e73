// The ops as the few kinds of problem that our backends solve.
#pragma once

#include <isobit/plugin.hpp>
#include <optional>
#include <variant>
#include <vector>

#include "plugins/common/axes.hpp"
#include "plugins/common/elementwise.hpp"
#include "plugins/common/fold_rule.h"
#include "plugins/common/rows.h"

namespace isobit::plugin {

// Output i sums the terms that lie along `terms` from element i of `starts`. As in a Product, the
// dtypes are f32, f16 or bf16.
struct Reduction {
  Dtype dtype;
  Dtype out_dtype;
  int64_t outputs;
  int64_t term_count;
  uint64_t divisor;  // 0 for the mean of nothing.
  Walk starts;
  Walk terms;
  Walk output;
};

// A batch of products a * b + bias. In a convolution, a holds a group's filters, b is the patches
// of an image, and the batch runs over groups and images.
struct Product {
  Dtype dtype;
  Dtype out_dtype;
  Dtype bias_dtype;  // ISOBIT_NO_DTYPE if there is none.
  bool relu;
  int64_t batches;
  int64_t rows;
  int64_t columns;
  int64_t terms;
  Matrices a;
  Matrices b;  // With a window, only its batch is used.
  Matrices bias;
  Matrices output;
  std::optional<Window> window;

  // Which input holds each operand.
  [[nodiscard]] int a_input() const { return window ? 1 : 0; }
  [[nodiscard]] int b_input() const { return window ? 0 : 1; }
  static constexpr int bias_input = 2;
};

// Any other reduction or product. A reduction has its terms in the columns of b, and no a.
struct Fold {
  Folding folding;
  Product product;

  [[nodiscard]] int b_input() const { return folding.multiplies != 0 ? product.b_input() : 0; }
};

// Before it is cut into segments.
struct Scan {
  ScanParameters parameters;
};

struct Stage;

// An op that is made of others. The workspace holds the values between them, and after those each
// stage's own.
struct Sequence {
  std::vector<Stage> stages;
  uint64_t scratch_bytes = 0;
  std::optional<Rows> rows;  // The same op, for a backend that can do it in one kernel.
};

using Problem = std::variant<Elementwise, Reduction, Product, Fold, Scan, Sequence>;

struct Stage {
  Problem problem;
  std::vector<Slot> inputs;
  Slot output;
};

// Refuses an op, dtype or attribute that it does not know.
Problem read_problem(const Request& request);

// A matrix as BLAS takes it: dense along its rows, or if `transposed` along its columns.
struct BlasLayout {
  bool transposed;
  int64_t leading;
};
std::optional<BlasLayout> blas_layout(const Matrices& matrices);

constexpr int64_t divide_up(int64_t value, int64_t divisor) {
  return value / divisor + (value % divisor != 0 ? 1 : 0);
}

constexpr int64_t round_up(int64_t value, int64_t multiple) {
  return divide_up(value, multiple) * multiple;
}

// Lays arrays out one after another in a workspace, aligned for any use.
class Arena {
 public:
  template <class T>
  int64_t add(int64_t count) {
    const int64_t offset = bytes_;
    bytes_ += round_up(count * static_cast<int64_t>(sizeof(T)), 256);
    return offset;
  }
  [[nodiscard]] uint64_t bytes() const { return static_cast<uint64_t>(bytes_); }

 private:
  int64_t bytes_ = 0;
};

}  // namespace isobit::plugin
