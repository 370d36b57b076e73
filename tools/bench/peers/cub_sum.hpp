#pragma once

#include <cuda_runtime_api.h>

namespace isobit::bench {

// cub::DeviceReduce::Sum, which only nvcc can compile.
cudaError_t cub_sum(void* scratch, size_t& scratch_bytes, bool in_f64, const void* terms,
                    void* total, int count, cudaStream_t stream);

}  // namespace isobit::bench
