// What `bench` measures isobit against. Peers are modules of their own, which it loads on demand
// and which are never installed. They are built with the tool, so C++ may cross between them.
#pragma once

#include <isobit/base.h>
#include <isobit/dtype.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace isobit::bench {

enum class Work : uint8_t { matmul, sum, copy, random, function, fourier, rows };

// A peer reads `a` and `b` in their dtype, and keeps its own copy.
struct Workload {
  Work work;
  int64_t batches;  // Of square matrices, rows or transforms.
  int64_t size;     // A matrix's side, a copy's bytes, or a count of elements.
  std::span<const std::byte> a;
  std::span<const std::byte> b;
  int threads;
  int gpu;
  std::string op;
  isobit_dtype dtype;
};

struct Contender {
  std::string name;
  std::function<void()> run;           // Returns when the work is done.
  std::function<void()> rest = [] {};  // Frees the cores for the next contender.
};

}  // namespace isobit::bench

// A module's one symbol. Adds each peer that it has for the workload; may throw.
ISOBIT_EXPORT void isobit_add_peers(const isobit::bench::Workload& workload,
                                    std::vector<isobit::bench::Contender>& peers);
