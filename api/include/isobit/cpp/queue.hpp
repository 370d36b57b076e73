// Queues and events, as <isobit/queue.h> describes them.
#pragma once

#include <isobit/queue.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <future>
#include <isobit/cpp/call.hpp>
#include <memory>
#include <span>

namespace isobit {

namespace detail {

// False if the time ran out.
template <class Wait, class Raw>
bool wait_for(Wait wait, Raw raw, std::chrono::nanoseconds limit) {
  const isobit_status status = wait(raw, static_cast<uint64_t>(std::max(limit, {}).count()));
  if (status != ISOBIT_TIMEOUT) check(status);
  return status == ISOBIT_OK;
}

// The bytes of a tensor that is copied whole.
inline uint64_t copied_bytes(const Tensor& tensor, uint64_t other_side) {
  if (!is_contiguous(tensor.layout())) {
    throw Error(ISOBIT_INVALID_ARGUMENT,
                "a queue copies only tensors in C order; run `copy` first");
  }
  if (packed_bytes(tensor.layout()) != other_side) {
    throw Error(ISOBIT_INVALID_ARGUMENT,
                "the tensor has " + std::to_string(packed_bytes(tensor.layout())) +
                    " bytes, but the other side of the copy has " + std::to_string(other_side));
  }
  return other_side;
}

}  // namespace detail

// Whatever tells that the work has ended throws its failure.
class Event {
 public:
  // Takes ownership.
  explicit Event(isobit_event raw) : handle_(raw) {}

  [[nodiscard]] isobit_event raw() const { return handle_.get(); }

  void wait() const { check(isobit_wait(raw(), ISOBIT_FOREVER)); }
  [[nodiscard]] bool wait_for(std::chrono::nanoseconds limit) const {
    return detail::wait_for(isobit_wait, raw(), limit);
  }
  [[nodiscard]] bool poll() const {
    uint32_t done = 0;
    check(isobit_poll(raw(), &done));
    return done != 0;
  }

  // As isobit_on_completion.
  using Completion = std::function<void(isobit_status status, const char* message)>;
  void then(Completion completion) const {
    auto held = std::make_unique<Completion>(std::move(completion));
    check(isobit_on_completion(
        raw(),
        [](void* context, isobit_status status, const char* message) noexcept {
          const std::unique_ptr<Completion> own(static_cast<Completion*>(context));
          (*own)(status, message);
        },
        held.get()));
    std::ignore = held.release();
  }

  [[nodiscard]] std::future<void> future() const {
    const auto promise = std::make_shared<std::promise<void>>();
    std::future<void> result = promise->get_future();
    then([promise](isobit_status status, const char* message) {
      if (status == ISOBIT_OK) return promise->set_value();
      promise->set_exception(std::make_exception_ptr(Error(status, message)));
    });
    return result;
  }

 private:
  Handle<isobit_event, isobit_release_event> handle_;
};

// Its last copy waits for the work as it goes, and can only log a failure; so call finish.
class Queue {
 public:
  explicit Queue(const Device& device) : Queue(device, create(device)) {}
  // Takes ownership.
  Queue(const Device& device, isobit_queue raw) : handle_(raw), device_(device.handle()) {}

  [[nodiscard]] isobit_queue raw() const { return handle_.get(); }

  void launch(const Kernel& kernel, const std::vector<Tensor>& inputs,
              const std::vector<Tensor>& outputs) const {
    check(isobit_enqueue_launch(raw(), kernel.raw(), detail::raw_tensors(inputs).data(),
                                detail::count(inputs), detail::raw_tensors(outputs).data(),
                                detail::count(outputs)));
  }

  [[nodiscard]] std::vector<Tensor> run_all(const std::string& op,
                                            const std::vector<Tensor>& inputs,
                                            const Settings& settings = {}) const {
    return detail::run_with(isobit_enqueue_run, raw(), device_, op, inputs, settings,
                            find_op(op).output_count);
  }
  [[nodiscard]] Tensor run(const std::string& op, const std::vector<Tensor>& inputs,
                           const Settings& settings = {}) const {
    return detail::run_with(isobit_enqueue_run, raw(), device_, op, inputs, settings, 1).front();
  }

  // These three copy whole tensors in C order.
  template <class T, size_t Extent>
  void write(const Tensor& target, std::span<T, Extent> source) const {
    check(isobit_enqueue_write(raw(), target.raw().buffer, target.raw().offset, source.data(),
                               detail::copied_bytes(target, source.size_bytes())));
  }
  template <class T, size_t Extent>
  void read(const Tensor& source, std::span<T, Extent> target) const {
    check(isobit_enqueue_read(raw(), source.raw().buffer, source.raw().offset, target.data(),
                              detail::copied_bytes(source, target.size_bytes())));
  }
  void copy(const Tensor& target, const Tensor& source) const {
    const uint64_t bytes = detail::copied_bytes(source, packed_bytes(target.layout()));
    check(isobit_enqueue_copy(raw(), target.raw().buffer, target.raw().offset, source.raw().buffer,
                              source.raw().offset, detail::copied_bytes(target, bytes)));
  }

  void wait(const Event& event) const { check(isobit_enqueue_wait(raw(), event.raw())); }

  [[nodiscard]] Event record() const {
    isobit_event event;
    check(isobit_record_event(raw(), &event));
    return Event(event);
  }

  void finish() const { check(isobit_finish(raw(), ISOBIT_FOREVER)); }
  [[nodiscard]] bool finish_for(std::chrono::nanoseconds limit) const {
    return detail::wait_for(isobit_finish, raw(), limit);
  }

 private:
  static isobit_queue create(const Device& device) {
    isobit_queue queue;
    check(isobit_create_queue(device.raw(), &queue));
    return queue;
  }

  // A destructor cannot throw the failure that nobody has waited for.
  static isobit_status destroy(isobit_queue queue) {
    const isobit_status status = isobit_destroy_queue(queue);
    if (status != ISOBIT_OK && status != ISOBIT_STALE_HANDLE && status != ISOBIT_DEVICE_LOST) {
      std::fprintf(stderr, "isobit: warning: %s; nobody waited for its queue\n",
                   isobit_last_error());
    }
    return status;
  }

  Handle<isobit_queue, destroy> handle_;
  DeviceHandle device_;
};

}  // namespace isobit
