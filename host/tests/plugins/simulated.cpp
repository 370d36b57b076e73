// A device whose every call can be made to fail, and whose queues run nothing until they are
// polled. It has f32 `add` and `copy`, and two copies of its own: "simulated.hold", and
// "simulated.positive", which fails on a negative element. The option `fault` breaks one rule of an
// extension.
#include "host/tests/plugins/simulated.hpp"

#include <bit>
#include <chrono>
#include <cmath>
#include <cstring>
#include <deque>
#include <functional>
#include <isobit/extensions/cycles.hpp>
#include <isobit/extensions/graphs.hpp>
#include <isobit/extensions/native.hpp>
#include <isobit/extensions/recovery.hpp>
#include <isobit/extensions/routines.hpp>

namespace isobit::simulated {
namespace {

using Lock = std::unique_lock<std::mutex>;
using Clock = std::chrono::steady_clock;
// False if it cannot end yet.
using Command = std::function<bool()>;

Control& control() { return *isobit_simulated_control(); }

struct Counted {
  Counted() {
    control().with([](Control& own) { ++own.live_objects; });
  }
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;
  ~Counted() {
    control().with([](Control& own) { --own.live_objects; });
  }
};

struct Health {
  [[nodiscard]] bool is_lost() const { return losses != control().losses; }
  void check() const {
    if (is_lost()) throw Error(ISOBIT_DEVICE_LOST, "it was unplugged");
  }

  // The start of each call that can fail.
  [[nodiscard]] Lock enter(const char* call) const {
    Lock lock(control().mutex);
    check();
    if (control().calls_until_failure-- != 0) return lock;
    control().failed_call = call;
    if (control().failure == ISOBIT_DEVICE_LOST) ++control().losses;
    throw Error(control().failure, std::string("a fault was injected into ") + call);
  }

  uint64_t losses = control().with([](Control& own) { return own.losses; });
  std::string fault;
  mutable uint64_t cycles = 0;  // One for each element computed.
};

std::byte* address_of(isobit_binding binding) {
  return reinterpret_cast<std::byte*>(binding.memory) + binding.offset;
}

int64_t offset_at(const Layout& layout, int64_t index) {
  int64_t offset = 0;
  for (uint32_t axis = layout.rank; axis-- > 0; index /= layout.shape[axis])
    offset += index % layout.shape[axis] * layout.strides[axis];
  return offset;
}

struct Stream {
  // NOLINTNEXTLINE(misc-no-recursion): a command may wait for another stream.
  bool run_until(uint64_t position) {
    for (; ended < position && commands.front()(); ++ended) commands.pop_front();
    return ended >= position;
  }
  [[nodiscard]] uint64_t end() const { return ended + commands.size(); }

  std::deque<Command> commands;
  uint64_t ended = 0;
};

struct Event final : plugin::Event, Counted {
  explicit Event(const Health& own) : health(own) {}

  // A failure must mean that the work has ended, so only a poll that finds that can have one.
  bool poll() override {
    {
      const Lock lock(control().mutex);
      health.check();
      if (!stream->run_until(position)) return false;
    }
    const Lock lock = health.enter("poll");
    return true;
  }

  const Health& health;
  std::shared_ptr<Stream> stream;
  uint64_t position = 0;
};

struct Queue final : plugin::Graphs, Counted {
  Queue(const Health& own, std::shared_ptr<Stream> given) : health(own), stream(std::move(given)) {}
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue() override {
    const Lock lock(control().mutex);
    if (!health.is_lost()) stream->run_until(stream->end());
  }

  void move(const char* call, void* target, const void* source, uint64_t bytes) const {
    // A fault shows only while a copy takes its time.
    const bool is_slow = !health.fault.empty() && bytes > 100'000;
    const Lock lock = health.enter(call);
    stream->commands.emplace_back(
        [=, end = Clock::now() + std::chrono::milliseconds(is_slow ? 300 : 0)] {
          return Clock::now() >= end && std::memcpy(target, source, bytes) != nullptr;
        });
  }
  void write(isobit_binding target, std::span<const std::byte> source) override {
    move("queued write", address_of(target), source.data(), source.size());
  }
  void read(isobit_binding source, std::span<std::byte> target) override {
    move("queued read", target.data(), address_of(source), target.size());
  }
  void copy(isobit_binding target, isobit_binding source, uint64_t bytes) override {
    move("copy", address_of(target), address_of(source), bytes);
  }

  std::unique_ptr<plugin::Event> record() override {
    auto event = std::make_unique<Event>(health);
    const Lock lock = health.enter("record");
    event->stream = stream;
    event->position = stream->end();
    return event;
  }

  void wait(plugin::Event& given) override {
    const auto& event = static_cast<Event&>(given);
    const Lock lock = health.enter("wait");
    if (health.fault == "ignored_wait" || event.stream == stream) return;
    stream->commands.emplace_back(
        [other = event.stream, position = event.position] { return other->run_until(position); });
  }

