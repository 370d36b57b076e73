// The elementary functions on dense runs, for one instruction set.
#pragma once

#include <isobit/dtype.h>

#include <cstddef>
#include <cstdint>

namespace isobit::cpu {

struct FunctionKernels {
  // y = function(x), by a code of <isobit/arithmetic/functions.h>; in f64 or f32. y may be x.
  // Returns the index of the first element that no tier decides, or `count`.
  int64_t (*apply)(int function, isobit_dtype dtype, const std::byte* x, std::byte* y,
                   int64_t count);
};

const FunctionKernels* function_kernels(int64_t target);

}  // namespace isobit::cpu
