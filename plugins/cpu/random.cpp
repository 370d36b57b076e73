#include "plugins/cpu/random.hpp"

#include <array>
#include <cstring>

namespace isobit::cpu {
namespace {

// Short pieces let the stores of one drain while the next is computed.
constexpr int64_t piece_blocks = 128;

// A piece that starts inside a block ends in one more.
struct alignas(64) Piece : std::array<uint32_t, 4 * (piece_blocks + random_step)> {};

}  // namespace

RandomMap::RandomMap(const Kernels& kernels, const plugin::Pass& pass, bool stream)
    : kernels_(kernels),
      dtype_(pass.output.dtype),
      seed_(pass.seed),
      start_(pass.start),
      stream_(stream),
      distribute_(kernels.random->select(pass.map, dtype_)) {
  if (element_bytes(dtype_) == 2)
    narrow_ = kernels.elementwise->select(MAP_CAST, ISOBIT_F32, dtype_);
}

void RandomMap::run(Range range, std::byte* output, bool to_memory) const {
  const bool stream = stream_ && to_memory;
  const int64_t per_block = elements_per_block(dtype_);
  const int64_t bytes = element_bytes(dtype_);
  Piece words;
  Piece values;
  for (int64_t done = 0; done < range.count; done += piece_blocks * per_block) {
    const int64_t count = std::min(piece_blocks * per_block, range.count - done);
    const StreamPlace place = place_in_stream(dtype_, start_.element + range.first + done);
    const int64_t blocks = divide_up(place.element + count, per_block);
    kernels_.random->generate(seed_, start_.block + place.block, blocks, words.data());
    if (distribute_ != nullptr) distribute_(words.data(), blocks, dtype_, values.data());
    const auto* source = reinterpret_cast<const std::byte*>(
        (distribute_ != nullptr ? values : words).data() + place.element * 4 / per_block);
    std::byte* const target = output + done * bytes;
    if (narrow_ != nullptr) {
      narrow_(source, nullptr, target, count, stream);
    } else if (stream) {
      kernels_.blocks->stream(source, target, count * bytes);
    } else {
      std::memcpy(target, source, static_cast<size_t>(count * bytes));
    }
  }
}

}  // namespace isobit::cpu
