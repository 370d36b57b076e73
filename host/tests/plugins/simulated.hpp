// How tests steer the plugins `simulated`, which has every extension, and `simulated_plain`.
#pragma once

#include <isobit/status.h>

#include <condition_variable>
#include <mutex>

namespace isobit::simulated {

struct Control {
  std::mutex mutex;  // Guards these, and all of the plugin's state.
  std::condition_variable changed;
  int64_t calls_until_failure = -1;  // Only that one call fails.
  isobit_status failure = ISOBIT_INTERNAL;
  const char* failed_call = nullptr;
  int64_t live_objects = 0;
  int64_t launches = 0;
  bool is_holding = false;  // While it is, the op "simulated.hold" does not end.
  uint64_t losses = 0;      // A device is lost once this differs from when it was opened.
  bool recovers = true;

  template <class Change>
  auto with(Change change) {
    const std::lock_guard lock(mutex);
    changed.notify_all();
    return change(*this);
  }
};

}  // namespace isobit::simulated

ISOBIT_EXPORT isobit::simulated::Control* isobit_simulated_control();
