#include "host/tests/runtime.hpp"

using namespace isobit;
using namespace isobit::testing;

TEST_CASE("the application's own memory is used in place, and given back when its work has ended") {
  const Device cpu = open();
  const Simulation simulation("simulated");
  const auto values = std::make_shared<Floats>(Floats{1, 2, 3});
  const Queue held(simulation.device);
  const Queue queue(cpu);
  simulation.hold(held);
  queue.wait(held.record());
  {
    const Tensor x = wrap_memory(cpu, "host", values->data() + 1, ISOBIT_F32, {2}, values);
    CHECK(native_memory(x, "host") == values->data() + 1);
    queue.launch(Kernel(cpu, "neg", {x}, {x}), {x}, {x});
  }
  CHECK(values.use_count() == 2);
  simulation.go_on();
  queue.finish();
  REQUIRE(values.use_count() == 1);
  REQUIRE(*values == Floats{1, -2, -3});
}

TEST_CASE("two buffers on one memory overlap as views of one do") {
  const Device cpu = open();
  const Tensor own = floats(cpu, {1, 2, 3, 4});
  auto* const address = static_cast<float*>(native_memory(own, "host"));
  const auto pair_at = [&](int first) {
    return wrap_memory(cpu, "host", address + first, ISOBIT_F32, {2});
  };
  const Kernel kernel(cpu, "neg", {pair_at(0)}, {pair_at(0)});
  require_error(ISOBIT_INVALID_ARGUMENT, "overlaps",
                [&] { kernel.launch({own.narrow(0, 0, 2)}, {pair_at(1)}); });
  require_error(ISOBIT_INVALID_ARGUMENT, "overlaps",
                [&] { Queue(cpu).copy(pair_at(2), pair_at(1)); });
  kernel.launch({pair_at(0)}, {pair_at(2)});
  kernel.launch({pair_at(0)}, {own.narrow(0, 0, 2)});
  REQUIRE(own.to_vector<float>() == Floats{-1, -2, -1, -2});
}

TEST_CASE("a pattern in the application's memory is checked at each use") {
  const Device cpu = open();
  std::vector<int32_t> columns{0, 1};
  const Csr matrix(upload<int32_t>(cpu, ISOBIT_I32, {0, 1, 2}, {3}),
                   wrap_memory(cpu, "host", columns.data(), ISOBIT_I32, {2}), floats(cpu, {1, 10}),
                   2);
  const Tensor x = floats(cpu, {2, 3});
  REQUIRE(spmv(matrix, x).to_vector<float>() == Floats{2, 30});
  columns[1] = 0;
  REQUIRE(spmv(matrix, x).to_vector<float>() == Floats{2, 20});
  columns[1] = -1;
  require_error(ISOBIT_INVALID_ARGUMENT, "column", [&] { spmv(matrix, x); });
}

TEST_CASE("a handle that does not suit the device is refused") {
  const Device cpu = open();
  const Simulation plain("simulated_plain");
  alignas(8) std::array<char, 16> bytes{};
  require_error(ISOBIT_INVALID_ARGUMENT, "those of 'host', not 'cuda'",
                [&] { wrap_memory(cpu, "cuda", bytes.data(), ISOBIT_F32, {2}); });
  require_error(ISOBIT_INVALID_ARGUMENT, "NULL",
                [&] { wrap_memory(cpu, "host", nullptr, ISOBIT_F32, {2}); });
  require_error(ISOBIT_INVALID_ARGUMENT, "not a multiple of 4",
                [&] { neg(wrap_memory(cpu, "host", &bytes[1], ISOBIT_F32, {2})); });
  require_error(ISOBIT_UNSUPPORTED, "application's queues",
                [&] { wrap_queue(cpu, "host", nullptr); });
  require_error(ISOBIT_UNSUPPORTED, "takes no context",
                [&] { open_native("cpu", bytes.data(), nullptr); });
  require_error(ISOBIT_UNSUPPORTED, "no kernels", [&] { Routine(cpu, "cuda", "code", "name"); });
  require_error(ISOBIT_UNSUPPORTED, "cannot share", [&] { to_dlpack(floats(plain.device, {1})); });
}

TEST_CASE("work on a shared queue is in the native queue when its call returns") {
  const Simulation simulation("simulated");
  const Device& device = simulation.device;
  const Queue theirs(device);
  const Queue ours = wrap_queue(device, "simulated", native_queue(theirs, "simulated"));
  const Tensor x = floats(device, {0});
  const Pinned<float> seen(device, 1);
  const Floats unpinned{3};
  ours.write(x, std::span(unpinned));
  theirs.read(ours.run("add", {x, x}), seen.values());
  theirs.finish();
  REQUIRE(seen.values()[0] == 6);
}
