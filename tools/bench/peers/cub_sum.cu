#include <cub/device/device_reduce.cuh>

#include "tools/bench/peers/cub_sum.hpp"

cudaError_t isobit::bench::cub_sum(void* scratch, size_t& scratch_bytes, bool in_f64,
                                   const void* terms, void* total, int count, cudaStream_t stream) {
  const auto sum = [&](auto* typed) {
    return cub::DeviceReduce::Sum(scratch, scratch_bytes,
                                  static_cast<const std::decay_t<decltype(*typed)>*>(terms), typed,
                                  count, stream);
  };
  return in_f64 ? sum(static_cast<double*>(total)) : sum(static_cast<float*>(total));
}
