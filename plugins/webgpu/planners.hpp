// From requests to plans. Each adds its steps, or throws ISOBIT_UNSUPPORTED with the reason.
#pragma once

#include "plugins/webgpu/plan.hpp"

namespace isobit::webgpu {

// These refuse any op that is not theirs.
void plan_elementwise(Plan& plan, const plugin::Request& request);
void plan_sparse(Plan& plan, const plugin::Request& request);

void plan_reduction(Plan& plan, const plugin::Request& request);
void plan_matmul(Plan& plan, const plugin::Request& request);
void plan_cumsum(Plan& plan, const plugin::Request& request);

// The steps of plan_sparse.
void plan_extracts(Plan& plan, const plugin::Sparse& problem);
void plan_equations(Plan& plan, const plugin::Request& request, const plugin::Sparse& problem);

// Refuses inputs other than f32, i32 and u32, and an output with no format.
void require_word_inputs(const plugin::Request& request);

Plan make_plan(const plugin::Request& request, const Limits& limits);

}  // namespace isobit::webgpu
