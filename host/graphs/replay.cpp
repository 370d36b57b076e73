#include "host/graphs/replay.hpp"

#include "host/log.hpp"
#include "host/queues/launches.hpp"
#include "host/queues/registry.hpp"

namespace isobit::host {

namespace {

bool same_place(isobit_binding a, isobit_binding b) {
  return a.memory == b.memory && a.offset == b.offset;
}

// One launch of a plugin's kernel. An op has several where the host packs its tensors.
struct ListedLaunch {
  const PluginKernel* kernel;
  std::vector<isobit_binding> operands;
  isobit_binding workspace;
  std::vector<uint64_t> last_readers;
};

std::vector<ListedLaunch> list_launches(const Schedule& schedule, const Bindings& bases) {
  std::vector<ListedLaunch> launches;
  std::vector<uint64_t> last_launch_of;  // Each op.
  schedule.for_each_op(
      bases, [&](const Kernel& op, const Bindings& operands, isobit_binding workspace) {
        const size_t time = last_launch_of.size();
        const auto last_op_to_read = [&](isobit_binding written) -> uint64_t {
          for (size_t index = op.input_count(); index < operands.size(); ++index) {
            if (same_place(operands[index], written))
              return schedule.last_use(time, index).value_or(ISOBIT_READ_AFTER_GRAPH);
          }
          return time;  // It is a packed tensor in the op's workspace.
        };
        const auto add = [&](const PluginKernel& kernel, const isobit_arguments& given) {
          ListedLaunch& launch = launches.emplace_back(ListedLaunch{
              &kernel, {given.inputs, given.inputs + kernel.input_count()}, given.workspace, {}});
          for (const isobit_binding output : std::span(given.outputs, kernel.output_count())) {
            launch.operands.push_back(output);
            launch.last_readers.push_back(last_op_to_read(output));
          }
        };
        op.list_launches(operands, workspace, add);
        last_launch_of.push_back(launches.size() - 1);
      });
  for (ListedLaunch& launch : launches) {
    for (uint64_t& reader : launch.last_readers) {
      if (reader != ISOBIT_READ_AFTER_GRAPH) reader = last_launch_of[reader];
    }
  }
  return launches;
}

}  // namespace

// It must not outlive its schedule.
class NativeGraph {
 public:
  NativeGraph(const Schedule& schedule, isobit_plugin_queue* queue, const Bindings& bases);
  NativeGraph(const NativeGraph&) = delete;
  NativeGraph& operator=(const NativeGraph&) = delete;
  ~NativeGraph() {
    if (raw_ == nullptr) return;
    device_.dispose([&](const isobit_plugin&, isobit_plugin_device*) {
      device_.extensions().graphs.destroy(raw_);
    });
  }

  void launch(isobit_plugin_queue* queue) const {
    if (raw_ == nullptr) return;
    device_.call([&](const isobit_plugin&, isobit_plugin_device*) {
      return device_.extensions().graphs.launch(raw_, queue);
    });
  }

 private:
  const Device& device_;
  isobit_plugin_graph* raw_ = nullptr;  // None for a graph with nothing to do.
};

NativeGraph::NativeGraph(const Schedule& schedule, isobit_plugin_queue* queue,
                         const Bindings& bases)
    : device_(*schedule.recording().device) {
  const Span span("prepare", "graph", device_.id());
  const std::vector<ListedLaunch> launches = list_launches(schedule, bases);
  if (launches.empty()) return;
  std::vector<isobit_arguments> arguments(launches.size());
  std::vector<isobit_graph_node> nodes(launches.size());
  std::vector<const isobit_graph_node*> addresses;
  for (size_t at = 0; at < launches.size(); ++at) {
    const ListedLaunch& launch = launches[at];
    arguments[at] = {.size = sizeof(isobit_arguments),
                     .inputs = launch.operands.data(),
                     .outputs = launch.operands.data() + launch.kernel->input_count(),
                     .workspace = launch.workspace};
    nodes[at] = {.size = sizeof(isobit_graph_node),
                 .kernel = launch.kernel->raw(),
                 .arguments = &arguments[at],
                 .last_readers = launch.last_readers.data()};
    addresses.push_back(&nodes[at]);
  }
  device_.call([&](const isobit_plugin&, isobit_plugin_device* raw) {
    return device_.extensions().graphs.create(raw, queue, addresses.data(), nodes.size(), &raw_);
  });
}

namespace {

void launch_singly(const Schedule& schedule, const Bindings& bases, isobit_plugin_queue* queue) {
  schedule.for_each_op(
      bases, [&](const Kernel& kernel, const Bindings& operands, isobit_binding workspace) {
        const Span span(queue == nullptr ? "launch" : "enqueue", kernel.op(), kernel.device().id());
        kernel.start(operands, workspace, queue);
      });
}

struct Replay final : Work {
  [[nodiscard]] std::string_view name() const override { return "graph"; }

  void start(isobit_plugin_queue* queue) override {
    native ? native->launch(queue) : launch_singly(*schedule, bases, queue);
  }

  void conclude() override {
    if (schedule->record_bytes() == 0) return;
    schedule->for_each_op(bases,
                          [](const Kernel& kernel, const Bindings&, isobit_binding workspace) {
                            if (kernel.leaves_record()) kernel.read_record(workspace);
                          });
  }

