// What the CPU's peers share.
#pragma once

#include <omp.h>

#include <memory>

#include "tools/bench/peer.hpp"

namespace isobit::bench {

using Memory = std::shared_ptr<float[]>;

// On huge pages, as the CPU plugin's tensors are. Repeats `contents` to fill it.
Memory allocate(size_t bytes, std::span<const std::byte> contents);

template <class Run>
Contender contender(const char* name, int threads, const Run& run) {
  return {name,
          [=] {
            omp_set_num_threads(threads);
            run();
          },
          // OpenMP's idle threads spin for milliseconds.
          [] { omp_pause_resource_all(omp_pause_soft); }};
}

void add_onednn_matmuls(const Workload& work, std::vector<Contender>& peers);
void add_onednn_convolutions(const Workload& work, std::vector<Contender>& peers);
// For one product in f64, or one in f32 with a vector. Throws if there is no OpenBLAS.
Contender openblas_peer(const Workload& work);

}  // namespace isobit::bench
