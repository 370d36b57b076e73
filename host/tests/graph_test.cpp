#include <isobit/draft/layer.h>
#include <isobit/extensions/graphs.h>

#include "host/tests/runtime.hpp"

using namespace isobit;
using namespace isobit::testing;

namespace {

void into(const Device& device, const std::string& op, const std::vector<Tensor>& inputs,
          const Tensor& output) {
  Kernel(device, op, inputs, {output}).launch(inputs, {output});
}

bool has(const std::string& text, const std::string& part) { return text.find(part) != text.npos; }

// Gives `simulated_plain`, which has no queues, graphs that only note what they are told.
struct Noted {
  std::vector<uint64_t> last_readers;
  int created = 0;
  int launched = 0;
  int destroyed = 0;
  bool had_queue = false;
  isobit_status answer = ISOBIT_OK;
} noted;

Device open_with_noting_graphs() {
  static constexpr isobit_graphs_extension graphs{
      .size = sizeof graphs,
      .create =
          [](isobit_plugin_device*, isobit_plugin_queue* queue,
             const isobit_graph_node* const* nodes, uint64_t count, isobit_plugin_graph** graph) {
            ++noted.created;
            noted.had_queue |= queue != nullptr;
            for (const isobit_graph_node* node : std::span(nodes, count))
              noted.last_readers.push_back(node->last_readers[0]);
            if (noted.answer == ISOBIT_OK) *graph = reinterpret_cast<isobit_plugin_graph*>(&noted);
            return noted.answer;
          },
      .launch =
          [](isobit_plugin_graph*, isobit_plugin_queue* queue) {
            ++noted.launched;
            noted.had_queue |= queue != nullptr;
            return ISOBIT_OK;
          },
      .destroy = [](isobit_plugin_graph*) { ++noted.destroyed; }};
  const auto layer = [](void*, const isobit_plugin_info*, isobit_plugin* table) {
    table->extension = [](const char* name, uint32_t) -> const void* {
      return std::string_view(name) == ISOBIT_GRAPHS_EXTENSION ? &graphs : nullptr;
    };
  };
  noted = {};
  simulated::load("simulated_plain");
  isobit_device device;
  check(isobit_open_layered("simulated_plain", nullptr, 0, layer, nullptr, &device));
  return Device(DeviceHandle(device));
}

}  // namespace

TEST_CASE("a graph with skip connections and fan-out has the bits of single launches") {
  const Device device = open(EACH_REAL_DEVICE);
  const Tensor weights = random_normal(device, ISOBIT_F32, {96, 96});
  const auto model = [&](Tensor x) {
    for (int layer = 0; layer < 6; ++layer) {
      const Tensor shared = matmul(x, weights, {.constant_inputs = 0b10});
      x = add(x, mul(softmax(shared), relu(shared)));
    }
    return std::vector{x, sum(x), x.transpose()};
  };
  const Graph graph(device);
  graph.finish(model(graph.input(ISOBIT_F32, {40, 96})));
  const Queue queue(device);
  for (uint64_t seed = 1; seed < 5; ++seed) {
    const Tensor x = random_normal(device, ISOBIT_F32, {41, 96}, {seed})
                         .narrow(0, static_cast<int64_t>(seed % 2), 40);
    const std::vector<Tensor> expected = model(x);
    std::vector<Tensor> outputs;
    for (const Tensor& like : expected) outputs.push_back(device.empty(ISOBIT_F32, like.shape()));
    seed < 3 ? graph.replay({x}, outputs) : graph.replay(queue, {x}, outputs);
    queue.finish();
    for (size_t index = 0; index < 3; ++index)
      REQUIRE(outputs[index].digest() == expected[index].digest());
  }
  const isobit_graph_info info = graph.info();
  REQUIRE(info.op_count == 32);
  REQUIRE(info.memory_bytes * 3 < info.intermediate_bytes);
  REQUIRE(info.native == (device.id().starts_with("cuda") ? 1 : 0));
}

TEST_CASE("a chain of any length needs two intermediates' memory") {
  const Simulation simulation(EACH_SIMULATION);
  const Device& device = simulation.device;
  const Tensor one = floats(device, Floats(1024, 1));
  const Graph graph(device);
  Tensor x = graph.input(ISOBIT_F32, {1024});
  for (int op = 0; op < 100; ++op) x = add(x, one);
  graph.finish({x});
  const Tensor result = device.empty(ISOBIT_F32, {1024});
  graph.replay({one}, {result});
  REQUIRE(result.to_vector<float>() == Floats(1024, 101));
  // And the plugin's workspace.
  REQUIRE(graph.info().memory_bytes == 2 * 4096 + 8);
  REQUIRE(graph.info().native == (device.id() == "simulated:0" ? 1 : 0));
}

