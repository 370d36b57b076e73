#include "plugins/webgpu/transfers.hpp"

#include <array>
#include <bit>
#include <cstring>

namespace isobit::webgpu {
namespace {

constexpr uint64_t word_bytes = 4;
// The most that passes through the driver's own memory at once.
constexpr uint64_t piece_bytes = 16 << 20;

}  // namespace

void Transfers::write(WGPUBuffer buffer, uint64_t offset, std::span<const std::byte> source) {
  while (!source.empty()) {
    const uint64_t skipped = offset % word_bytes;
    uint64_t bytes = std::min(source.size() / word_bytes * word_bytes, piece_bytes);
    if (skipped == 0 && bytes > 0) {
      write_words(buffer, offset, source.first(bytes));
    } else {
      // No other thread has a turn, so the word's other bytes cannot change meanwhile.
      std::array<std::byte, word_bytes> word{};
      bytes = std::min(source.size(), word_bytes - skipped);
      read_piece(buffer, offset - skipped, word);
      std::memcpy(&word[skipped], source.data(), bytes);
      write_words(buffer, offset - skipped, word);
    }
    offset += bytes;
    source = source.subspan(bytes);
  }
}

// wgpu keeps a copy until the next submission, so a small write needs none of its own.
void Transfers::write_words(WGPUBuffer buffer, uint64_t offset, std::span<const std::byte> source) {
  wgpuQueueWriteBuffer(context_.queue(), buffer, offset, source.data(), source.size());
  context_.check("copy to the device");
  unsent_bytes_ += std::max<uint64_t>(source.size(), 4096);
  if (unsent_bytes_ < 1 << 20) return;
  unsent_bytes_ = 0;
  context_.submit(context_.start_commands());
  context_.wait();
}

void Transfers::read(WGPUBuffer buffer, uint64_t offset, std::span<std::byte> target) {
  for (uint64_t done = 0; done < target.size();) {
    const uint64_t bytes = std::min(target.size() - done, piece_bytes - 2 * word_bytes);
    read_piece(buffer, offset + done, target.subspan(done, bytes));
    done += bytes;
  }
}

void Transfers::read_piece(WGPUBuffer buffer, uint64_t offset, std::span<std::byte> target) {
  const uint64_t skipped = offset % word_bytes;
  const uint64_t bytes = (skipped + target.size() + word_bytes - 1) / word_bytes * word_bytes;
  // After a failure it may still be waiting to be mapped, and so is not used again.
  BufferHandle staging = std::move(staging_);
  if (!staging || wgpuBufferGetSize(staging.get()) < bytes) {
    staging = context_.create_buffer(std::bit_ceil(bytes),
                                     WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst);
  }
  EncoderHandle encoder = context_.start_commands();
  wgpuCommandEncoderCopyBufferToBuffer(encoder.get(), buffer, offset - skipped, staging.get(), 0,
                                       bytes);
  context_.submit(std::move(encoder));
  unsent_bytes_ = 0;

  const Signal mapping;
  wgpuBufferMapAsync(
      staging.get(), WGPUMapMode_Read, 0, bytes,
      {.mode = WGPUCallbackMode_AllowSpontaneous,
       .callback = [](WGPUMapAsyncStatus status, WGPUStringView, void* shared,
                      void*) { Signal::answer(shared, status == WGPUMapAsyncStatus_Success); },
       .userdata1 = mapping.share()});
  context_.wait();
  if (!mapping.is_set())
    throw Error(ISOBIT_OUT_OF_MEMORY, "cannot map memory to copy from the device");
  const void* mapped = wgpuBufferGetConstMappedRange(staging.get(), 0, bytes);
  std::memcpy(target.data(), static_cast<const std::byte*>(mapped) + skipped, target.size());
  wgpuBufferUnmap(staging.get());
  context_.check("copy from the device");
  staging_ = std::move(staging);
}

}  // namespace isobit::webgpu
