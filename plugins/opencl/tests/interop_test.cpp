// The application's own OpenCL context, memory, queue and kernels.
#include "plugins/opencl/api.hpp"
#include "testing/catch.hpp"

using namespace isobit;
using namespace isobit::testing;
using namespace isobit::opencl;

namespace {

constexpr const char* kernels = R"(
kernel void scale(global float* x, float by) {
  x[get_global_id(1) * get_global_size(0) + get_global_id(0)] *= by * FACTOR;
}
kernel void stray(global int* x, long far) { x[far] = 1; }
)";

template <class Call>
void refused(const char* part, Call call) {
  require_error(ISOBIT_INVALID_ARGUMENT, part, call);
}

}  // namespace

TEST_CASE("the application's context, buffer and queue are used in place and in order") {
  const Device usual = open("opencl");
  auto* id = static_cast<cl_device_id>(describe_native(usual).device);
  const auto context =
      create<ContextHandle>("", clCreateContext, nullptr, 1, &id, nullptr, nullptr);
  const auto own = create<QueueHandle>("", clCreateCommandQueue, context.get(), id, 0);
  const auto memory =
      create<MemoryHandle>("", clCreateBuffer, context.get(), CL_MEM_READ_WRITE, 12, nullptr);
  refused("another context", [&] { wrap_memory(usual, "opencl", memory.get(), ISOBIT_F32, {3}); });
  refused("another context", [&] { wrap_queue(usual, "opencl", own.get()); });
  refused("none of those", [&] { open_native("opencl", context.get(), nullptr); });
  {
    const Device device = open_native("opencl", context.get(), id);
    REQUIRE(device.id() == usual.id());
    refused("has 12 bytes, not 16",
            [&] { wrap_memory(device, "opencl", memory.get(), ISOBIT_F32, {4}); });
    const Tensor x = wrap_memory(device, "opencl", memory.get(), ISOBIT_F32, {3});
    const Kernel kernel(device, "add", {x, x}, {x});
    const Queue queue = wrap_queue(device, "opencl", own.get());
    const std::vector<float> given{1, 2, 3};
    std::vector<float> values(3);
    opencl::check(clEnqueueWriteBuffer(own.get(), memory.get(), CL_FALSE, 0, 12, given.data(), 0,
                                       nullptr, nullptr),
                  "write");
    queue.launch(kernel, {x, x}, {x});
    opencl::check(clEnqueueReadBuffer(own.get(), memory.get(), CL_TRUE, 0, 12, values.data(), 0,
                                      nullptr, nullptr),
                  "read");
    REQUIRE(values == std::vector<float>{2, 4, 6});
  }
  REQUIRE(query<size_t>(clGetMemObjectInfo, memory.get(), CL_MEM_SIZE) == 12);
  REQUIRE(clFinish(own.get()) == CL_SUCCESS);
}

TEST_CASE("a routine has its flags, grid and values, and its mistakes are named") {
  const Device device = open("opencl");
  const Routine scale(device, "opencl", kernels, "scale", "-DFACTOR=10");
  const Tensor x = floats(device, {1, 2, 3, 4, 5});
  scale.launch({.groups = {1, 2}, .threads = {2}}, x, 2.0F);
  REQUIRE(x.to_vector<float>() == std::vector<float>{20, 40, 60, 80, 5});
  refused("parameter 0 must be a buffer", [&] { scale.launch({}, uint64_t{8}, 2.0F); });
  refused("parameter 1 has 8 bytes", [&] { scale.launch({}, x, 2.0); });
  refused("has an offset", [&] { scale.launch({}, x.narrow(0, 1, 1), 2.0F); });
  refused("groups or threads", [&] { scale.launch({.threads = {1 << 20}}, x, 2.0F); });
  refused("no such kernel", [&] { Routine(device, "opencl", kernels, "absent", "-DFACTOR=1"); });
  refused("FACTOR", [&] { Routine(device, "opencl", kernels, "scale"); });
  const Queue queue(device);
  scale.launch(queue, {}, x);
  refused("takes 2 parameter(s), but got 1", [&] { queue.finish(); });
}

// On a CPU it would end the process.
TEST_CASE("a faulting kernel loses a GPU until it is reset", "[.fault]") {
  const Device device = open("opencl");
  const Queue queue(device);
  const Tensor x = floats(device, {1});
  Routine(device, "opencl", kernels, "stray", "-DFACTOR=1").launch(queue, {}, x, int64_t{1} << 44);
  require_error(ISOBIT_DEVICE_LOST, "device lost",
                [&] { return queue.finish_for(std::chrono::seconds(10)); });
  if (isobit_reset(device.raw()) == ISOBIT_OK) {
    REQUIRE(floats(device, {2}).to_vector<float>() == std::vector<float>{2});
  } else {
    WARN(isobit_last_error());
    require_error(ISOBIT_DEVICE_LOST, "new process", [&] { device.reset(); });
  }
}
