// What the peers on NVIDIA's GPUs share.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>

#include "tools/bench/peer.hpp"

namespace isobit::bench::gpu {

template <class T>
constexpr T one = 1;
template <class T>
constexpr T zero = 0;

using Memory = std::shared_ptr<float>;
using Stream = std::shared_ptr<CUstream_st>;

void check(cudaError_t result);

// Repeats `contents` to fill it.
Memory allocate(size_t bytes, std::span<const std::byte> contents);

// Like isobit's launch, a peer waits for its result. `enqueue` throws if it fails.
template <class Enqueue>
Contender waiting(std::string name, const Stream& stream, const Enqueue& enqueue) {
  return {std::move(name), [=] {
            enqueue();
            check(cudaStreamSynchronize(stream.get()));
          }};
}

void add_cublas_peers(const Workload& work, const Stream& stream, std::vector<Contender>& peers);
void add_cudnn_peers(const Workload& work, const Stream& stream, std::vector<Contender>& peers);
void add_cusparse_peers(const Workload& work, const Stream& stream, std::vector<Contender>& peers);

}  // namespace isobit::bench::gpu
