#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <string_view>

namespace isobit::bench {

// y = op(x) by CUDA's maths library, in f32 or f64. The bytes are a multiple of 16.
cudaError_t cuda_function(std::string_view op, bool in_f64, const void* x, void* y, int64_t bytes,
                          cudaStream_t stream);

// Launches x += y, for one element.
void cuda_add_one(float* x, const float* y, cudaStream_t stream);

}  // namespace isobit::bench
