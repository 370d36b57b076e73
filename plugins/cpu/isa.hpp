// The choice of instruction set.
#pragma once

#include <string>
#include <string_view>

#include "plugins/cpu/simd/kernels.hpp"

namespace isobit::cpu {

// The name of the best one that this processor has.
std::string_view best_isa();

// Throws if the name is unknown, or this processor lacks that instruction set. With AMX, the vector
// kernels are those of AVX-512.
Kernels kernels_for(std::string_view isa, bool has_amx = false);

}  // namespace isobit::cpu
