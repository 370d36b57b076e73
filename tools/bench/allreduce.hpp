// An exact allreduce beside MPI's own, on ranks that mpirun starts on this machine.
#pragma once

#include "tools/bench/measure.hpp"

namespace isobit::bench {

std::vector<Benchmark> list_allreduces();
// Where MPI cannot run, the time is NaN, and `peer` says why.
Measurement measure_allreduce(const Device& device, const Benchmark& benchmark,
                              const Settings& /*settings*/);

}  // namespace isobit::bench
