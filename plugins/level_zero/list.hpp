// Immediate command lists that run in order, and their events.
#pragma once

#include "plugins/level_zero/discovery.hpp"

namespace isobit::level_zero {

// An event that the host can see.
class Signal {
 public:
  Signal(ze_context_handle_t context, ze_device_handle_t device);

  [[nodiscard]] ze_event_handle_t raw() const { return event_.get(); }
  // False if the time ran out.
  [[nodiscard]] bool await(uint64_t nanoseconds) const;
  void reset() const { check(zeEventHostReset(raw()), "reset an event"); }

 private:
  PoolHandle pool_;
  EventHandle event_;
};

// For one thread at a time. Each command has a barrier after it, or the next could run beside it.
class List {
 public:
  List(ze_context_handle_t context, const Hardware& hardware);

  void copy(void* target, const void* source, size_t bytes) const;
  void launch(ze_kernel_handle_t kernel, ze_group_count_t groups) const;
  void signal(const Signal& signal) const;
  void wait(const Signal& signal) const;
  // On the host.
  void finish() const;

 private:
  void add_barrier() const;

  Signal done_;
  ListHandle list_;
};

}  // namespace isobit::level_zero
