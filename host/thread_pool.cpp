// The caller works on its own loop, and workers join it as they wake. The loop ends when its tasks
// have, so a worker that never gets a core delays nothing. That keeps more threads than cores
// cheap, and lets several application threads run loops at once, each with its own thread count.
#include "host/thread_pool.hpp"

#include <isobit/call.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "host/float_environment.hpp"
#include "host/process.hpp"

namespace isobit::host {
namespace {

// Takes the thread's scratch memory away while it is in use, so that loops may nest.
class ScratchLoan {
 public:
  explicit ScratchLoan(uint64_t bytes) : scratch_(std::exchange(this_thread().scratch, {})) {
    if (scratch_.bytes >= bytes) return;
    scratch_ = {};
    scratch_ = {std::make_unique_for_overwrite<Scratch::Line[]>(bytes / sizeof(Scratch::Line) + 1),
                bytes};
  }
  ScratchLoan(const ScratchLoan&) = delete;
  ScratchLoan& operator=(const ScratchLoan&) = delete;
  ~ScratchLoan() { this_thread().scratch = std::move(scratch_); }

  [[nodiscard]] void* data() const { return scratch_.lines.get(); }

 private:
  Scratch scratch_;
};

struct Loop {
  isobit_task task;
  void* context;
  uint64_t count;
  uint64_t scratch_bytes;
  uint32_t threads;
  uint32_t seats;  // For workers; guarded by the pool's mutex.
  std::atomic<uint32_t> workers_inside = 0;
  std::atomic<uint64_t> next = 0;

  // Claims runs of tasks, long ones first so that neighbours share a thread. Returns how many.
  uint64_t work(void* scratch) {
    uint64_t done = 0;
    uint64_t first = next.load(std::memory_order_relaxed);
    while (first < count) {
      const uint64_t run = std::max<uint64_t>(1, (count - first) / (uint64_t{2} * threads));
      if (!next.compare_exchange_weak(first, first + run, std::memory_order_relaxed)) continue;
      for (uint64_t index = first; index < first + run; ++index) task(context, index, scratch);
      done += run;
      first = next.load(std::memory_order_relaxed);
    }
    return done;
  }

  [[nodiscard]] bool wants_worker() const {
    return seats > 0 && next.load(std::memory_order_relaxed) < count;
  }
};

// Sleeping and waking cost tens of microseconds, so it pays to wait awake for about as long.
template <class Condition>
bool spin_until(Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::yield();
  }
  return true;
}

class Pool {
 public:
  const uint64_t generation = fork_generation();

  // Returns how many tasks the caller ran.
  uint64_t run(Loop& loop, void* scratch) {
    {
      const std::lock_guard lock(mutex_);
      grow(loop.seats);
      loops_.push_back(&loop);
      announcements_.fetch_add(1, std::memory_order_relaxed);
    }
    work_arrived_.notify_one();
    const uint64_t done = loop.work(scratch);

    std::unique_lock lock(mutex_);
    std::erase(loops_, &loop);
    lock.unlock();
    const auto all_left = [&] { return loop.workers_inside.load(std::memory_order_acquire) == 0; };
    if (!spin_until(all_left)) {
      lock.lock();
      worker_left_.wait(lock, all_left);
    }
    return done;
  }

 private:
  void grow(uint32_t wanted) {
    try {
      for (; workers_ < wanted; ++workers_) start_thread("isobit", [this] { serve(); }).detach();
    } catch (const std::exception&) {
      // Fewer threads give the same bits.
    }
  }

  [[noreturn]] void serve() {
    std::unique_lock lock(mutex_);
    for (;;) {
      const auto found = std::ranges::find_if(loops_, &Loop::wants_worker);
      if (found == loops_.end()) {
        wait_for_work(lock);
        continue;
      }
      Loop& loop = **found;
      const bool more_seats = --loop.seats > 0;
      loop.workers_inside.fetch_add(1, std::memory_order_relaxed);
      lock.unlock();
      if (more_seats) {
        work_arrived_.notify_one();
        work_arrived_.notify_one();
      }
      help(loop);
      lock.lock();
      if (loop.workers_inside.fetch_sub(1, std::memory_order_release) == 1) {
        worker_left_.notify_all();
      }
    }
  }

  static void help(Loop& loop) {
    try {
      const ScratchLoan scratch(loop.scratch_bytes);
      const DefaultFloatEnvironment environment;
      loop.work(scratch.data());
    } catch (const std::bad_alloc&) {
      // The caller has its scratch memory, and does the rest.
    }
  }

  void wait_for_work(std::unique_lock<std::mutex>& lock) {
    const uint64_t seen = announcements_.load(std::memory_order_relaxed);
    const auto news = [&] { return announcements_.load(std::memory_order_relaxed) != seen; };
    if (spinning_ + 1 < default_threads()) {
      ++spinning_;
      lock.unlock();
      spin_until(news);
      lock.lock();
      --spinning_;
    }
    work_arrived_.wait(lock, news);
  }

  std::mutex mutex_;
  std::condition_variable work_arrived_;
  std::condition_variable worker_left_;
  std::vector<Loop*> loops_;
  std::atomic<uint64_t> announcements_ = 0;
  uint32_t workers_ = 0;
  uint32_t spinning_ = 0;
};

// Never destroyed, as its workers never end. A forked child has none of them, and starts anew.
Pool& pool() {
  static Pool* current = nullptr;
  const std::lock_guard lock(state_mutex());
  if (current == nullptr || current->generation != fork_generation()) current = new Pool;
  return *current;
}

}  // namespace

uint32_t default_threads() {
  static const uint32_t count = [] {
    cpu_set_t allowed;
    const bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    const uint32_t cores = known ? CPU_COUNT(&allowed) : std::thread::hardware_concurrency();
    return std::clamp(cores, 1U, ISOBIT_MAX_THREADS);
  }();
  return count;
}

void parallel_for(uint32_t threads, uint64_t count, uint64_t scratch_bytes, isobit_task task,
                  void* context) {
  if (count == 0) return;
  const auto used =
      static_cast<uint32_t>(std::min<uint64_t>(std::clamp(threads, 1U, ISOBIT_MAX_THREADS), count));
  const ScratchLoan scratch(scratch_bytes);
  Loop loop{task, context, count, scratch_bytes, used, used - 1};
  const uint64_t done = used == 1 ? loop.work(scratch.data()) : pool().run(loop, scratch.data());
  this_thread().tasks += count;
  this_thread().tasks_on_workers += count - done;
}

}  // namespace isobit::host
