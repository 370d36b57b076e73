#include "plugins/webgpu/planners.hpp"

namespace isobit::webgpu {

void require_word_inputs(const plugin::Request& request) {
  const std::string op(request.op());
  const Dtype dtype = request.inputs()[0].dtype;
  if (dtype != ISOBIT_F32 && dtype != ISOBIT_I32 && dtype != ISOBIT_U32)
    request.refuse(op + " of " + dtype_name(dtype));
  if (!has_format(request.output().dtype))
    request.refuse(op + " into " + dtype_name(request.output().dtype));
}

void plan_sparse(Plan& plan, const plugin::Request& request) {
  const plugin::Sparse problem = *plugin::read_sparse(request);
  if (problem.dtype != ISOBIT_F32)
    throw Error(ISOBIT_UNSUPPORTED, "the matrix is " + dtype_name(problem.dtype) +
                                        ", but must be f32; cast it, as --as f32 does");
  problem.pattern.check_short_indices();
  plan.check_reach(4 * problem.pattern.entries());
  plan_extracts(plan, problem);
  if (problem.is_product() || problem.recipe) plan_equations(plan, request, problem);
  plan.check_reach(4 * std::ssize(plan.table));
}

Plan make_plan(const plugin::Request& request, const Limits& limits) {
  using Planner = void (*)(Plan&, const plugin::Request&);
  constexpr std::pair<std::string_view, Planner> planners[] = {
      {"sum", plan_reduction},  {"mean", plan_reduction}, {"amax", plan_reduction},
      {"amin", plan_reduction}, {"matmul", plan_matmul},  {"cumsum", plan_cumsum}};
  Planner planner = request.raw().pattern != nullptr ? plan_sparse : plan_elementwise;
  for (const auto& [op, own] : planners) {
    if (op == request.op()) planner = own;
  }
  Plan plan(limits);
  planner(plan, request);
  return plan;
}

}  // namespace isobit::webgpu