TEST_CASE("edges come from the bytes that views share") {
  const Device device = open(EACH_REAL_DEVICE);
  const Graph graph(device);
  const Tensor x = graph.input(ISOBIT_F32, {2});
  const Tensor whole = graph.intermediate(ISOBIT_F32, {4});
  const Tensor even = strided(whole, {2}, {2});
  const Tensor odd = strided(whole, {2}, {2}, 1);
  into(device, "neg", {x}, even);
  into(device, "add", {x, x}, odd);
  const Tensor squares = mul(odd, odd);
  const Tensor total = add(whole.narrow(0, 0, 2), squares);
  into(device, "copy", {total}, odd);
  graph.finish({whole});
  const Tensor result = floats(device, {0, 0, 0, 0});
  graph.replay({floats(device, {1, 2})}, {result});
  REQUIRE(result.to_vector<float>() == Floats{-1, 3, -2, 18});
  const std::string dot = graph.to_dot();
  INFO(dot);
  for (const char* edge :
       {"input0 -> op0", "input0 -> op1", "op1 -> op2", "op0 -> op3", "op1 -> op3",
        "op2 -> op4 [style=dashed]", "op0 -> output0", "op4 -> output0"}) {
    CHECK(has(dot, edge));
  }
  for (const char* edge : {"op0 -> op1", "op0 -> op2", "op0 -> op4"}) CHECK_FALSE(has(dot, edge));
}

TEST_CASE("a graph keeps the tensors that it recorded, and uses them in place") {
  const Device device = open(EACH_REAL_DEVICE);
  const Tensor state = floats(device, {0});
  const Tensor result = floats(device, {0});
  const Queue queue(device);
  {
    const Graph graph(device);
    graph.launch(Kernel(device, "add", {state, state}, {state}), {state, floats(device, {5})},
                 {state});
    graph.finish({graph.run("neg", {state})});
    REQUIRE(state.to_vector<float>() == Floats{0});
    for (int round = 0; round < 3; ++round) graph.replay(queue, {}, {result});
  }
  queue.finish();
  REQUIRE(state.to_vector<float>() == Floats{15});
  REQUIRE(result.to_vector<float>() == Floats{-15});
}

TEST_CASE("an op on a tensor that the unfinished graph writes is recorded too") {
  const Device device = open(EACH_REAL_DEVICE);
  const Tensor state = floats(device, {1});
  const Tensor result = floats(device, {0});
  const Graph graph(device);
  Kernel(device, "add", {state, state}, {state})
      .launch({state, graph.input(ISOBIT_F32, {1})}, {state});
  graph.finish({neg(state)});
  REQUIRE(neg(state).to_vector<float>() == Floats{-1});
  graph.replay({floats(device, {5})}, {result});
  REQUIRE(result.to_vector<float>() == Floats{-6});
}

TEST_CASE("a factorisation and its solves replay with new values") {
  const Device device = open(EACH_REAL_DEVICE);
  const Tensor offsets = upload<int32_t>(device, ISOBIT_I32, {0, 2, 4}, {3});
  const Tensor columns = upload<int32_t>(device, ISOBIT_I32, {0, 1, 0, 1}, {4});
  const Graph graph(device);
  const Csr matrix(offsets, columns, graph.input(ISOBIT_F32, {4}), 2);
  const auto [lower, upper] = split_lu(ilu0(matrix));
  const Tensor half =
      trsv(lower, floats(device, {4, 8}), {.attributes = {{"unit_diagonal", true}}});
  graph.finish({trsv(upper, half, {.attributes = {{"lower", false}}})});
  const Tensor x = floats(device, {0, 0});
  graph.replay({floats(device, {2, 1, 2, 3})}, {x});
  REQUIRE(x.to_vector<float>() == Floats{1, 2});
  require_error(ISOBIT_NUMERICAL, "index 1", [&] {
    graph.replay({floats(device, {1, 1, 1, 1})}, {x});
  });
  const int32_t wrong = 7;
  check(isobit_write(columns.raw().buffer, 0, &wrong, sizeof wrong));
  require_error(ISOBIT_INVALID_ARGUMENT, "column", [&] {
    graph.replay({floats(device, {2, 1, 2, 3})}, {x});
  });
}

