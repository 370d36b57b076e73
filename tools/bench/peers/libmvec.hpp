#pragma once

#include <functional>

#include "tools/bench/peer.hpp"

namespace isobit::bench {

// y = f(x). The count is a multiple of 16.
using VectorFunction = std::function<void(const std::byte* x, std::byte* y, int64_t count)>;

// glibc's version of the workload's function, on the widest vectors that the processor has. Throws
// if there is none.
VectorFunction find_in_libmvec(const Workload& work);

}  // namespace isobit::bench
