#include "plugins/cpu/by_element.hpp"

#include <cstring>

#include "plugins/common/by_element.h"

namespace isobit::cpu {
namespace {

uint64_t load(const std::byte* base, int64_t bytes, int64_t offset) {
  if (bytes == 8) return reinterpret_cast<const uint64_t*>(base)[offset];
  if (bytes == 4) return reinterpret_cast<const uint32_t*>(base)[offset];
  if (bytes == 2) return reinterpret_cast<const uint16_t*>(base)[offset];
  return std::to_integer<uint64_t>(base[offset]);
}

// Where one index serves a stretch of dense elements, as in a table of rows, that is one copy.
std::optional<int64_t> take(const plugin::Pass& pass, const Pipeline::Inputs& inputs,
                            std::byte* output, Range range) {
  const Walk& starts = pass.inputs[0].walk;
  const plugin::Elements& indices = pass.inputs[1];
  const Walk& targets = pass.output.walk;
  const int64_t bytes = element_bytes(pass.output.dtype);
  const int64_t index_bytes = element_bytes(indices.dtype);
  const bool has_rows =
      starts.strides[0] == 1 && targets.strides[0] == 1 && indices.walk.strides[0] == 0;
  const int64_t row =
      has_rows ? std::min({starts.sizes[0], targets.sizes[0], indices.walk.sizes[0]}) : 1;
  const int64_t end = range.first + range.count;
  for (int64_t at = range.first; at < end;) {
    const int64_t length = has_rows ? std::min(row - at % row, end - at) : 1;
    const int64_t place = place_of_index(
        indices.dtype, load(inputs[1], index_bytes, walk_offset(&indices.walk, at)), pass.limit);
    if (place < 0) return at;
    std::memcpy(output + walk_offset(&targets, at) * bytes,
                inputs[0] + (walk_offset(&starts, at) + walk_offset(&pass.taken, place)) * bytes,
                static_cast<size_t>(length * bytes));
    at += length;
  }
  return std::nullopt;
}

}  // namespace

std::optional<int64_t> map_by_element(const plugin::Pass& pass, const Pipeline::Inputs& inputs,
                                      std::byte* output, Range range) {
  if (pass.map == MAP_TAKE) return take(pass, inputs, output, range);
  const plugin::Elements x = pass.inputs[0];
  const std::byte* const source = inputs[0];
  const int64_t end = range.first + range.count;
  if (pass.map == MAP_UNPACK) {
    for (int64_t at = range.first; at < end; ++at) {
      const int64_t offset = walk_offset(&x.walk, at);
      output[at] = source[offset >> 1] >> (offset & 1) * 4 & std::byte{15};
    }
  } else {
    const int64_t bytes = element_bytes(x.dtype);
    for (int64_t at = range.first; at < end; ++at) {
      if (!isobit_fits(x.dtype, pass.output.dtype, load(source, bytes, walk_offset(&x.walk, at))))
        return at;
    }
  }
  return std::nullopt;
}

}  // namespace isobit::cpu