TEST_CASE("a graph names what is wrong with its use") {
  const Device cpu = open();
  const Tensor weight = floats(cpu, {1, 2});
  const Tensor a = floats(cpu, {1, 2});
  const Tensor b = floats(cpu, {1, 2});
  const Graph graph(cpu);
  const Tensor x = graph.input(ISOBIT_F32, {2});
  const auto refused = [](const char* part, auto call) {
    require_error(ISOBIT_INVALID_ARGUMENT, part, call);
  };
  refused("no contents", [&] { return x.to_bytes(); });
  refused("no contents", [&] { return Queue(cpu).run("neg", {x}); });
  refused("no contents", [&] { return to_dlpack(x); });
  refused("cannot be constant", [&] { add(x, x, {.constant_inputs = 1}); });
  refused("another graph", [&] { add(x, Graph(cpu).input(ISOBIT_F32, {2})); });
  refused("finish it first", [&] { graph.replay({a}, {b}); });
  const Tensor orphan = Graph(cpu).input(ISOBIT_F32, {2});
  require_error(ISOBIT_STALE_HANDLE, "destroyed", [&] { neg(orphan); });
  graph.finish({add(x, weight)});
  refused("is finished", [&] { neg(x); });
  refused("has 1 input(s) and 1 output(s), but got 2 and 1", [&] { graph.replay({a, a}, {b}); });
  refused("input 0: it is f32 3, but f32 2 was recorded", [&] {
    graph.replay({floats(cpu, {1, 2, 3})}, {b});
  });
  refused("not in C order", [&] { graph.replay({strided(a, {2}, {-1}, 1)}, {b}); });
  refused("output 0 overlaps input 0", [&] { graph.replay({a}, {a}); });
  refused("overlaps a tensor that was recorded", [&] { graph.replay({a}, {weight}); });
  refused("another device", [&] {
    graph.replay({floats(open("cpu", {{"isa", "scalar"}}), {1, 2})}, {b});
  });
  refused("no contents", [&] { graph.replay({x}, {b}); });
  graph.replay({weight}, {b});
  REQUIRE(b.to_vector<float>() == Floats{2, 4});
}

TEST_CASE("a plugin without queues gets whole graphs, and keeps them for the same buffers") {
  const Device device = open_with_noting_graphs();
  const Tensor x = floats(device, {1});
  const Tensor result = floats(device, {0});
  {
    const Graph graph(device);
    graph.finish({add(graph.input(ISOBIT_F32, {1}), x)});
    const Queue queue(device);
    for (int round = 0; round < 2; ++round) graph.replay(queue, {x}, {result});
    queue.finish();
    REQUIRE(noted.created == 1);
    graph.replay({x}, {result});
    REQUIRE(graph.info().native == 1);
  }
  REQUIRE(noted.launched == 3);
  REQUIRE(noted.destroyed == noted.created);
  REQUIRE_FALSE(noted.had_queue);
  REQUIRE(result.to_vector<float>() == Floats{0});
}

TEST_CASE("a graph that a plugin without queues refuses is replayed launch by launch") {
  const Device device = open_with_noting_graphs();
  noted.answer = ISOBIT_UNSUPPORTED;
  const Tensor x = floats(device, {1});
  const Tensor result = floats(device, {0});
  const Graph graph(device);
  graph.finish({add(graph.input(ISOBIT_F32, {1}), x)});
  graph.replay({x}, {result});
  REQUIRE(result.to_vector<float>() == Floats{2});
  REQUIRE(graph.info().native == 0);
}

TEST_CASE("a plugin learns the last launch that reads each output") {
  const Device device = open_with_noting_graphs();
  const Tensor state = floats(device, {0, 0});
  const Graph graph(device);
  const Tensor x = graph.input(ISOBIT_F32, {2});
  const Tensor skipping = add(x, x);        // 0
  const Tensor passing = add(skipping, x);  // 1
  const Tensor flipped = add(passing, x);   // 2
  add(x, x);                                // 3, which nothing reads
  into(device, "add", {x, x}, state);       // 4
  // The device takes no strides, so 5 packs the view for 6.
  graph.finish({add(strided(flipped, {2}, {-1}, 1), skipping)});
  graph.replay({floats(device, {1, 2})}, {floats(device, {0, 0})});
  constexpr uint64_t after = ISOBIT_READ_AFTER_GRAPH;
  REQUIRE(noted.last_readers == std::vector<uint64_t>{6, 2, 6, 3, after, 6, after});
}

TEST_CASE("a device's cycles are a running total until it is reset") {
  const Simulation simulation("simulated");
  const Device& device = simulation.device;
  const uint64_t before = device.cycles().value();
  const Tensor x = floats(device, {1, 2, 3});
  add(add(x, x), x);
  REQUIRE(device.cycles() == before + 6);
  device.reset();
  REQUIRE(device.cycles() == uint64_t{0});
  require_error(ISOBIT_INVALID_ARGUMENT, "cycles",
                [&] { check(isobit_count_cycles(device.raw(), nullptr)); });
  REQUIRE_FALSE(open().cycles().has_value());
}
