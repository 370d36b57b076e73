// A point in a queue, and how the work up to it has ended.
#pragma once

#include <condition_variable>

#include "host/device.hpp"
#include "host/queues/completions.hpp"

namespace isobit::host {

// Clock::time_point::max() for no limit.
Clock::time_point deadline_in(uint64_t nanoseconds);
[[noreturn]] void throw_timeout(const Device& device, uint64_t nanoseconds);

// An event of the plugin's. It must not outlive its device.
class Marker {
 public:
  Marker(const Device& device, isobit_plugin_queue* queue);
  Marker(const Marker&) = delete;
  Marker& operator=(const Marker&) = delete;
  ~Marker();

  [[nodiscard]] isobit_plugin_event* raw() const { return raw_; }
  // Throws if the work has ended badly.
  [[nodiscard]] bool poll() const;

 private:
  const Device& device_;
  isobit_plugin_event* raw_ = nullptr;
};

// The position in a queue up to which the application has been told of its failures.
using Reported = std::atomic<uint64_t>;

class Event {
 public:
  static constexpr HandleKind handle_kind = HandleKind::event;

  Event(std::shared_ptr<Device> device, std::shared_ptr<Reported> reported)
      : device_(std::move(device)), reported_(std::move(reported)) {}

  [[nodiscard]] const Device* handle_owner() const { return device_.get(); }
  [[nodiscard]] bool is_inherited() const { return generation_ != fork_generation(); }

  // For its queue.
  void set_marker(std::shared_ptr<Marker> marker);
  void complete(uint64_t position, const Failure& failure) noexcept;

  [[nodiscard]] bool is_done() const { return is_done_; }
  // What a queue of this device can wait for in its place, or NULL.
  [[nodiscard]] std::shared_ptr<Marker> marker_on(const Device& device) const;
  // False if the time ran out.
  [[nodiscard]] bool await(Clock::time_point deadline) const;
  // These two are for an event that is done. The second is for the application.
  [[nodiscard]] const Failure& failure() const { return failure_; }
  const Failure& report() const;
  // Waits, and throws a timeout or the failure.
  void wait(uint64_t nanoseconds) const;
  void then(isobit_completion call, void* context);

 private:
  void dispatch() noexcept;

  std::shared_ptr<Device> device_;
  std::shared_ptr<Reported> reported_;
  uint64_t generation_ = fork_generation();
  mutable std::mutex mutex_;
  mutable std::condition_variable done_;
  std::atomic<bool> is_done_ = false;
  std::shared_ptr<Marker> marker_;
  std::list<Completion> completions_;
  uint64_t position_ = 0;
  Failure failure_;
};

// The queue or event of a handle. Throws in a forked child, which lacks the threads behind it.
template <class T>
std::shared_ptr<T> find_in_process(uint64_t handle) {
  std::shared_ptr<T> found = find_handle<T>(handle);
  if (found->is_inherited()) {
    fail(ISOBIT_STALE_HANDLE,
         "queues and events do not outlast a fork; make new ones in the child");
  }
  return found;
}

// Owns a queue or an event, but never destroys it in a forked child, where that could hang.
template <class T, class... Arguments>
std::shared_ptr<T> make_in_process(Arguments&&... arguments) {
  return {new T(std::forward<Arguments>(arguments)...), [](T* object) {
            if (!object->is_inherited()) delete object;
          }};
}

}  // namespace isobit::host
