// A random op on dense runs.
#pragma once

#include "plugins/cpu/access.hpp"

namespace isobit::cpu {

class RandomMap {
 public:
  RandomMap(const Kernels& kernels, const plugin::Pass& pass, bool stream);

  // Writes those elements of the pass. Without `to_memory`, `output` is scratch.
  void run(Range range, std::byte* output, bool to_memory) const;

 private:
  Kernels kernels_;
  Dtype dtype_;
  uint64_t seed_;
  StreamPlace start_;
  bool stream_;
  Distribution distribute_;
  MapKernel narrow_ = nullptr;
};

}  // namespace isobit::cpu
