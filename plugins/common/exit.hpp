#pragma once

#include <atomic>
#include <cstdlib>

namespace isobit::plugin {

// At exit a library's own destructors may run before the application releases its last handle, and
// must not be called into after that. Call watch_for_exit once the library has started.
inline std::atomic<bool>& is_exiting() {
  static std::atomic<bool> exiting = false;
  return exiting;
}

inline void watch_for_exit() {
  std::atexit([] { is_exiting() = true; });
}

}  // namespace isobit::plugin
