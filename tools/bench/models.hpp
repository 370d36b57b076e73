// Whole models, with seeded weights, beside PyTorch.
#pragma once

#include "tools/bench/measure.hpp"

namespace isobit::bench {

std::vector<Benchmark> list_models();
Measurement measure_model(const Device& device, const Benchmark& benchmark,
                          const Settings& settings);

}  // namespace isobit::bench
