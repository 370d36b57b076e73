// The product that has a kernel of its own among the folds.
#pragma once

#include "plugins/cpu/context.hpp"

namespace isobit::cpu {

// For a product from and to f64. NULL if the general kernel does it better.
KernelPointer prepare_double_product(const Context& context, const plugin::Product& problem);

}  // namespace isobit::cpu
