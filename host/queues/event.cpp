#include "host/queues/event.hpp"

namespace isobit::host {

Clock::time_point deadline_in(uint64_t nanoseconds) {
  if (nanoseconds > INT64_MAX / 2) return Clock::time_point::max();
  return Clock::now() + std::chrono::nanoseconds(nanoseconds);
}

void throw_timeout(const Device& device, uint64_t nanoseconds) {
  fail(ISOBIT_TIMEOUT, "{}: the work has not ended after {} ns; wait again", device.id(),
       nanoseconds);
}

Marker::Marker(const Device& device, isobit_plugin_queue* queue) : device_(device) {
  device.call([&](const isobit_plugin&, isobit_plugin_device*) {
    return device.extensions().queues.record(queue, &raw_);
  });
}

Marker::~Marker() {
  device_.dispose([&](const isobit_plugin&, isobit_plugin_device*) {
    device_.extensions().queues.release_event(raw_);
  });
}

bool Marker::poll() const try {
  uint32_t done = 0;
  device_.call([&](const isobit_plugin&, isobit_plugin_device*) {
    return device_.extensions().queues.poll(raw_, &done);
  });
  return done != 0;
} catch (const std::bad_alloc&) {
  // That is the host's failure, and says nothing of the work.
  return false;
}

void Event::set_marker(std::shared_ptr<Marker> marker) {
  const std::lock_guard lock(mutex_);
  marker_ = std::move(marker);
}

std::shared_ptr<Marker> Event::marker_on(const Device& device) const {
  const std::lock_guard lock(mutex_);
  return &device == device_.get() ? marker_ : nullptr;
}

void Event::complete(uint64_t position, const Failure& failure) noexcept {
  const std::lock_guard lock(mutex_);
  position_ = position;
  failure_ = failure;
  if (!completions_.empty()) report();
  is_done_ = true;
  dispatch();
  done_.notify_all();
}

void Event::dispatch() noexcept {
  for (Completion& completion : completions_) completion.failure = report();
  run_completions(completions_);
}

bool Event::await(Clock::time_point deadline) const {
  if (is_done_) return true;
  std::unique_lock lock(mutex_);
  const auto is_done = [&] { return is_done_.load(); };
  if (deadline != Clock::time_point::max()) return done_.wait_until(lock, deadline, is_done);
  done_.wait(lock, is_done);
  return true;
}

const Failure& Event::report() const {
  if (!failure_) return failure_;
  uint64_t known = *reported_;
  while (known < position_ && !reported_->compare_exchange_weak(known, position_)) {
  }
  return failure_;
}

void Event::wait(uint64_t nanoseconds) const {
  const Span span("wait", "", device_->id());
  if (!await(deadline_in(nanoseconds))) throw_timeout(*device_, nanoseconds);
  report().raise();
}

void Event::then(isobit_completion call, void* context) {
  prepare_completions();
  const std::lock_guard lock(mutex_);
  completions_.push_back({call, context});
  if (is_done_) dispatch();
}

}  // namespace isobit::host
