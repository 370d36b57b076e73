// Moving a tensor through the host's memory in pieces, so that it need not fit there twice.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "host/run.hpp"

namespace isobit::host {

// Calls visit(offset, piece) for consecutive pieces of `total` bytes. No element is cut in two.
template <class Visit>
void for_each_piece(uint64_t total, Visit visit) {
  std::vector<std::byte> staging(std::min<uint64_t>(total, uint64_t{4} << 20));
  for (uint64_t offset = 0; offset < total; offset += staging.size()) {
    visit(offset, std::span(staging).first(std::min<uint64_t>(staging.size(), total - offset)));
  }
}

// Passes the tensor's bytes in C order to consume(piece).
template <class Consume>
void stream_out(const View& view, Consume consume) {
  const View source = packed(view);
  for_each_piece(packed_bytes(source.layout), [&](uint64_t offset, std::span<std::byte> piece) {
    source.buffer->memory.read(source.offset + offset, piece.data(), piece.size());
    consume(piece);
  });
}

}  // namespace isobit::host
