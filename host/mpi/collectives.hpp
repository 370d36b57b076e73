// The calls of <isobit/mpi.h>, with its arguments unchecked.
#pragma once

#include <isobit/mpi.h>

#include "host/mpi/local.hpp"

namespace isobit::mpi {

Held allreduce(Team& team, isobit_device device, const isobit_call* call, const isobit_tensor* x);
Held matmul(Team& team, isobit_device device, const isobit_call* call, isobit_mpi_split split,
            std::span<const isobit_tensor> inputs);

// Throws unless its op is one of these.
isobit_call read_call(const isobit_call* call, std::initializer_list<std::string_view> ops);

}  // namespace isobit::mpi
