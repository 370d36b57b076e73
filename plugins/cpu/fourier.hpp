// The Fourier transforms on the host's threads.
#pragma once

#include "plugins/common/fourier/tables.hpp"
#include "plugins/cpu/context.hpp"

namespace isobit::cpu {

KernelPointer prepare_fourier(const Context& context, const plugin::Fourier& problem,
                              plugin::FourierCache& cache);

}  // namespace isobit::cpu
