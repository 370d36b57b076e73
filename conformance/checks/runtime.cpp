// Queues, graphs, native handles and resets. They use the plugin's own extensions, which the
// monitor hides, so they run on the device as an application opens it.
#include <fmt/format.h>

#include <isobit/isobit.hpp>

#include "conformance/checks/trial.hpp"

namespace isobit::conformance {
namespace {

using namespace std::chrono_literals;

// Keeps a queue busy for a while, so that work which does not wait its turn shows.
void delay(const Device& device, const Queue& queue) {
  const Tensor halves = device.empty(ISOBIT_U8, {2, 1 << 19});
  for (int round = 0; round < 4; ++round)
    queue.copy(halves.narrow(0, 0, 1), halves.narrow(0, 1, 1));
}

// Each goes its own way: on the device, through pinned memory, or through other memory.
void move_inputs(const Device& device, const Queue& queue, const Operands& from, const Operands& to,
                 size_t first_way, std::vector<std::vector<std::byte>>& staging) {
  for (size_t index = 0; index < from.inputs().size(); ++index) {
    const Tensor& source = from.inputs()[index];
    const size_t way = (first_way + index) % 3;
    if (way == 0) {
      queue.copy(to.inputs()[index], source);
      continue;
    }
    const size_t bytes = packed_bytes(source.layout());
    // The queue must keep it alive.
    const Pinned<std::byte> pinned(device, bytes + 3);
    const std::span through =
        way == 1 ? pinned.values().subspan(3) : std::span(staging.emplace_back(bytes));
    queue.read(source, through);
    queue.write(to.inputs()[index], through);
  }
}

// A sparse pattern stays outside a graph.
std::vector<Tensor> graph_inputs(const Trial& trial, const Operands& operands) {
  return {operands.inputs().begin() + (trial.test.sparse ? 2 : 0), operands.inputs().end()};
}

// The op twice, of which the first leaves intermediates.
Graph record(const Trial& trial, const Device& device, const Operands& operands) {
  Graph graph(device);
  std::vector<Tensor> inputs = operands.inputs();
  for (Tensor& input : std::span(inputs).last(graph_inputs(trial, operands).size()))
    input = graph.input(input.dtype(), input.shape());
  std::ignore = graph.run_all(trial.test.op, inputs, trial.settings());
  graph.finish(graph.run_all(trial.test.op, inputs, trial.settings()));
  return graph;
}

template <class Change>
std::vector<Tensor> each_of(const std::vector<Tensor>& tensors, Change change) {
  std::vector<Tensor> changed;
  std::ranges::transform(tensors, std::back_inserter(changed), change);
  return changed;
}

// The tensor's own memory, as an application would bring it.
Tensor rewrapped(const Device& device, const Tensor& tensor, const std::shared_ptr<void>& owner) {
  const isobit_native_info info = describe_native(device);
  auto* const handle = static_cast<std::byte*>(native_memory(tensor, info.api));
  const uint64_t offset = tensor.raw().offset;
  if ((info.flags & ISOBIT_NATIVE_ADDRESSES) != 0)
    return wrap_memory(device, info.api, handle + offset, tensor.dtype(), tensor.shape(), owner);
  const auto bytes = static_cast<int64_t>(offset + packed_bytes(tensor.layout()));
  return wrap_memory(device, info.api, handle, ISOBIT_U8, {bytes}, owner)
      .view(tensor.layout(), offset);
}

// Nothing where the plugin lacks that part of the extension.
template <class Make>
auto if_supported(Make make) -> std::optional<decltype(make())> {
  try {
    return make();
  } catch (const Error& error) {
    if (error.status() != ISOBIT_UNSUPPORTED) throw;
    return std::nullopt;
  }
}

// `user` is the device of the kernel, and of the wrapped memory.
void run_wrapped(Trial& trial, const Device& user, int64_t shift, const std::string& when) {
  const Operands operands(trial.monitor.plain_device(), trial.sample, Placement::dense, shift);
  const auto owner = std::make_shared<char>();
  {
    const auto wrap = [&](const Tensor& tensor) { return rewrapped(user, tensor, owner); };
    const std::vector<Tensor> inputs = each_of(operands.inputs(), wrap);
    const std::vector<Tensor> outputs = each_of(operands.outputs(), wrap);
    Kernel(user, trial.test.op, inputs, outputs, trial.settings()).launch(inputs, outputs);
  }
  trial.expect_right(operands.read_outputs(), trial.sample, when);
  if (owner.use_count() != 1) throw Violation("wrapped memory was not given back");
}

template <class Action>
Error failure_of(const std::string& what, Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  throw Violation(what + " did not fail");
}

}  // namespace

void check_queues(Trial& trial) {
  const Device& device = trial.monitor.plain_device();
  const Sample other = trial.other_sample(0);
  const Operands source(device, trial.sample, Placement::dense);
  for (size_t way = 0; way < 3; ++way) {
    const Operands operands(device, other, Placement::dense);
    std::vector<std::vector<std::byte>> staging;
    const Queue copying(device);
    const Queue computing(device);
    {
      const Kernel kernel(device, trial.test.op, source.inputs(), source.outputs(),
                          trial.settings());
      delay(device, copying);
      move_inputs(device, copying, source, operands, way, staging);
      computing.wait(copying.record());
      computing.launch(kernel, operands.inputs(), operands.outputs());
    }
    const Event done = computing.record();
    if (way == 0) done.wait();
    while (way == 1 && !done.wait_for(50us)) {
    }
    if (way == 2) done.future().get();
    trial.expect_same(operands.read_outputs(), "on a queue that waits for another's copies");
  }
}

void check_graphs(Trial& trial) {
  const Device& device = trial.monitor.plain_device();
  const Sample other = trial.other_sample(0);
  Operands first(device, trial.sample, Placement::dense);
  const Operands second(device, other, Placement::dense);
  const Graph graph = record(trial, device, first);
  const Queue queue(device);
  graph.replay(graph_inputs(trial, first), first.outputs());
  trial.expect_same(first.read_outputs(), "in a graph");
  graph.replay(graph_inputs(trial, second), second.outputs());
  trial.expect_right(second.read_outputs(), other, "in a graph, with other buffers");
  for (const Sample* sample : {&other, &trial.sample}) {
    first.refill(*sample);
    graph.replay(queue, graph_inputs(trial, first), first.outputs());
    queue.finish();
    trial.expect_right(first.read_outputs(), *sample, "in a graph, with new values");
  }
  first.expect_unchanged_inputs();
}

void check_late_failure(Trial& trial, const Sample& wrong, const Error& expected) {
  const Device& device = trial.monitor.plain_device();
  const Operands good(device, trial.sample, Placement::dense);
  const Kernel kernel(device, trial.test.op, good.inputs(), good.outputs(), trial.settings());
  const Graph graph = record(trial, device, good);
  const Queue queue(device);
  for (const bool in_graph : {false, true}) {
    const std::string where = in_graph ? "in a graph" : "on a queue";
    const Operands operands(device, wrong, Placement::dense);
    const auto launch = [&] {
      in_graph ? graph.replay(queue, graph_inputs(trial, operands), operands.outputs())
               : queue.launch(kernel, operands.inputs(), operands.outputs());
    };
    launch();
    // The failure must outlast what it was about.
    for (size_t index = trial.test.sparse ? 2 : 0; index < good.inputs().size(); ++index)
      queue.copy(operands.inputs()[index], good.inputs()[index]);
    launch();
    const Error failure = failure_of(where + ", the launch", [&] { queue.finish(); });
    if (failure.status() != expected.status() ||
        !std::string_view(failure.what()).ends_with(expected.what())) {
      throw Violation(
          fmt::format("{}, the error is '{}', not '{}'", where, failure.what(), expected.what()));
    }
    queue.finish();
    trial.expect_same(operands.read_outputs(), where + ", after a launch that failed");
  }
}

void check_native(Trial& trial) {
  const Device& device = trial.monitor.plain_device();
  const auto info = if_supported([&] { return describe_native(device); });
  if (!info) throw Absent("the plugin shares no memory with applications");
  for (const int64_t shift : {0, 1}) run_wrapped(trial, device, shift, "on wrapped memory");

  const Operands operands(device, trial.sample, Placement::dense);
  const auto exchanged = [&](const Tensor& tensor) {
    return info->dlpack_type == 0 ? tensor : from_dlpack(device, to_dlpack(tensor));
  };
  const std::vector<Tensor> inputs = each_of(operands.inputs(), exchanged);
  const std::vector<Tensor> outputs = each_of(operands.outputs(), exchanged);
  const Kernel kernel(device, trial.test.op, inputs, outputs, trial.settings());
  const Queue own(device);
  const Queue wrapped = if_supported([&] {
                          return wrap_queue(device, info->api, native_queue(own, info->api));
                        }).value_or(own);
  delay(device, wrapped);
  wrapped.launch(kernel, inputs, outputs);
  own.finish();
  trial.expect_same(operands.read_outputs(), "through DLPack, on a wrapped queue");
}

void check_native_context(Trial& trial) {
  const auto info = if_supported([&] { return describe_native(trial.monitor.plain_device()); });
  const auto device = if_supported([&] {
    if (!info || info->context == nullptr) return trial.monitor.plain_device();
    return open_native(trial.monitor.plugin().name, info->context, info->device,
                       trial.monitor.options());
  });
  if (!info) throw Absent("the plugin shares no memory with applications");
  // A plugin that takes no context has one for all of its handles.
  run_wrapped(trial, device.value_or(trial.monitor.plain_device()), 0, "in a given context");
}

void check_reset(Trial& trial) {
  const Device& device = trial.monitor.plain_device();
  const Operands before(device, trial.sample, Placement::dense);
  const Kernel kernel(device, trial.test.op, before.inputs(), before.outputs(), trial.settings());
  const Queue queue(device);
  delay(device, queue);
  queue.launch(kernel, before.inputs(), before.outputs());
  device.reset();
  const Error stale =
      failure_of("a kernel from before a reset", [&] { std::ignore = before.run(kernel); });
  if (stale.status() != ISOBIT_STALE_HANDLE) throw Violation(stale.what());
  const Operands after(device, trial.sample, Placement::dense);
  trial.expect_same(
      after.run(Kernel(device, trial.test.op, after.inputs(), after.outputs(), trial.settings())),
      "after a reset");
}

}  // namespace isobit::conformance
