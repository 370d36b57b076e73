#include "plugins/cpu/functions.hpp"

#include <isobit/arithmetic/functions.h>

#include <array>

namespace isobit::cpu {

FunctionMap::FunctionMap(const Kernels& kernels, const plugin::Pass& pass)
    : kernels_(kernels.functions), function_(pass.map - MAP_FUNCTION), dtype_(pass.output.dtype) {
  if (element_bytes(dtype_) > 2) return;
  widen_ = kernels.elementwise->select(MAP_CAST, dtype_, ISOBIT_F32);
  narrow_ = kernels.elementwise->select(MAP_CAST, ISOBIT_F32, dtype_);
}

std::optional<int64_t> FunctionMap::run(const std::byte* x, std::byte* y, int64_t count) const {
  const int64_t done = widen_ == nullptr ? kernels_->apply(function_, dtype_, x, y, count)
                                         : run_through_f32(reinterpret_cast<const uint16_t*>(x),
                                                           reinterpret_cast<uint16_t*>(y), count);
  return done < count ? std::optional(done) : std::nullopt;
}

// The f32 result is rounded again, unless it is a tie of the narrower type.
int64_t FunctionMap::run_through_f32(const uint16_t* x, uint16_t* y, int64_t count) const {
  std::array<uint32_t, block_elements> singles{};
  auto* const bytes = reinterpret_cast<std::byte*>(singles.data());
  for (int64_t first = 0; first < count; first += block_elements) {
    const int64_t size = std::min(block_elements, count - first);
    widen_(reinterpret_cast<const std::byte*>(x + first), nullptr, bytes, size, false);
    const int64_t done = kernels_->apply(function_, ISOBIT_F32, bytes, bytes, size);
    if (done < size) return first + done;
    // Every tie ends in twelve zeros, and a whole block is quick to search for those.
    uint32_t suspects = 0;
    for (const uint32_t single : singles) suspects += single % 4096 == 0 ? 1 : 0;
    for (int64_t at = 0; suspects > 0 && at < size; ++at) {
      if (!isobit_is_halfway(dtype_, singles[at])) continue;
      const uint64_t bits = isobit_function_later_tiers(function_, dtype_, x[first + at]);
      if (bits == ISOBIT_UNDECIDED) return first + at;
      singles[at] = isobit_single_bits(dtype_, static_cast<uint32_t>(bits));
    }
    narrow_(bytes, nullptr, reinterpret_cast<std::byte*>(y + first), size, false);
  }
  return count;
}

}  // namespace isobit::cpu
