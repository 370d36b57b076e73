// The application's own kernels, from CUDA source or PTX.
#pragma once

#include <isobit/extensions/routines.hpp>

#include "plugins/cuda/context.hpp"

namespace isobit::cuda {

std::unique_ptr<plugin::Routine> build_routine(Context& context, const isobit_source& source);

}  // namespace isobit::cuda
