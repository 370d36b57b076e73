// The application's graph: a recording at first, and then its player.
#pragma once

#include <isobit/graph.h>

#include <mutex>

#include "host/graphs/recording.hpp"

namespace isobit::host {

class Player;

class Graph : public std::enable_shared_from_this<Graph> {
 public:
  static constexpr HandleKind handle_kind = HandleKind::graph;

  explicit Graph(std::shared_ptr<Device> device);
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  // The graph that an op on these belongs to: that of a placeholder, or else an unfinished one that
  // writes one of them. NULL if there is none.
  static std::shared_ptr<Graph> recording(std::span<const View> operands) {
    for (const View& view : operands) {
      if (view.buffer->memory.is_placeholder()) return graph_of(view);
    }
    for (const View& view : operands) {
      if (!view.buffer->has_recorded_write) continue;
      if (std::shared_ptr<Graph> graph = writer_of(*view.buffer)) return graph;
    }
    return nullptr;
  }

  [[nodiscard]] const Device* handle_owner() const { return device_.get(); }
  [[nodiscard]] const std::shared_ptr<Device>& device() const { return device_; }

  isobit_tensor add_placeholder(const Layout& contiguous, bool is_input);
  // `operands` are the inputs.
  void run(const isobit_call& call, Operands& operands, std::span<isobit_tensor> outputs);
  void launch(std::shared_ptr<const Kernel> kernel, std::span<const View> operands,
              size_t input_count);
  void finish(std::span<const View> outputs);

  // These two throw unless it is finished.
  [[nodiscard]] Player& player() const;
  const std::string& dot();

 private:
  static std::shared_ptr<Graph> graph_of(const View& placeholder);
  static std::shared_ptr<Graph> writer_of(Buffer& buffer);
  [[nodiscard]] std::unique_lock<std::mutex> lock_recording();
  View placeholder(const Layout& contiguous);
  void check_own(const View& view) const;
  Node make_node(const isobit_call& call, Operands& operands, size_t output_count);
  Node make_node(std::shared_ptr<const Kernel> kernel, std::span<const View> operands,
                 size_t input_count) const;
  void append(Node node, std::span<isobit_tensor> published);

  std::shared_ptr<Device> device_;
  std::mutex mutex_;  // A replay does not take it.
  Recording recording_;
  std::unique_ptr<Player> player_;
  std::atomic<bool> is_finished_ = false;
  std::string dot_;
};

}  // namespace isobit::host
