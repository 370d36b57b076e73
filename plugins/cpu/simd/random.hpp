// Random words, and the values that are made of them, for one instruction set.
#pragma once

#include <isobit/dtype.h>

#include <cstdint>

#include "plugins/common/maps.h"

namespace isobit::cpu {

// Both kernels work in whole steps of this many blocks, and their arrays need room for that.
inline constexpr int64_t random_step = 16;

// Makes f64 values for f64, and otherwise f32 values that are yet to be cast.
using Distribution = void (*)(const uint32_t* words, int64_t blocks, isobit_dtype dtype,
                              void* values);

struct RandomKernels {
  void (*generate)(uint64_t seed, uint64_t first_block, int64_t blocks, uint32_t* words);
  // NULL for the words themselves.
  Distribution (*select)(Map map, isobit_dtype dtype);
};

const RandomKernels* random_kernels(int64_t target);

}  // namespace isobit::cpu