  std::shared_ptr<const Schedule> schedule;
  std::shared_ptr<const NativeGraph> native;
  Bindings bases;
  boost::container::small_vector<std::shared_ptr<Buffer>, 6> buffers;
};

void fill_bases(Bindings& bases, const Memory* arena, const Memory* records,
                std::span<const View> arguments) {
  bases.resize(Schedule::first_argument);
  if (arena != nullptr) bases[Schedule::arena_base] = arena->binding(0);
  if (records != nullptr) bases[Schedule::records_base] = records->binding(0);
  for (const View& view : arguments) bases.push_back(view.binding());
}

}  // namespace

void Player::enqueue(Queue& queue, std::span<const View> arguments, size_t input_count) {
  const Device& device = *queue.device();
  device.require_same(*schedule_->recording().device, "the graph", "the queue");
  schedule_->check(arguments, input_count);
  for (const Node* node : schedule_->pattern_readers()) {
    await_pattern(queue, node->operands[0], node->operands[1]);
    node->kernel->check_pattern(node->operands[0], node->operands[1]);
  }
  auto work = std::make_unique<Replay>();
  work->schedule = schedule_;
  const auto hold = [&](std::shared_ptr<Buffer> buffer) {
    return buffer ? &work->buffers.emplace_back(std::move(buffer))->memory : nullptr;
  };
  const uint64_t record_bytes = schedule_->record_bytes();
  const Memory* arena = hold(queue.workspace(schedule_->arena_bytes()));
  const Memory* records =
      hold(record_bytes == 0 ? nullptr : std::make_shared<Buffer>(queue.device(), record_bytes));
  for (const View& view : arguments) hold(view.buffer);
  fill_bases(work->bases, arena, records, arguments);
  work->native = native_graph(device.has_queues() ? &queue : nullptr, work->bases);
  was_native_ = work->native != nullptr;
  schedule_->for_each_written(arguments, [&](const View& view) { work->will_write(view.buffer); });
  schedule_->note_writes(arguments);
  queue.add(std::move(work));
}

std::shared_ptr<const NativeGraph> Player::native_graph(Queue* queue, const Bindings& bases) {
  constexpr size_t most_kept = 16;
  const Device& device = *schedule_->recording().device;
  if (device.extensions().graphs.size == 0 || is_refused_) return nullptr;
  const uint64_t number = queue == nullptr ? 0 : queue->number();
  isobit_plugin_queue* const raw = queue == nullptr ? nullptr : queue->raw();
  {
    const std::lock_guard lock(state_mutex());
    const auto found = std::ranges::find_if(kept_, [&](const Kept& kept) {
      return kept.queue == number && std::ranges::equal(kept.bases, bases, same_place);
    });
    if (found != kept_.end()) {
      kept_.splice(kept_.begin(), kept_, found);
      return found->graph;
    }
  }
  std::list<Kept> outside;
  try {
    outside.push_back({number, {bases.begin(), bases.end()}, device.with_room([&] {
                         return std::make_shared<NativeGraph>(*schedule_, raw, bases);
                       })});
  } catch (const Error& error) {
    if (error.status() != ISOBIT_UNSUPPORTED) throw;
    is_refused_ = true;
    log(ISOBIT_LOG_WARNING, "{}; this graph is replayed launch by launch", error.what());
    return nullptr;
  }
  const std::lock_guard lock(state_mutex());
  kept_.splice(kept_.begin(), outside);
  if (kept_.size() > most_kept) outside.splice(outside.begin(), kept_, std::prev(kept_.end()));
  return kept_.front().graph;
}

void Player::run(std::span<const View> arguments, size_t input_count) {
  const Device& device = *schedule_->recording().device;
  const Span span("replay", "graph", device.id());
  if (device.has_queues()) return run_on_own_queue(arguments, input_count);
  schedule_->check(arguments, input_count);
  for (const Node* node : schedule_->pattern_readers()) {
    node->kernel->check_pattern(node->operands[0], node->operands[1]);
  }
  std::unique_ptr<Memory> arena;
  if (schedule_->arena_bytes() > 0) arena = device.borrow_workspace(schedule_->arena_bytes());
  Bindings bases;
  fill_bases(bases, arena.get(), nullptr, arguments);
  const std::shared_ptr<const NativeGraph> native = native_graph(nullptr, bases);
  was_native_ = native != nullptr;
  schedule_->note_writes(arguments);
  in_context("graph",
             [&] { native ? native->launch(nullptr) : launch_singly(*schedule_, bases, nullptr); });
  if (arena) device.return_workspace(std::move(arena));
}

// Each caller has a queue to itself, so that it gets its own failure.
void Player::run_on_own_queue(std::span<const View> arguments, size_t input_count) {
  std::list<std::shared_ptr<Queue>> own;
  {
    const std::lock_guard lock(state_mutex());
    if (!idle_queues_.empty()) own.splice(own.end(), idle_queues_, idle_queues_.begin());
  }
  if (own.empty() || own.front()->is_inherited()) own = {make_queue(schedule_->recording().device)};
  enqueue(*own.front(), arguments, input_count);
  own.front()->finish(ISOBIT_FOREVER);
  const std::lock_guard lock(state_mutex());
  idle_queues_.splice(idle_queues_.begin(), own);
}

}  // namespace isobit::host
