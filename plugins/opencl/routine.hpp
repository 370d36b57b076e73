// The application's own kernels, from OpenCL C.
#pragma once

#include <isobit/extensions/routines.hpp>

#include "plugins/opencl/context.hpp"

namespace isobit::opencl {

std::unique_ptr<plugin::Routine> build_routine(const Context& context, const isobit_source& source);

}  // namespace isobit::opencl
