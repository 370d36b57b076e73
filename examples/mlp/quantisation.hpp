// Turns the trained model into integers, with one scale for each layer.
#pragma once

#include "cpu_ops.hpp"
#include "dataset.hpp"

namespace mlp {

// The first of `examples` show how large the hidden layer's sums grow.
IntegerModel quantise(const CpuOps& run, const FloatModel& model, const Examples& examples);

}  // namespace mlp
