// take, the check of a cast, and the nibbles of f4e2m1.
#pragma once

#include <optional>

#include "plugins/cpu/access.hpp"
#include "plugins/cpu/pipeline.hpp"

namespace isobit::cpu {

// Stops at the first element that fails, and returns it.
std::optional<int64_t> map_by_element(const plugin::Pass& pass, const Pipeline::Inputs& inputs,
                                      std::byte* output, Range range);

}  // namespace isobit::cpu
