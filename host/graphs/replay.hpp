// Replaying a finished graph, as one launch of the plugin's own graph where it has those.
#pragma once

#include "host/graphs/schedule.hpp"
#include "host/queues/queue.hpp"

namespace isobit::host {

class NativeGraph;

class Player {
 public:
  explicit Player(Recording recording)
      : schedule_(std::make_shared<const Schedule>(std::move(recording))) {}

  [[nodiscard]] const Schedule& schedule() const { return *schedule_; }
  [[nodiscard]] bool was_native() const { return was_native_; }

  // `arguments` are the inputs, and then the outputs.
  void enqueue(Queue& queue, std::span<const View> arguments, size_t input_count);
  void run(std::span<const View> arguments, size_t input_count);

 private:
  // A plugin's graph has its queue and its addresses built in.
  struct Kept {
    uint64_t queue;  // 0 for none.
    std::vector<isobit_binding> bases;
    std::shared_ptr<const NativeGraph> graph;
  };

  // `queue` is NULL if the plugin has no queues.
  std::shared_ptr<const NativeGraph> native_graph(Queue* queue, const Bindings& bases);
  void run_on_own_queue(std::span<const View> arguments, size_t input_count);

  std::shared_ptr<const Schedule> schedule_;
  std::atomic<bool> was_native_ = false;
  std::atomic<bool> is_refused_ = false;
  // Both are guarded by the state mutex.
  std::list<Kept> kept_;  // The latest first.
  std::list<std::shared_ptr<Queue>> idle_queues_;
};

}  // namespace isobit::host
