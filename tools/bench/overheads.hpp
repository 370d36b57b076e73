// What a call costs beside its arithmetic.
#pragma once

#include "tools/bench/measure.hpp"

namespace isobit::bench {

std::vector<Benchmark> list_overheads();
Measurement measure_overhead(const Device& device, const Benchmark& benchmark,
                             const Settings& settings);

}  // namespace isobit::bench
