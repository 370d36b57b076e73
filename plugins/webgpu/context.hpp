// A wgpu device and its one queue, with wgpu's errors as exceptions.
#pragma once

#include <mutex>
#include <optional>

#include "plugins/webgpu/limits.hpp"

namespace isobit::webgpu {

class Context {
 public:
  Context(WGPUAdapter adapter, const Limits& limits);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  // wgpu reports an error to the device and not to the caller, so threads take turns. Hold one
  // across every use of the functions below.
  [[nodiscard]] std::unique_lock<std::mutex> take_turn();

  [[nodiscard]] const Limits& limits() const { return limits_; }
  [[nodiscard]] WGPUDevice device() const { return device_.get(); }
  [[nodiscard]] WGPUQueue queue() const { return queue_.get(); }

  // Throws the first error since the last check. A lost device fails every one.
  void check(std::string_view action);

  BufferHandle create_buffer(uint64_t bytes, WGPUBufferUsage usage);
  [[nodiscard]] EncoderHandle start_commands() const;
  // Submits nothing if they have an error, for which wgpu would end the process.
  void submit(EncoderHandle encoder);
  // For all that was submitted. After ISOBIT_TIMEOUT that goes on, and later work waits behind it.
  void wait();

 private:
  void note_error(isobit_status status, const std::string& message);

  Limits limits_;
  std::mutex mutex_;
  std::optional<Error> error_;
  DeviceHandle device_;
  QueueHandle queue_;
};

}  // namespace isobit::webgpu
