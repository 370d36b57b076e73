#include "host/queues/queue.hpp"

#include "host/log.hpp"

namespace isobit::host {
namespace {

using namespace std::chrono_literals;

constexpr size_t most_entries = 4096;
constexpr uint64_t most_unmarked = 256;
constexpr size_t most_named = 8;  // Failures in one message. Any others are counted.
// How often the thread looks at work that nobody waits for, and how long it goes on after the last.
// Waking it would cost more than a launch.
constexpr auto tick = 2ms;
constexpr auto linger = 100ms;

constinit std::atomic<uint64_t> queue_count = 0;

isobit_plugin_queue* create(const Device& device, std::optional<void*> native_handle) {
  const Extensions& extensions = device.extensions();
  if (native_handle && extensions.native.wrap_queue == nullptr) {
    fail(ISOBIT_UNSUPPORTED, "{} cannot use the application's queues", device.id());
  }
  isobit_plugin_queue* queue = nullptr;
  device.call([&](const isobit_plugin&, isobit_plugin_device* raw) {
    if (native_handle) return extensions.native.wrap_queue(raw, *native_handle, &queue);
    return device.has_queues() ? extensions.queues.create(raw, &queue) : ISOBIT_OK;
  });
  return queue;
}

}  // namespace

void Queue::Release::operator()(isobit_plugin_queue* queue) const noexcept {
  device->dispose([&](const isobit_plugin&, isobit_plugin_device*) {
    device->extensions().queues.destroy(queue);
  });
}

Queue::Queue(std::shared_ptr<Device> device, std::optional<void*> native_handle)
    : device_(std::move(device)),
      number_(++queue_count),
      // Where the device is the CPU, staying awake would take a core from the work.
      spin_(std::string_view(device_->info().type) == "cpu" ? 50us : 1000us),
      raw_(create(*device_, native_handle), {device_.get()}),
      is_shared_(native_handle.has_value()) {
  if (is_tracing) track_ = add_track(fmt::format("{} queue {}", device_->id(), number_));
  thread_ = start_thread("isobit queue", [this] { serve(); });
}

Queue::~Queue() {
  {
    const Lock lock(mutex_);
    is_stopping_ = true;
  }
  wake_.notify_all();
  thread_.join();
  // A loss is left out, since every later call reports it.
  const Failure failure = unreported(*reported_);
  if (failure && failure.status() != ISOBIT_DEVICE_LOST) {
    warn_unasked(failure.with("; its queue ended before that was reported").message());
  }
}

void* Queue::share() {
  const auto hand_out = device_->extensions().native.queue_handle;
  if (hand_out == nullptr) fail(ISOBIT_UNSUPPORTED, "{} has no native queues", device_->id());
  void* handle = nullptr;
  device_->call(
      [&](const isobit_plugin&, isobit_plugin_device*) { return hand_out(raw(), &handle); });
  is_shared_ = true;
  Lock lock(mutex_);
  progress_.wait(lock, [&, last = added_] { return started_ >= last; });
  return handle;
}

void Queue::add(std::unique_ptr<Work> work) {
  device_->check_usable();
  const bool on_host = !raw_ || work->needs_host();
  Entries entries;
  entries.push_back({std::move(work), on_host});
  if (raw_ && on_host) entries.emplace_front();
  Lock turn(turn_);
  if (!on_host && (++unmarked_ >= most_unmarked || is_tracing)) entries.emplace_back();
  submit(entries, std::move(turn), is_tracing);
}

std::shared_ptr<Event> Queue::record() { return add_event(true); }

std::shared_ptr<Event> Queue::add_event(bool wakes) {
  auto event = make_in_process<Event>(device_, reported_);
  Entries entries;
  entries.push_back({.on_host = !raw_, .event = event});
  submit(entries, Lock(turn_), wakes);
  return event;
}

void Queue::submit(Entries& entries, Lock turn, bool wakes) {
  const bool has_work = entries.back().event == nullptr;
  if (entries.back().is_boundary()) unmarked_ = 0;
  Lock lock(mutex_);
  for (Entry& entry : entries) {
    entry.position = ++added_;
    entry.reported = *reported_;
  }
  if (!has_work && entries_.empty() && !is_shared_ && device_->is_usable()) {
    started_ = added_;
    return signal(entries.back());
  }
  const uint64_t last = added_;
  if (has_work) last_work_ = last;
  if (wakes) urgent_ = last;
  const bool is_next = next_ == entries_.end();
  if (is_next) next_ = entries.begin();
  entries_.splice(entries_.end(), entries);
  while (is_next && next_ != entries_.end() && !next_->on_host) start_next(lock);
  turn.unlock();
  if (wakes || is_asleep_ || next_ != entries_.end()) wake_.notify_all();
  // An event must not wait, since its caller may have a time limit.
  if (!has_work || std::this_thread::get_id() == thread_.get_id()) return;
  if (entries_.size() > most_entries) {
    urgent_ = last;
    wake_.notify_all();
    progress_.wait(lock, [&] { return entries_.size() <= most_entries - 2 * most_unmarked; });
  }
  if (is_shared_) progress_.wait(lock, [&] { return started_ >= last; });
}

bool Queue::may_start() {
  return next_ != entries_.end() && !is_starting_ && (!next_->on_host || next_ == entries_.begin());
}

void Queue::start_next(Lock& lock) {
  Entry& entry = *next_;
  is_starting_ = true;
  lock.unlock();
  if (is_tracing) entry.started = Clock::now();
  if (entry.work) {
    entry.failure = Failure::of([&] {
      in_context(entry.work->name(), [&] { entry.work->start(entry.on_host ? nullptr : raw()); });
    });
  } else {
    start_mark(entry);
  }
  lock.lock();
  is_starting_ = false;
  started_ = entry.position;
  if (entry.is_boundary()) ++boundaries_;
  ++next_;
  progress_.notify_all();
}

void Queue::start_mark(Entry& entry) {
  if (entry.on_host) {
    entry.failure = Failure::of([&] { device_->check_usable(); });
    return;
  }
  for (int attempt = 0; attempt < 4 && !entry.marker; ++attempt) {
    if (attempt > 0 && device_->is_usable()) std::this_thread::sleep_for(tick);
    const Failure failure =
        Failure::of([&] { entry.marker = std::make_shared<Marker>(*device_, raw()); });
    if (!entry.failure) entry.failure = failure;
  }
  if (entry.marker && entry.event) entry.event->set_marker(entry.marker);
  if (entry.marker) return;
  // With no event there is no telling when the work ends.
  device_->lose(entry.failure.message());
  entry.failure = Failure::of([&] { device_->check_usable(); });
}

bool Queue::try_retire(Lock& lock) {
  if (is_retiring_ || boundaries_ == 0) return false;
  const auto first = entries_.begin();
  const auto last = std::ranges::find_if(entries_, &Entry::is_boundary);
  is_retiring_ = true;
  lock.unlock();
  bool has_ended = true;
  if (last->marker) {
    const Failure failure = Failure::of([&] { has_ended = last->marker->poll(); });
    if (failure) last->failure = failure;
  }
  const bool abandons = raw_ && !device_->is_usable();
  if (abandons && !last->work) last->failure = Failure::of([&] { device_->check_usable(); });
  for (auto entry = first; has_ended; ++entry) {
    conclude(*entry);
    // Before the event, so that whoever waited for it finds the memory free.
    if (!abandons || entry->on_host) entry->work.reset();
    if (entry == last) break;
  }
  Entries gone;
  lock.lock();
  is_retiring_ = false;
  if (!has_ended) return false;
  gone.splice(gone.end(), entries_, first, std::next(last));
  --boundaries_;
  retired_ = last->position;
  // The entry itself may stay, as a failure.
  Entry mark{.event = std::move(last->event),
             .marker = std::move(last->marker),
             .position = last->position,
             .reported = last->reported,
             .failure = last->failure};
  for (auto entry = gone.begin(); entry != gone.end();) keep_failure(gone, entry++);
  if (mark.event) signal(mark);
  progress_.notify_all();
  if (next_ != entries_.end()) wake_.notify_all();
  lock.unlock();
  mark = {};
  gone.clear();
  lock.lock();
  return true;
}

void Queue::conclude(Entry& entry) {
  if (entry.work && !entry.on_host && !entry.failure) {
    entry.failure =
        Failure::of([&] { in_context(entry.work->name(), [&] { entry.work->conclude(); }); });
  }
  if (entry.failure && (entry.work || entry.failure.status() != ISOBIT_DEVICE_LOST)) {
    log(ISOBIT_LOG_WARNING, "queue {}: {}", number_, entry.failure.message());
  }
  if (!is_tracing || !entry.work) return;
  trace(track_, "run", entry.work->name(), device_->id(), std::max(entry.started, last_end_));
  last_end_ = Clock::now();
}

void Queue::keep_failure(Entries& from, Entries::iterator entry) {
  if (entry->work) return abandoned_.splice(abandoned_.end(), from, entry);
  if (!entry->failure) return;
  if (failures_.size() >= most_named && failures_.back().position > signalled_) {
    ++failures_.back().later_failures;
  } else {
    failures_.splice(failures_.end(), from, entry);
  }
}

Failure Queue::unreported(uint64_t reported) {
  while (!failures_.empty() && failures_.front().position <= reported) failures_.pop_front();
  Failure all;
  size_t named = 0;
  uint64_t others = 0;
  for (const Entry& entry : failures_) {
    if (named < most_named) {
      all = named++ == 0 ? entry.failure : all.with("; then {}", entry.failure.message());
    } else {
      ++others;
    }
    others += entry.later_failures;
  }
  return others == 0 ? all : all.with("; and {} more", others);
}

void Queue::signal(const Entry& mark) {
  const Failure earlier = unreported(mark.reported);
  signalled_ = mark.position;
  const bool is_own = !earlier || mark.failure.status() == ISOBIT_DEVICE_LOST;
  mark.event->complete(mark.position, is_own ? mark.failure : earlier);
}

void Queue::finish(uint64_t nanoseconds) {
  const Clock::time_point deadline = deadline_in(nanoseconds);
  const bool has_limit = deadline != Clock::time_point::max();
  Lock lock(mutex_);
  std::shared_ptr<Event> event = std::move(timed_out_);
  const bool repeats = event && has_limit && timed_out_work_ == last_work_;
  const uint64_t work = last_work_;
  lock.unlock();
  const Span span("finish", "", device_->id());
  // With no limit, this thread may as well do the polling, which saves waking two.
  const bool helps = raw_ && !has_limit;
  if (!repeats) event = add_event(!helps);
  if (helps) help_until(*event);
  if (event->await(deadline)) return event->report().raise();
  lock.lock();
  timed_out_.swap(event);
  timed_out_work_ = work;
  lock.unlock();
  throw_timeout(*device_, nanoseconds);
}

void Queue::drain(Clock::time_point deadline) { std::ignore = record()->await(deadline); }

void Queue::help_until(const Event& event) {
  const Clock::time_point since = Clock::now();
  Lock lock(mutex_);
  while (!event.is_done()) {
    if (!try_retire(lock) && !event.is_done()) pause(lock, progress_, since, spin_);
  }
}

// Stays awake at first; then sleeps for a small share of the time that has passed.
void Queue::pause(Lock& lock, std::condition_variable& news, Clock::time_point since,
                  Clock::duration spin) {
  const Clock::duration waited = Clock::now() - since;
  if (waited >= spin) {
    news.wait_for(lock, std::min<Clock::duration>(waited / 32, tick));
    return;
  }
  lock.unlock();
  std::this_thread::yield();
  lock.lock();
}

void Queue::mark_tail(Lock& lock) {
  lock.unlock();
  // If that fails, or another thread is adding work, there is a next tick.
  Failure::of([&] {
    Entries mark(1);
    if (Lock turn(turn_, std::try_to_lock); turn) submit(mark, std::move(turn), false);
  });
  lock.lock();
}

void Queue::serve() {
  Lock lock(mutex_);
  Clock::time_point since = Clock::now();  // The last that anything happened.
  uint64_t seen = 0;
  while (!is_stopping_ || !entries_.empty()) {
    const bool can_start = may_start();
    if (can_start) start_next(lock);
    if (can_start || try_retire(lock)) {
      since = Clock::now();
      continue;
    }
    if (std::exchange(seen, added_) != added_) since = Clock::now();
    // Polling lets go of the mutex, so this may be news.
    if (may_start()) continue;
    if (boundaries_ > 0 && (urgent_ > retired_ || next_ != entries_.end() || is_stopping_)) {
      pause(lock, wake_, since, spin_);
    } else if (entries_.empty() && (!raw_ || Clock::now() - since > linger)) {
      is_asleep_ = true;
      wake_.wait(lock, [&] { return is_stopping_ || added_ != seen; });
      is_asleep_ = false;
    } else {
      wake_.wait_for(lock, tick);
      if (boundaries_ == 0 && !entries_.empty() && next_ == entries_.end()) mark_tail(lock);
    }
  }
}

std::shared_ptr<Buffer> Queue::workspace(uint64_t bytes) {
  if (bytes == 0) return nullptr;
  {
    const Lock lock(mutex_);
    if (workspace_ && workspace_->memory.bytes() >= bytes) return workspace_;
  }
  drop_workspace();
  auto larger = std::make_shared<Buffer>(device_, bytes);
  std::shared_ptr<Buffer> replaced;
  const Lock lock(mutex_);
  replaced = std::exchange(workspace_, larger);
  return larger;
}

void Queue::drop_workspace() {
  std::shared_ptr<Buffer> dropped;
  const Lock lock(mutex_);
  dropped.swap(workspace_);
}

}  // namespace isobit::host
