// The timeline that ISOBIT_TRACE asks for, in the JSON of Chrome's trace events.
#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

namespace isobit::host {

using Clock = std::chrono::steady_clock;

// Settled as the library loads.
extern const bool is_tracing;

// A row of the timeline other than a thread's.
uint64_t add_track(std::string_view name) noexcept;

// From `start` until now. Track 0 is the calling thread's.
void trace(uint64_t track, std::string_view kind, std::string_view name, std::string_view device,
           Clock::time_point start) noexcept;

// Traces its own lifetime. The texts must outlive it.
class Span {
 public:
  Span(std::string_view kind, std::string_view name, std::string_view device)
      : kind_(kind), name_(name), device_(device) {
    if (is_tracing) start_ = Clock::now();
  }
  Span(const Span&) = delete;
  Span& operator=(const Span&) = delete;
  ~Span() {
    if (is_tracing) trace(0, kind_, name_, device_, start_);
  }

 private:
  std::string_view kind_;
  std::string_view name_;
  std::string_view device_;
  Clock::time_point start_;
};

}  // namespace isobit::host
