// The sparse ops.
#pragma once

#include "plugins/common/sparse/problem.hpp"
#include "plugins/cpu/context.hpp"

namespace isobit::cpu {

KernelPointer prepare_sparse_product(const Context& context, const plugin::Sparse& problem);
KernelPointer prepare_extracts(const Context& context, const plugin::Sparse& problem);
// For a factor, it runs the extract too.
KernelPointer prepare_recurrence(const Context& context, const plugin::Sparse& problem);

inline KernelPointer prepare_sparse(const Context& context, const plugin::Sparse& problem) {
  return problem.is_product() ? prepare_sparse_product(context, problem)
         : problem.recipe     ? prepare_recurrence(context, problem)
                              : prepare_extracts(context, problem);
}

}  // namespace isobit::cpu
