// Moving bytes between the host and a buffer. WebGPU itself moves only whole words.
#pragma once

#include <span>

#include "plugins/webgpu/context.hpp"

namespace isobit::webgpu {

// The caller holds the context's turn.
class Transfers {
 public:
  explicit Transfers(Context& context) : context_(context) {}

  // What is written reaches the buffer before any later command runs.
  void write(WGPUBuffer buffer, uint64_t offset, std::span<const std::byte> source);
  void read(WGPUBuffer buffer, uint64_t offset, std::span<std::byte> target);

 private:
  void write_words(WGPUBuffer buffer, uint64_t offset, std::span<const std::byte> source);
  void read_piece(WGPUBuffer buffer, uint64_t offset, std::span<std::byte> target);

  Context& context_;
  BufferHandle staging_;
  uint64_t unsent_bytes_ = 0;
};

}  // namespace isobit::webgpu
