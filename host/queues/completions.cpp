#include "host/queues/completions.hpp"

#include <condition_variable>

#include "host/process.hpp"

namespace isobit::host {
namespace {

using namespace std::chrono_literals;

thread_local bool is_runners_thread = false;

class Runner {
 public:
  const uint64_t generation = fork_generation();

  void prepare() {
    const std::lock_guard lock(mutex_);
    if (threads_ == 0) add_thread();
  }

  void run(std::list<Completion>& completions) {
    const std::lock_guard lock(mutex_);
    pending_.splice(pending_.end(), completions);
    offer();
  }

  void await(Clock::time_point deadline) {
    std::unique_lock lock(mutex_);
    const int own = is_runners_thread ? 1 : 0;  // A callback may call exit.
    one_ended_.wait_until(lock, deadline, [&] { return pending_.empty() && running_ == own; });
  }

 private:
  void add_thread() {
    start_thread("isobit callback", [this] { serve(); }).detach();
    ++threads_;
  }

  // Sees to it that a thread which is in no callback will take the next.
  void offer() {
    constexpr int most_threads = 256;
    if (pending_.empty()) return;
    if (running_ < threads_) return arrived_.notify_one();
    // If that fails, one of those there are takes it later.
    if (threads_ < most_threads) Failure::of([&] { add_thread(); });
  }

  void serve() {
    is_runners_thread = true;
    std::unique_lock lock(mutex_);
    while (arrived_.wait_for(lock, threads_ > 1 ? 1s : 1h, [&] { return !pending_.empty(); }) ||
           threads_ - running_ == 1) {
      if (pending_.empty()) continue;
      std::list<Completion> own;
      own.splice(own.end(), pending_, pending_.begin());
      ++running_;
      offer();
      lock.unlock();
      const auto& [call, context, failure] = own.front();
      call(context, failure.status(), failure.message());
      own.clear();
      lock.lock();
      --running_;
      one_ended_.notify_all();
    }
    --threads_;
  }

  std::mutex mutex_;
  std::condition_variable arrived_;
  std::condition_variable one_ended_;
  std::list<Completion> pending_;
  int threads_ = 0;
  int running_ = 0;
};

// Never destroyed. A forked child has none of its threads, and starts anew.
Runner* runner(bool makes) {
  static Runner* current = nullptr;
  const std::lock_guard lock(state_mutex());
  if (current != nullptr && current->generation == fork_generation()) return current;
  return makes ? current = new Runner : nullptr;
}

}  // namespace

void prepare_completions() { runner(true)->prepare(); }

void run_completions(std::list<Completion>& completions) noexcept {
  if (!completions.empty()) runner(false)->run(completions);
}

void await_completions(Clock::time_point deadline) {
  if (Runner* found = runner(false)) found->await(deadline);
}

}  // namespace isobit::host
