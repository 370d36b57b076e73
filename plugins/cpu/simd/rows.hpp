// The steps of softmax and layer_norm on a dense row of f32, for one instruction set. A result may
// be written over x.
#pragma once

#include <isobit/arithmetic/estimate.h>

namespace isobit::cpu {

struct RowKernels {
  // With a NaN it is anything, since the row's sum is then NaN as well.
  float (*maximum)(const float* x, int64_t count);
  void (*subtract)(const float* x, float amount, int64_t count, float* result);
  isobit_estimate (*squares)(const float* x, int64_t count);
  // x / divisor, and unless gamma is NULL, then fma(that, gamma, beta). NaN is canonical.
  void (*divide)(const float* x, float divisor, const float* gamma, const float* beta,
                 int64_t count, float* result);
};

const RowKernels* row_kernels(int64_t target);

}  // namespace isobit::cpu
