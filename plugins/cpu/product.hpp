// The routes of matmul and conv2d, besides that of prepare_exact.
#pragma once

#include "plugins/cpu/context.hpp"

namespace isobit::cpu {

// For a product from and to f64. NULL if the general kernel does it better.
KernelPointer prepare_double_product(const Context& context, const plugin::Product& problem);

struct ResidueOptions {
  bool has_amx;
  bool is_forced;  // Also where it is slower, and with a plain i8 kernel if there is no AMX.
  int64_t workspace_limit;
};

// NULL where the route in f64 is faster, or no tile's lines fit the limit. `constants` is as in
// isobit_request.
KernelPointer prepare_residues(const Context& context, const plugin::Product& problem,
                               const ResidueOptions& options, const isobit_binding* constants);

KernelPointer prepare_fast(const Context& context, const plugin::Product& problem, bool has_amx);

}  // namespace isobit::cpu
