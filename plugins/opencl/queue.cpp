#include "plugins/opencl/queue.hpp"

namespace isobit::opencl {
namespace {

struct Event final : plugin::Event {
  bool poll() override {
    cl_int status = CL_QUEUED;
    check_ending(clGetEventInfo(marker.get(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
                                &status, nullptr));
    check_ending(status);
    // A driver may never reach the marker after a kernel that failed.
    check_events(kernels);
    return status == CL_COMPLETE;
  }

  EventHandle marker;
  std::vector<EventHandle> kernels;
};

// OpenCL 1.2 pins memory only as a buffer that is mapped.
class Pinned final : public plugin::Pinned {
 public:
  Pinned(const Context& context, uint64_t bytes)
      : queue_(context.queue()),
        buffer_(create<MemoryHandle>("pin " + std::to_string(bytes) + " bytes", clCreateBuffer,
                                     context.raw(), CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR,
                                     bytes, nullptr)),
        address_(create<void*>("map pinned memory", clEnqueueMapBuffer, queue_, buffer_.get(),
                               CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, nullptr,
                               nullptr)) {}
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;
  ~Pinned() override {
    clEnqueueUnmapMemObject(queue_, buffer_.get(), address_, 0, nullptr, nullptr);
    clFinish(queue_);
  }

  [[nodiscard]] void* address() const override { return address_; }

 private:
  cl_command_queue queue_;
  MemoryHandle buffer_;
  void* address_;
};

}  // namespace

void Queue::flush(cl_int result, std::string_view action) const {
  check_ending(clFlush(queue_.get()));
  check(result, action);
}

void Queue::write(isobit_binding target, std::span<const std::byte> source) {
  flush(clEnqueueWriteBuffer(queue_.get(), memory_of(target), CL_FALSE, target.offset,
                             source.size(), source.data(), 0, nullptr, nullptr),
        "copy to the device");
}

void Queue::read(isobit_binding source, std::span<std::byte> target) {
  flush(clEnqueueReadBuffer(queue_.get(), memory_of(source), CL_FALSE, source.offset, target.size(),
                            target.data(), 0, nullptr, nullptr),
        "copy from the device");
}

void Queue::copy(isobit_binding target, isobit_binding source, uint64_t bytes) {
  flush(clEnqueueCopyBuffer(queue_.get(), memory_of(source), memory_of(target), source.offset,
                            target.offset, bytes, 0, nullptr, nullptr),
        "copy on the device");
}

std::unique_ptr<plugin::Event> Queue::record() {
  auto event = std::make_unique<Event>();
  cl_event marker = nullptr;
  const cl_int result = clEnqueueMarkerWithWaitList(queue_.get(), 0, nullptr, &marker);
  event->marker.reset(marker);
  flush(result, "record an event");
  event->kernels.swap(commands_.events);
  return event;
}

void Queue::wait(plugin::Event& event) {
  cl_event marker = static_cast<Event&>(event).marker.get();
  flush(clEnqueueBarrierWithWaitList(queue_.get(), 1, &marker, nullptr), "wait for an event");
}

std::unique_ptr<plugin::Pinned> allocate_pinned(const Context& context, uint64_t bytes) {
  return std::make_unique<Pinned>(context, bytes);
}

}  // namespace isobit::opencl
