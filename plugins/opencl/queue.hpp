// Queues as OpenCL's own, with their events and pinned memory.
#pragma once

#include "plugins/opencl/context.hpp"

namespace isobit::opencl {

class Queue final : public plugin::Queue {
 public:
  Queue(const Context& context, QueueHandle queue)
      : queue_(std::move(queue)), commands_(context.commands_for(queue_.get())) {}
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue() override { clFinish(queue_.get()); }

  Commands& commands() { return commands_; }

  void write(isobit_binding target, std::span<const std::byte> source) override;
  void read(isobit_binding source, std::span<std::byte> target) override;
  void copy(isobit_binding target, isobit_binding source, uint64_t bytes) override;
  std::unique_ptr<plugin::Event> record() override;
  void wait(plugin::Event& event) override;
  void* native_handle() override { return queue_.get(); }

 private:
  void flush(cl_int result, std::string_view action) const;

  QueueHandle queue_;
  Commands commands_;
};

std::unique_ptr<plugin::Pinned> allocate_pinned(const Context& context, uint64_t bytes);

}  // namespace isobit::opencl
