// The largest block first, each into the lowest gap among those that are alive with it.
#include "host/graphs/placement.hpp"

#include <algorithm>
#include <functional>
#include <vector>

#include "host/kernel.hpp"

namespace isobit::host {

uint64_t place(std::span<Lifetime> blocks) {
  std::vector<Lifetime*> order;
  for (Lifetime& block : blocks) order.push_back(&block);
  std::ranges::stable_sort(order, std::greater(), &Lifetime::bytes);
  std::vector<const Lifetime*> placed;  // By offset.
  uint64_t total = 0;
  for (Lifetime* block : order) {
    for (const Lifetime* other : placed) {
      if (other->offset >= block->offset + block->bytes) break;
      if (other->last < block->first || block->last < other->first) continue;
      block->offset = std::max(block->offset, align_workspace(other->offset + other->bytes));
    }
    placed.insert(std::ranges::upper_bound(placed, block->offset, {}, &Lifetime::offset), block);
    total = std::max(total, block->offset + block->bytes);
    if (total > uint64_t{1} << 62) fail(ISOBIT_OUT_OF_MEMORY, "no device holds its intermediates");
  }
  return total;
}

}  // namespace isobit::host
