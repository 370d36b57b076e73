// The ops on accumulators.
#pragma once

#include "plugins/cpu/context.hpp"

namespace isobit::cpu {

// NULL if the op is of another kind.
KernelPointer prepare_accumulation(const Context& context, const plugin::Request& request);

}  // namespace isobit::cpu
