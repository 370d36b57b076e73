#include "plugins/opencl/context.hpp"

#include "plugins/opencl/discovery.hpp"
#include "plugins/opencl/queue.hpp"

namespace isobit::opencl {
namespace {

ContextHandle context_for(cl_device_id device, cl_context given) {
  if (given == nullptr) {
    return create<ContextHandle>("create a context", clCreateContext, nullptr, 1, &device, nullptr,
                                 nullptr);
  }
  check(clRetainContext(given), "keep the context");
  return ContextHandle(given);
}

}  // namespace

cl_int Commands::launch(cl_kernel kernel, cl_uint rank, const size_t* threads,
                        const size_t* group_size) {
  cl_event raw = nullptr;
  const cl_int result = clEnqueueNDRangeKernel(queue, kernel, rank, nullptr, threads, group_size, 0,
                                               nullptr, keeps_events ? &raw : nullptr);
  if (EventHandle event{raw}) events.push_back(std::move(event));
  return result;
}

void check_events(std::span<const EventHandle> events) {
  for (const EventHandle& event : events) {
    check_ending(query<cl_int>(clGetEventInfo, event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS));
  }
}

Context::Context(cl_device_id device, cl_context given)
    : device_(device),
      context_(context_for(device, given)),
      queue_(create_queue()),
      // clFinish need not report a kernel that was killed. NVIDIA's does, and its events are slow.
      keeps_events_(!is_nvidia(device)) {}

QueueHandle Context::create_queue() const {
  return create<QueueHandle>("create a queue", clCreateCommandQueue, raw(), device_, 0);
}

// A blocking write may return once the source can be reused, which is too early for other queues.
void Context::write(isobit_binding target, std::span<const std::byte> source) const {
  check(clEnqueueWriteBuffer(queue(), memory_of(target), CL_TRUE, target.offset, source.size(),
                             source.data(), 0, nullptr, nullptr),
        "copy to the device");
  check_ending(clFinish(queue()));
}

void Context::read(isobit_binding source, std::span<std::byte> target) const {
  check(clEnqueueReadBuffer(queue(), memory_of(source), CL_TRUE, source.offset, target.size(),
                            target.data(), 0, nullptr, nullptr),
        "copy from the device");
}

void Context::run(plugin::Queue* given, const std::function<void(Commands&)>& enqueue) const {
  if (given != nullptr) {
    Commands& commands = static_cast<Queue*>(given)->commands();
    enqueue(commands);
    return check_ending(clFlush(commands.queue));
  }
  Commands commands = commands_for(queue());
  try {
    enqueue(commands);
  } catch (...) {
    check_ending(clFinish(queue()));
    throw;
  }
  check_ending(clFinish(queue()));
  check_events(commands.events);
}

}  // namespace isobit::opencl
