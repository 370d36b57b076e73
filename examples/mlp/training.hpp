// Trains the model in f32. Every op is exact, so the weights have the same bits on any machine.
#pragma once

#include "cpu_ops.hpp"
#include "dataset.hpp"

namespace mlp {

FloatModel train(const CpuOps& run, const Examples& examples, int64_t steps);

}  // namespace mlp
