// Laying out blocks in one arena, so that those that are never alive together share memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace isobit::host {

struct Lifetime {
  uint64_t bytes;
  size_t first;  // The ops that use it.
  size_t last;
  uint64_t offset = 0;
};

// Sets each offset to a multiple of 256, and returns the arena's bytes.
uint64_t place(std::span<Lifetime> blocks);

}  // namespace isobit::host