  void* native_handle() override {
    const Lock lock = health.enter("queue_handle");
    return this;
  }
  std::unique_ptr<plugin::Graph> create_graph(std::span<const plugin::Launch> launches) override;

  const Health& health;
  std::shared_ptr<Stream> stream;
};

// With no queue, runs it to its end.
void submit(const Health& health, const char* call, plugin::Queue* queue, const Command& command) {
  Lock lock = health.enter(call);
  if (queue != nullptr) return static_cast<Queue*>(queue)->stream->commands.push_back(command);
  control().changed.wait(lock, [&] { return health.is_lost() || command(); });
  health.check();
}

struct Kernel final : plugin::Kernel, Counted {
  Kernel(const Health& own, const plugin::Request& request)
      : health(own), op(request.op()), input(request.inputs()[0]), output(request.output()) {}

  [[nodiscard]] uint64_t workspace_bytes() const override { return sizeof(int64_t); }
  [[nodiscard]] bool leaves_record() const noexcept override { return op == "simulated.positive"; }

  void launch(const isobit_arguments& arguments) const override {
    submit(health, "launch", plugin::queue_of(arguments), command(arguments));
    if (arguments.queue == nullptr && leaves_record()) read_record(arguments.workspace);
  }

  void read_record(isobit_binding workspace) const override {
    const Lock lock = health.enter("read_record");
    const int64_t index = *reinterpret_cast<int64_t*>(address_of(workspace));
    if (index >= 0)
      throw Error(ISOBIT_NUMERICAL, "index " + std::to_string(index) + " is negative");
  }

  [[nodiscard]] Command command(const isobit_arguments& arguments) const {
    const auto floats = [](isobit_binding at) { return reinterpret_cast<float*>(address_of(at)); };
    return [this, a = floats(arguments.inputs[0]),
            b = op == "add" ? floats(arguments.inputs[1]) : nullptr,
            result = floats(arguments.outputs[0]),
            record = reinterpret_cast<int64_t*>(address_of(arguments.workspace))] {
      if (op == "simulated.hold" && control().is_holding) return false;
      ++control().launches;
      health.cycles += element_count(output);
      *record = -1;
      for (int64_t at = element_count(output); at-- > 0;) {
        float value = a[offset_at(input, at)];
        if (value < 0) *record = at;
        if (b != nullptr) value = std::isnan(value + b[at]) ? NAN : value + b[at];
        result[offset_at(output, at)] = value;
      }
      return true;
    };
  }

  const Health& health;
  std::string op;
  Layout input;
  Layout output;
};

struct Graph final : plugin::Graph, Counted {
  void launch(plugin::Queue& given) override {
    const auto& queue = static_cast<Queue&>(given);
    const Lock lock = queue.health.enter("graph launch");
    for (const Command& command : commands) queue.stream->commands.push_back(command);
    if (queue.health.fault == "graph_runs_once") commands.clear();
  }

  std::vector<Command> commands;
};

std::unique_ptr<plugin::Graph> Queue::create_graph(std::span<const plugin::Launch> launches) {
  auto graph = std::make_unique<Graph>();
  const Lock lock = health.enter("graph create");
  for (const plugin::Launch& launch : launches)
    graph->commands.push_back(static_cast<const Kernel*>(launch.kernel)->command(launch.arguments));
  return graph;
}

struct Pinned final : plugin::Pinned, Counted {
  explicit Pinned(uint64_t bytes) : memory(std::make_unique<std::byte[]>(bytes)) {}
  [[nodiscard]] void* address() const override { return memory.get(); }
  std::unique_ptr<std::byte[]> memory;
};

// Whatever its code, it adds its second parameter to a u64 for each thread.
struct Routine final : plugin::Routine, Counted {
  explicit Routine(const Health& own) : health(own) {}

  void launch(plugin::Queue* queue, const isobit_grid& grid,
              plugin::Parameters parameters) override {
    require_count(parameters, 2);
    uint64_t step = 0;
    std::memcpy(&step, parameters[1].value, sizeof step);
    const std::span values(reinterpret_cast<uint64_t*>(address_of(parameters[0].place)),
                           size_t{grid.groups[0]} * grid.threads[0]);
    submit(health, "routine launch", health.fault == "unqueued_routine" ? nullptr : queue, [=] {
      for (uint64_t& value : values) value += step;
      return true;
    });
  }

