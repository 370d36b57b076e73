// The ops on a matrix in compressed rows.
#include <isobit/arithmetic/cast.h>

#include <bit>
#include <cmath>

#include "host/errors.hpp"
#include "host/float_environment.hpp"
#include "host/ops/op.hpp"

namespace isobit::host {
namespace {

constexpr Portion whole{.below = true, .above = true, .fills_diagonal = true};
constexpr Portion filled_lower{.below = true, .fills_diagonal = true};
constexpr Portion lower{.below = true, .diagonal = true};
constexpr Portion strictly_lower{.below = true};
constexpr Portion upper{.diagonal = true, .above = true};

// Returns the number of rows.
int64_t check_matrix(const Question& question) {
  check_csr_layouts(question.inputs[0], question.inputs[1], &question.inputs[2]);
  return question.inputs[0].shape[0] - 1;
}

int64_t check_square(const Question& question) {
  const int64_t rows = check_matrix(question);
  if (question.pattern != nullptr) {
    question.pattern->check_columns(
        rows, fmt::format("the matrix has {} rows, and must be square", rows));
  }
  return rows;
}

// `shift` rounded to the values' dtype, and `threshold` rounded down to it, which keeps its
// meaning.
Attributes pivot_rule(const Question& question) {
  const DefaultFloatEnvironment environment;
  const Dtype dtype = question.inputs[2].dtype;
  const double shift = question.real("shift", 0);
  const double threshold = question.real("threshold", 0);
  if (!std::isfinite(shift) || !isobit_fits(ISOBIT_F64, dtype, std::bit_cast<uint64_t>(shift))) {
    invalid("shift is {}, but must be finite in {}", shift, dtype_name(dtype));
  }
  if (!std::isfinite(threshold) || threshold < 0) {
    invalid("threshold is {}, but must be finite and not negative", threshold);
  }
  const auto narrow = [=](double x) {
    return isobit_cast(ISOBIT_F64, dtype, false, std::bit_cast<uint64_t>(x));
  };
  const auto widen = [=](uint64_t bits) {
    return std::bit_cast<double>(isobit_cast(dtype, ISOBIT_F64, false, bits)) + 0.0;
  };
  const uint64_t nearest = narrow(threshold);
  return {{"shift", widen(narrow(shift))},
          {"threshold", widen(widen(nearest) > threshold ? nearest - 1 : nearest)}};
}

Resolution resolve_spmv(const Question& question) {
  const int64_t rows = check_matrix(question);
  const Layout& x = question.inputs[3];
  if (x.rank != 1) invalid("x is {}, but needs one axis", text_of(x));
  if (question.pattern != nullptr) {
    question.pattern->check_columns(x.shape[0], fmt::format("x has {} elements", x.shape[0]));
  }
  return {.inputs = {question.inputs.begin(), question.inputs.end()},
          .output = contiguous_layout(x.dtype, Shape{rows})};
}

Resolution resolve_trsv(const Question& question) {
  const int64_t rows = check_square(question);
  const Layout& b = question.inputs[3];
  if (b.rank < 1 || b.rank > 2 || b.shape[0] != rows) {
    invalid("b is {}, but the matrix has {} rows; b needs as many, in one or two axes", text_of(b),
            rows);
  }
  Resolution resolution{.inputs = {question.inputs.begin(), question.inputs.end()},
                        .attributes = pivot_rule(question),
                        .output = contiguous_layout(b.dtype, shape_of(b))};
  if (question.flag("unit_diagonal") &&
      (question.real("shift", 0) != 0 || question.real("threshold", 0) != 0)) {
    invalid("a unit diagonal takes no shift or threshold");
  }
  resolution.attributes.insert(
      resolution.attributes.end(),
      {{"lower", question.find("lower") == nullptr || question.flag("lower")},
       {"unit_diagonal", question.flag("unit_diagonal")},
       {"transpose", question.flag("transpose")}});
  return resolution;
}

Resolution resolve_portions(const Question& question, std::vector<Portion> portions) {
  const int64_t rows = check_matrix(question);
  if (question.pattern == nullptr) {
    invalid("its outputs' sizes depend on the pattern, so infer them from tensors, not layouts");
  }
  const Dtype index_dtype = question.inputs[0].dtype;
  std::vector<Layout> outputs;
  for (const Portion portion : portions) {
    const int64_t entries = question.pattern->count(portion);
    if (index_dtype == ISOBIT_I32 && entries > INT32_MAX) {
      invalid("i32 cannot count the result's {} entries; use i64 indices", entries);
    }
    outputs.insert(outputs.end(), {contiguous_layout(index_dtype, Shape{rows + 1}),
                                   contiguous_layout(index_dtype, Shape{entries}),
                                   contiguous_layout(question.out_dtype, Shape{entries})});
  }
  return {.inputs = {question.inputs.begin(), question.inputs.end()},
          .output = outputs.front(),
          .later_outputs = {outputs.begin() + 1, outputs.end()},
          .portions = std::move(portions)};
}

Resolution resolve_factor(const Question& question, Portion portion) {
  check_square(question);
  Resolution resolution = resolve_portions(question, {portion});
  resolution.attributes = pivot_rule(question);
  return resolution;
}

Op sparse(Op op, const char* vector = nullptr) {
  op.inputs = {"offsets", "columns", "values"};
  if (vector != nullptr) op.inputs.push_back(vector);
  op.roles = {ISOBIT_INPUT_INDICES, ISOBIT_INPUT_INDICES};
  op.dtypes = {ISOBIT_F64, ISOBIT_F32};
  op.sparse = true;
  return op;
}

}  // namespace

std::vector<Op> sparse_ops() {
  const isobit_attribute_info shift = reals_attribute(
      "shift", "one more term on every diagonal, stored or not; it is rounded to the dtype");
  const isobit_attribute_info threshold =
      reals_attribute("threshold", "a pivot must be above this in magnitude; 0 by default");
  const std::vector<const char*> matrix{"offsets", "columns", "values"};
  constexpr const char* recipe = "the recipe in docs/sparse.md, each step rounded once";
  constexpr const char* moves = "moves bits unchanged";
  return {
      sparse({.name = "spmv",
              .summary = "a sparse matrix times a vector",
              .guarantee = rounds_once,
              .resolve = resolve_spmv},
             "x"),
      sparse({.name = "trsv",
              .summary = "solves with one triangle of a sparse matrix, for each column of b",
              .guarantee = recipe,
              .attributes = {flag_attribute("lower", "which triangle to read; true by default"),
                             flag_attribute("unit_diagonal", "take the diagonal as 1, unread"),
                             flag_attribute("transpose", "solve with that triangle's transpose"),
                             shift, threshold},
              .resolve = resolve_trsv},
             "b"),
      sparse({.name = "ilu0",
              .summary = "the incomplete LU factors as one matrix, without L's unit diagonal",
              .guarantee = recipe,
              .outputs = matrix,
              .attributes = {shift, threshold},
              .resolve = [](const Question& question) { return resolve_factor(question, whole); }}),
      sparse({.name = "ic0",
              .summary = "the incomplete Cholesky factor L, from the lower triangle",
              .guarantee = recipe,
              .outputs = matrix,
              .attributes = {shift, reals_attribute("threshold",
                                                    "a pivot must be above this; 0 by default")},
              .resolve =
                  [](const Question& question) { return resolve_factor(question, filled_lower); }}),
      sparse({.name = "extract_lower",
              .summary = "the entries on and below the diagonal",
              .guarantee = moves,
              .outputs = matrix,
              .resolve =
                  [](const Question& question) { return resolve_portions(question, {lower}); }}),
      sparse(
          {.name = "split_lu",
           .summary = "the entries below the diagonal, and the rest",
           .guarantee = moves,
           .outputs = {"l_offsets", "l_columns", "l_values", "u_offsets", "u_columns", "u_values"},
           .resolve = [](const Question& question) {
             return resolve_portions(question, {strictly_lower, upper});
           }})};
}

}  // namespace isobit::host
