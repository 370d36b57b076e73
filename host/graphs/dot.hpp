#pragma once

#include "host/graphs/recording.hpp"

namespace isobit::host {

// For Graphviz. An edge is solid where an op reads what another wrote, and dashed where it only
// overwrites what that read or wrote.
std::string to_dot(const Recording& recording);

}  // namespace isobit::host
