#include "plugins/common/sparse/problem.hpp"

#include <bit>

namespace isobit::plugin {
namespace {

Recipe read_recipe(const Request& request, int64_t kind, Dtype dtype) {
  const auto bits_of = [&](const char* name) {
    return isobit_round_wide(dtype, request.reals(name).front());
  };
  return {kind, dtype, bits_of("shift"), bits_of("threshold"), 1};
}

void add_extract(const Request& request, Sparse& problem, Portion portion) {
  const int64_t entries = element_count(request.outputs()[3 * problem.extracts.size() + 1]);
  const bool keeps_all = portion.below != 0 && portion.diagonal != 0 && portion.above != 0;
  problem.extracts.push_back({portion, entries, keeps_all && entries == problem.pattern.entries()});
}

}  // namespace

KeptRun Pattern::kept(Portion portion, int64_t row) const {
  const auto end = columns.begin() + offsets[row + 1];
  const auto middle = std::lower_bound(columns.begin() + offsets[row], end, row);
  return kept_run(portion, offsets[row], middle - columns.begin(), middle != end && *middle == row,
                  offsets[row + 1]);
}

void Pattern::check_short_indices() const {
  // A factor's keys are twice its entries, and a step may pass their end.
  constexpr int64_t most = (int64_t{1} << 31) - 1024;
  if (entries() + rows() <= most) return;
  throw Error(ISOBIT_UNSUPPORTED, "the matrix has " + std::to_string(entries() + rows()) +
                                      " entries and rows, but the limit is " +
                                      std::to_string(most));
}

std::optional<Sparse> read_sparse(const Request& request) {
  if (request.raw().pattern == nullptr) return std::nullopt;
  const isobit_pattern given = read_sized(request.raw().pattern);
  Sparse problem{.dtype = request.inputs()[Sparse::values_input].dtype,
                 .index_dtype = request.inputs()[Sparse::offsets_input].dtype,
                 .pattern = {{given.offsets, static_cast<size_t>(given.rows + 1)},
                             {given.columns, static_cast<size_t>(given.offsets[given.rows])}}};
  if (problem.dtype != ISOBIT_F64 && problem.dtype != ISOBIT_F32) {
    request.refuse("a matrix of " + dtype_name(problem.dtype));
  }
  const std::string_view op = request.op();
  if (op == "trsv") {
    request.refuse_attributes_but({"shift", "threshold", "lower", "unit_diagonal", "transpose"});
    problem.recipe = read_recipe(request, RECURRENCE_SOLVE, problem.dtype);
    problem.recipe->right_sides = element_count(request.output()) / given.rows;
    problem.lower = request.flag("lower");
    problem.unit_diagonal = request.flag("unit_diagonal");
    problem.transpose = request.flag("transpose");
    return problem;
  }
  if (op == "ilu0" || op == "ic0") {
    request.refuse_attributes_but({"shift", "threshold"});
    const bool is_lu = op == "ilu0";
    problem.recipe =
        read_recipe(request, is_lu ? RECURRENCE_LU : RECURRENCE_CHOLESKY, problem.dtype);
    add_extract(request, problem,
                {.below = 1, .diagonal = 1, .above = is_lu ? 1 : 0, .starts_factor = 1});
    return problem;
  }
  request.refuse_attributes_but({});
  if (op == "extract_lower") {
    add_extract(request, problem, {.below = 1, .diagonal = 1});
  } else if (op == "split_lu") {
    add_extract(request, problem, {.below = 1});
    add_extract(request, problem, {.diagonal = 1, .above = 1});
  } else if (op != "spmv") {
    request.refuse(std::string(op));
  }
  return problem;
}

}  // namespace isobit::plugin
