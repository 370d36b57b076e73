// What a call costs from Python.
#pragma once

#include "tools/bench/measure.hpp"

namespace isobit::bench {

Benchmark python_call_benchmark();

}  // namespace isobit::bench
