// The threads that run the application's callbacks. They are not the queues' own, so that a
// callback may wait for any queue; and there are more of them while callbacks wait for each other.
#pragma once

#include <isobit/queue.h>

#include <list>

#include "host/queues/failure.hpp"
#include "host/trace.hpp"

namespace isobit::host {

struct Completion {
  isobit_completion call;
  void* context;
  Failure failure{};
};

// Throws unless a thread is there to run completions.
void prepare_completions();
// Takes them out of the list.
void run_completions(std::list<Completion>& completions) noexcept;
void await_completions(Clock::time_point deadline);

}  // namespace isobit::host
