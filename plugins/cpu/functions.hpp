// An elementary function on dense runs.
#pragma once

#include <optional>

#include "plugins/cpu/context.hpp"

namespace isobit::cpu {

class FunctionMap {
 public:
  FunctionMap(const Kernels& kernels, const plugin::Pass& pass);

  // y may be x. Stops at the first element that no tier decides, and returns it.
  std::optional<int64_t> run(const std::byte* x, std::byte* y, int64_t count) const;

 private:
  int64_t run_through_f32(const uint16_t* x, uint16_t* y, int64_t count) const;

  const FunctionKernels* kernels_;
  int function_;
  Dtype dtype_;
  MapKernel widen_ = nullptr;
  MapKernel narrow_ = nullptr;
};

}  // namespace isobit::cpu
