// The application's own kernels, from SPIR-V.
#pragma once

#include <isobit/extensions/routines.hpp>

#include "plugins/level_zero/context.hpp"

namespace isobit::level_zero {

std::unique_ptr<plugin::Routine> build_routine(Context& context, const isobit_source& source);

}  // namespace isobit::level_zero
