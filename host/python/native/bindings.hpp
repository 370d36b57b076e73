// Each adds one part of the extension to its module.
#pragma once

#include "host/python/native/interpreter.hpp"

namespace isobit::python {

void bind_calls(nb::module_& module);
void bind_dlpack(nb::module_& module);
void bind_mpi(nb::module_& module);
void bind_sparse(nb::module_& module);
void bind_views(nb::module_& module);

}  // namespace isobit::python
