// The routes of matmul and conv2d, besides that of prepare_exact.
#pragma once

#include "plugins/cpu/context.hpp"

namespace isobit::cpu {

// Whether an operand is the same at every launch, and for all of the batch. `constants` is as in
// isobit_request.
inline bool is_constant(const isobit_binding* constants, int input, const Matrices& matrices) {
  return constants != nullptr && constants[input].memory != nullptr && matrices.batch.rank == 1 &&
         matrices.batch.strides[0] == 0;
}

// NULL unless b is constant, would be packed at each launch, and fits the limit when it is.
KernelPointer prepare_with_kept_b(const Context& context, const plugin::Product& problem,
                                  int64_t most_bytes, const isobit_binding* constants);

// For a product from and to f64. NULL if the general kernel does it better.
KernelPointer prepare_double_product(const Context& context, const plugin::Product& problem);

struct ResidueOptions {
  bool has_amx;
  bool is_forced;  // Also where it is slower, and with a plain i8 kernel if there is no AMX.
  int64_t workspace_limit;
};

// NULL where the route in f64 is faster, or no tile's lines fit the limit.
KernelPointer prepare_residues(const Context& context, const plugin::Product& problem,
                               const ResidueOptions& options, const isobit_binding* constants);

KernelPointer prepare_fast(const Context& context, const plugin::Product& problem, bool has_amx);

}  // namespace isobit::cpu
