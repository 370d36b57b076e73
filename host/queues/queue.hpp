// A queue is a list of entries, each of which is started, and later retired: checked, and let go
// of.
//
// If the plugin has queues, the caller starts its own work, so that a launch costs little more than
// the driver's. Marks in the list have an event of the plugin's, and tell how far the device is.
// The queue's thread polls those, and adds one to a tail that has none. Work that needs the host
// stops the list: that thread runs it when it is first, and then starts what has gathered behind
// it. With a plugin that has no queues, all work is of that kind.
#pragma once

#include <thread>

#include "host/memory.hpp"
#include "host/queues/event.hpp"
#include "host/queues/work.hpp"

namespace isobit::host {

class Queue {
 public:
  static constexpr HandleKind handle_kind = HandleKind::queue;

  // On the application's own queue, if one is given. Make it with make_queue.
  Queue(std::shared_ptr<Device> device, std::optional<void*> native_handle);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue();

  [[nodiscard]] const Device* handle_owner() const { return device_.get(); }
  [[nodiscard]] const std::shared_ptr<Device>& device() const { return device_; }
  [[nodiscard]] bool is_inherited() const { return generation_ != fork_generation(); }
  // No other queue of the process ever has it.
  [[nodiscard]] uint64_t number() const { return number_; }
  // NULL if the plugin has no queues.
  [[nodiscard]] isobit_plugin_queue* raw() const { return raw_.get(); }
  // Hands the native queue out.
  void* share();
  // Whether its work has ever held another device's memory.
  [[nodiscard]] bool has_foreign_buffers() const { return has_foreign_buffers_; }
  void note_foreign_buffer() { has_foreign_buffers_ = true; }

  void add(std::unique_ptr<Work> work);
  std::shared_ptr<Event> record();
  // Throws a timeout, or the failure.
  void finish(uint64_t nanoseconds);
  // Waits for the work so far, and leaves its failures for the application to find.
  void drain(Clock::time_point deadline = Clock::time_point::max());

  // Memory that each piece of work may use in its turn. NULL for no bytes.
  std::shared_ptr<Buffer> workspace(uint64_t bytes);
  void drop_workspace();

 private:
  struct Entry {
    std::unique_ptr<Work> work;  // None in a mark.
    bool on_host = false;
    std::shared_ptr<Event> event{};
    std::shared_ptr<Marker> marker{};
    uint64_t position = 0;
    uint64_t reported = 0;  // As it was when the entry was added.
    Failure failure{};
    uint64_t later_failures = 0;  // Before the next event.
    Clock::time_point started{};

    // Whether one can tell that it has ended, and with it all before.
    [[nodiscard]] bool is_boundary() const { return !work || on_host; }
  };
  using Entries = std::list<Entry>;
  using Lock = std::unique_lock<std::mutex>;
  struct Release {
    const Device* device;
    void operator()(isobit_plugin_queue* queue) const noexcept;
  };

  std::shared_ptr<Event> add_event(bool wakes);
  void submit(Entries& entries, Lock turn, bool wakes);
  [[nodiscard]] bool may_start();
  void start_next(Lock& lock);
  void start_mark(Entry& entry);
  bool try_retire(Lock& lock);
  void conclude(Entry& entry);
  void keep_failure(Entries& from, Entries::iterator entry);
  // Forgets the failures up to that position, and gives the others as one.
  Failure unreported(uint64_t reported);
  void signal(const Entry& mark);
  void help_until(const Event& event);
  static void pause(Lock& lock, std::condition_variable& news, Clock::time_point since,
                    Clock::duration spin);
  void mark_tail(Lock& lock);
  void serve();

  std::shared_ptr<Device> device_;
  uint64_t generation_ = fork_generation();
  uint64_t number_;
  Clock::duration spin_;
  uint64_t track_ = 0;
  std::shared_ptr<Reported> reported_ = std::make_shared<Reported>(0);
  // A lost device's work is let go of only after its queue, in case some of it still runs.
  Entries abandoned_;
  std::unique_ptr<isobit_plugin_queue, Release> raw_;
  std::atomic<bool> is_shared_;
  std::atomic<bool> has_foreign_buffers_ = false;

  std::mutex turn_;  // Held by whoever adds entries, until it has started those that it can.
  uint64_t unmarked_ = 0;

  std::mutex mutex_;  // Guards all below. It is never held while the plugin is called.
  std::condition_variable wake_;
  std::condition_variable progress_;
  Entries entries_;
  Entries::iterator next_ = entries_.end();  // The first that has not been started.
  Entries failures_;                         // Those that may not have been reported.
  uint64_t boundaries_ = 0;                  // Those started and not retired.
  // The positions of the last entry of each kind.
  uint64_t added_ = 0;
  uint64_t last_work_ = 0;
  uint64_t started_ = 0;
  uint64_t urgent_ = 0;  // Someone waits for it.
  uint64_t retired_ = 0;
  uint64_t signalled_ = 0;
  bool is_starting_ = false;
  bool is_retiring_ = false;
  bool is_asleep_ = false;
  bool is_stopping_ = false;
  std::shared_ptr<Event> timed_out_;  // Of a finish, which may be repeated.
  uint64_t timed_out_work_ = 0;
  std::shared_ptr<Buffer> workspace_;
  Clock::time_point last_end_;
  std::thread thread_;
};

}  // namespace isobit::host
