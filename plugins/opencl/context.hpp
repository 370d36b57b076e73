// A device's context, with the queue of calls that name none.
#pragma once

#include <functional>
#include <isobit/extensions/queues.hpp>
#include <span>
#include <vector>

#include "plugins/opencl/api.hpp"

namespace isobit::opencl {

inline cl_mem memory_of(isobit_binding binding) { return reinterpret_cast<cl_mem>(binding.memory); }

// The kernels that went into a queue since someone last looked at how they ended.
struct Commands {
  // Returns the driver's answer.
  cl_int launch(cl_kernel kernel, cl_uint rank, const size_t* threads, const size_t* group_size);

  cl_command_queue queue;
  bool keeps_events;
  std::vector<EventHandle> events{};
};

// Throws if one of them has failed.
void check_events(std::span<const EventHandle> events);

class Context {
 public:
  // Makes one of its own, if none is given.
  Context(cl_device_id device, cl_context given);

  [[nodiscard]] cl_context raw() const { return context_.get(); }
  [[nodiscard]] cl_device_id device() const { return device_; }
  [[nodiscard]] cl_command_queue queue() const { return queue_.get(); }
  [[nodiscard]] QueueHandle create_queue() const;
  [[nodiscard]] Commands commands_for(cl_command_queue queue) const {
    return {queue, keeps_events_};
  }

  void write(isobit_binding target, std::span<const std::byte> source) const;
  void read(isobit_binding source, std::span<std::byte> target) const;

  // Lets `enqueue` add kernels. With no queue, waits for them, also if it throws.
  void run(plugin::Queue* queue, const std::function<void(Commands&)>& enqueue) const;

 private:
  cl_device_id device_;
  ContextHandle context_;
  QueueHandle queue_;
  bool keeps_events_;
};

}  // namespace isobit::opencl
