// Which equations of a recurrence can be solved side by side.
#pragma once

#include "plugins/common/sparse/recurrence.hpp"

namespace isobit::plugin {

// For each equation, the length of the longest chain of others that it needs.
std::vector<uint32_t> find_levels(const Recurrence& recurrence);

}  // namespace isobit::plugin
