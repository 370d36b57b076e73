#include "host/tests/runtime.hpp"

using namespace isobit;
using namespace isobit::testing;

namespace {

void into(const Device& device, const std::string& op, const std::vector<Tensor>& inputs,
          const Tensor& output) {
  Kernel(device, op, inputs, {output}).launch(inputs, {output});
}

bool has(const std::string& text, const std::string& part) { return text.find(part) != text.npos; }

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