  const Health& health;
};

class Device final : public plugin::Device,
                     public plugin::Queues,
                     public plugin::Native,
                     public plugin::Routines,
                     public plugin::Recovery,
                     public plugin::Cycles,
                     Counted {
 public:
  explicit Device(const std::string& fault) : health_{.fault = fault} {
    std::ignore = health_.enter("open");
  }

  isobit_plugin_memory* allocate(uint64_t bytes) override {
    const Lock lock = health_.enter("allocate");
    if (bytes >> 32 != 0) throw Error(ISOBIT_OUT_OF_MEMORY, "it has 4 GiB");
    auto* const memory = reinterpret_cast<isobit_plugin_memory*>(new std::byte[bytes]());
    ++control().live_objects;
    return memory;
  }
  void release(isobit_plugin_memory* memory) noexcept override {
    control().with([](Control& own) { --own.live_objects; });
    delete[] reinterpret_cast<std::byte*>(memory);
  }
  void write(isobit_binding target, std::span<const std::byte> source) override {
    const Lock lock = health_.enter("write");
    std::memcpy(address_of(target), source.data(), source.size());
  }
  void read(isobit_binding source, std::span<std::byte> target) override {
    const Lock lock = health_.enter("read");
    std::memcpy(target.data(), address_of(source), target.size());
  }

  std::unique_ptr<plugin::Kernel> prepare(const plugin::Request& request) override {
    std::ignore = health_.enter("prepare");
    const std::string_view op = request.op();
    if ((op != "add" && op != "copy" && !op.starts_with("simulated.")) ||
        request.output().dtype != ISOBIT_F32) {
      request.refuse(std::string(op));
    }
    request.refuse_attributes_but({});
    return std::make_unique<Kernel>(health_, request);
  }

  std::unique_ptr<plugin::Queue> create_queue() override {
    std::ignore = health_.enter("create");
    return std::make_unique<Queue>(health_, std::make_shared<Stream>());
  }
  std::unique_ptr<plugin::Pinned> allocate_pinned(uint64_t bytes) override {
    std::ignore = health_.enter("allocate_pinned");
    return std::make_unique<Pinned>(bytes);
  }

  [[nodiscard]] const isobit_native_info& native_info() const noexcept override {
    static constexpr isobit_native_info info{.size = sizeof info,
                                             .flags = ISOBIT_NATIVE_ADDRESSES,
                                             .api = "simulated",
                                             .dlpack_type = 12};
    return info;
  }
  isobit_binding wrap_memory(void* handle, uint64_t) override {
    const Lock lock = health_.enter("wrap_memory");
    ++control().live_objects;
    const auto address = std::bit_cast<uintptr_t>(handle);
    return {std::bit_cast<isobit_plugin_memory*>(address - address % 16),
            health_.fault == "lost_offset" ? 0 : address % 16};
  }
  void unwrap_memory(isobit_plugin_memory*) noexcept override {
    control().with([](Control& own) { --own.live_objects; });
  }
  std::unique_ptr<plugin::Queue> wrap_queue(void* handle) override {
    if (health_.fault == "unwrapped_queue") return create_queue();
    std::ignore = health_.enter("wrap_queue");
    return std::make_unique<Queue>(health_, static_cast<Queue*>(handle)->stream);
  }

  std::unique_ptr<plugin::Routine> build_routine(const isobit_source& source) override {
    std::ignore = health_.enter("build");
    if (std::string_view(source.language) != "opencl") refuse_language(source, "opencl");
    if (std::strstr(static_cast<const char*>(source.code), source.entry) == nullptr)
      throw Error(ISOBIT_INVALID_ARGUMENT, "the code has no such kernel");
    return std::make_unique<Routine>(health_);
  }

  void recover() override {
    if (health_.fault == "no_recovery" ||
        !control().with([](Control& own) { return own.recovers; }))
      throw Error(ISOBIT_DEVICE_LOST, "it needs a new process");
  }

  uint64_t count_cycles() override {
    const Lock lock = health_.enter("count");
    return health_.cycles;
  }

 private:
  Health health_;
};

struct Backend {
  static constexpr const char* name = NAME;
  static constexpr const char* version = "1";

  static std::vector<plugin::DeviceInfo> describe() {
    return {{"Simulation", "isobit", "cpu", "none"}, {"Simulation", "isobit", "cpu", "none"}};
  }
  static std::unique_ptr<plugin::Device> open(const isobit_host&, uint32_t, Options options) {
    const std::string fault = options["fault"];
    if (options.size() > 1) throw Error(ISOBIT_INVALID_ARGUMENT, "its one option is fault");
    return std::make_unique<Device>(fault);
  }
};

}  // namespace
}  // namespace isobit::simulated

isobit::simulated::Control* isobit_simulated_control() {
  static auto* const control = new isobit::simulated::Control;
  return control;
}

const isobit_plugin* isobit_plugin_entry(const isobit_host* host) {
  using namespace isobit::plugin;
  using isobit::simulated::Backend;
  isobit_simulated_control();
  return std::string_view(NAME) == "simulated"
             ? table<Backend, Queues, Graphs, Native, Routines, Recovery, Cycles>(host)
             : table<Backend>(host);
}
