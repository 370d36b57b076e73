#include "host/graphs/graph.hpp"

#include "host/graphs/dot.hpp"
#include "host/graphs/replay.hpp"
#include "host/process.hpp"
#include "host/run.hpp"

namespace isobit::host {

Graph::Graph(std::shared_ptr<Device> device)
    : device_(std::move(device)), recording_{.device = device_} {
  device_->check_usable();
}

Graph::~Graph() = default;

std::shared_ptr<Graph> Graph::graph_of(const View& placeholder) {
  std::shared_ptr<Graph> graph = placeholder.buffer->memory.graph();
  if (!graph) fail(ISOBIT_STALE_HANDLE, "a tensor is a placeholder of a graph that was destroyed");
  return graph;
}

std::shared_ptr<Graph> Graph::writer_of(Buffer& buffer) {
  std::shared_ptr<Graph> graph;  // It goes after the mutex.
  const std::lock_guard lock(state_mutex());
  graph = buffer.recorded_writer.lock();
  if (graph && !graph->is_finished_) return graph;
  buffer.has_recorded_write = false;
  return nullptr;
}

std::unique_lock<std::mutex> Graph::lock_recording() {
  std::unique_lock lock(mutex_);
  if (is_finished_) {
    invalid("the graph is finished, and takes no more; its placeholders have no contents");
  }
  return lock;
}

View Graph::placeholder(const Layout& contiguous) {
  return {
      std::make_shared<Buffer>(device_, packed_bytes(contiguous), Placeholder{weak_from_this()}), 0,
      contiguous};
}

isobit_tensor Graph::add_placeholder(const Layout& contiguous, bool is_input) {
  check_layout(contiguous);
  const auto lock = lock_recording();
  const View view = placeholder(contiguous);
  if (!is_input) return view.publish();
  recording_.inputs.push_back(view);
  try {
    return view.publish();
  } catch (...) {
    recording_.inputs.pop_back();
    throw;
  }
}

void Graph::check_own(const View& view) const {
  device_->require_same(*view.buffer->device, "a tensor", "the graph");
  if (view.buffer->memory.is_placeholder() && graph_of(view).get() != this) {
    invalid("a tensor is a placeholder of another graph");
  }
}

Node Graph::make_node(std::shared_ptr<const Kernel> kernel, std::span<const View> operands,
                      size_t input_count) const {
  device_->require_same(kernel->device(), "the kernel", "the graph");
  for (const View& view : operands) check_own(view);
  kernel->check(operands, input_count);
  return {std::move(kernel), {operands.begin(), operands.end()}};
}

Node Graph::make_node(const isobit_call& call, Operands& operands, size_t output_count) {
  const size_t input_count = operands.size();
  std::shared_ptr<const Kernel> kernel =
      complete_call(device_, call, operands, output_count,
                    [&](const Layout& layout) { return placeholder(layout); });
  return make_node(std::move(kernel), all_of(operands), input_count);
}

void Graph::append(Node node, std::span<isobit_tensor> published) {
  const Node& added = recording_.nodes.emplace_back(std::move(node));
  try {
    const std::span<const View> outputs =
        std::span(added.operands).subspan(added.kernel->input_count());
    added.kernel->note_writes(added.operands);
    // Outside the graph, a pattern is not there until a replay has written it.
    const auto is_inside = [](const View& view) { return view.buffer->memory.is_placeholder(); };
    if (std::ranges::all_of(outputs, is_inside)) added.kernel->mark_patterns(added.operands);
    publish(outputs.first(published.size()), published);
    const std::lock_guard lock(state_mutex());
    for (const View& output : outputs) {
      output.buffer->recorded_writer = weak_from_this();
      output.buffer->has_recorded_write = true;
    }
  } catch (...) {
    recording_.nodes.pop_back();
    throw;
  }
}

void Graph::run(const isobit_call& call, Operands& operands, std::span<isobit_tensor> outputs) {
  const auto lock = lock_recording();
  append(make_node(call, operands, outputs.size()), outputs);
}

void Graph::launch(std::shared_ptr<const Kernel> kernel, std::span<const View> operands,
                   size_t input_count) {
  const auto lock = lock_recording();
  append(make_node(std::move(kernel), operands, input_count), {});
}

void Graph::finish(std::span<const View> outputs) {
  const auto lock = lock_recording();
  Recording whole = recording_;
  for (const View& output : outputs) {
    in_context(fmt::format("output {}", whole.outputs.size()), [&] {
      check_own(output);
      check_bounds(output, check_layout(output.layout));
      const auto is_it = [&](const View& other) { return other.buffer == output.buffer; };
      // Then the ops can write straight to the replay's tensor.
      const bool is_direct =
          output.buffer->memory.is_placeholder() && is_contiguous(output.layout) &&
          packed_bytes(output.layout) == output.buffer->memory.bytes() &&
          describe(output.layout.dtype).bits >= 8 && std::ranges::none_of(whole.inputs, is_it) &&
          std::ranges::none_of(whole.outputs, is_it);
      Operands operands{output};
      if (!is_direct) {
        whole.nodes.push_back(make_node({.size = sizeof(isobit_call), .op = "copy"}, operands, 1));
      }
      whole.outputs.push_back(operands.back());
    });
  }
  player_ = std::make_unique<Player>(std::move(whole));
  recording_ = {};
  is_finished_ = true;
}

Player& Graph::player() const {
  if (!is_finished_) invalid("the graph is still being recorded; finish it first");
  return *player_;
}

const std::string& Graph::dot() {
  const Recording& recorded = player().schedule().recording();
  const std::lock_guard lock(mutex_);
  if (dot_.empty()) dot_ = to_dot(recorded);
  return dot_;
}

}  // namespace isobit::host
