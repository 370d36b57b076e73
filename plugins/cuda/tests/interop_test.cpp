// What needs a real GPU: the application's own CUDA memory and streams, overlap, and faults.
#include <bit>

#include "plugins/cuda/driver.hpp"
#include "testing/catch.hpp"

using namespace isobit;
using namespace isobit::testing;
using namespace std::chrono_literals;
using cuda::driver;

namespace {

constexpr const char* kernels = R"(
extern "C" __global__ void await_flag(volatile int* flag) {
  unsigned long long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  while (*flag == 0 && now - start < 5000000000ull);
}
extern "C" __global__ void reverse(float* x, float scale) {
  extern __shared__ float held[];
  held[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = scale * held[blockDim.x - 1 - threadIdx.x];
}
extern "C" __global__ void stray(unsigned long long address) { *(int*)address = 1; }
)";

void ok(CUresult result) { REQUIRE(result == CUDA_SUCCESS); }

}  // namespace

TEST_CASE("the application's pointer and stream are used in place and in order") {
  const Device device = open("cuda");
  ok(driver().cuCtxPushCurrent(static_cast<CUcontext>(describe_native(device).context)));
  CUdeviceptr memory = 0;
  CUstream stream = nullptr;
  ok(driver().cuMemAlloc(&memory, 4000));
  ok(driver().cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  for (CUstream used : {stream, CUstream{}}) {
    std::vector<float> values(999, 3);
    const Tensor x =
        wrap_memory(device, "cuda", std::bit_cast<void*>(memory + 4), ISOBIT_F32, {999});
    const Kernel kernel(device, "mul", {x, x}, {x});
    const Queue queue = wrap_queue(device, "cuda", used);
    ok(driver().cuMemcpyHtoDAsync(memory + 4, values.data(), 3996, used));
    queue.launch(kernel, {x, x}, {x});
    ok(driver().cuMemcpyDtoHAsync(values.data(), memory + 4, 3996, used));
    ok(driver().cuStreamSynchronize(used));
    REQUIRE(values == std::vector<float>(999, 9));
  }
  float on_host = 0;
  require_error(ISOBIT_INVALID_ARGUMENT, "not in this GPU's memory",
                [&] { wrap_memory(device, "cuda", &on_host, ISOBIT_F32, {1}); });
  ok(driver().cuStreamDestroy(stream));
  ok(driver().cuMemFree(memory));
  CUcontext popped = nullptr;
  ok(driver().cuCtxPopCurrent(&popped));
}

TEST_CASE("a copy ends while a kernel on another queue still runs") {
  const Device device = open("cuda");
  const Routine await_flag(device, "cuda", kernels, "await_flag");
  const Tensor flag = upload<int32_t>(device, ISOBIT_I32, {0}, {1});
  const Tensor target = device.empty(ISOBIT_I32, {1 << 24});
  const Pinned<int32_t> ones(device, 1 << 24);
  std::ranges::fill(ones.values(), 1);
  const Queue computing(device);
  const Queue copying(device);
  await_flag.launch(computing, {}, flag);
  const Event computed = computing.record();
  copying.write(target, ones.values());
  copying.finish();
  REQUIRE_FALSE(computed.wait_for(10ms));
  copying.write(flag, ones.values().first(1));
  REQUIRE(computed.wait_for(2s));
}

TEST_CASE("a routine has its values and shared memory, and its mistakes are named") {
  const Device device = open("cuda");
  const Routine reverse(device, "cuda", kernels, "reverse", "--std=c++17 -DUNUSED=1");
  const Tensor x = floats(device, {0, 1, 2, 3});
  reverse.launch({.threads = {3}, .shared_bytes = 60'000}, x.narrow(0, 1, 3), 2.0F);
  REQUIRE(x.to_vector<float>() == std::vector<float>{0, 6, 4, 2});
  const auto refused = [](const char* part, auto call) {
    require_error(ISOBIT_INVALID_ARGUMENT, part, call);
  };
  refused("parameter 1 has 8 bytes, but the kernel takes 4", [&] { reverse.launch({}, x, 2.0); });
  refused("more groups, threads", [&] { reverse.launch({.threads = {4096}}, x, 2.0F); });
  refused("no such kernel", [&] { Routine(device, "cuda", kernels, "absent"); });
  refused("unheard_of", [&] { Routine(device, "cuda", "int x = unheard_of;", "x"); });
}

// It ends CUDA for this process, so it runs alone.
TEST_CASE("a faulting kernel loses the device, and the error asks for a new process", "[.fault]") {
  const Device device = open("cuda");
  const Tensor x = floats(device, {1});
  const Queue queue(device);
  const Queue waiting(device);
  Routine(device, "cuda", kernels, "stray").launch(queue, {}, uint64_t{16});
  const Event event = queue.record();
  const isobit_status entered = isobit_enqueue_wait(waiting.raw(), event.raw());
  REQUIRE((entered == ISOBIT_OK || entered == ISOBIT_DEVICE_LOST));
  require_error(ISOBIT_DEVICE_LOST, "device lost", [&] { return event.wait_for(10s); });
  require_error(ISOBIT_DEVICE_LOST, "device lost", [&] { return waiting.finish_for(10s); });
  require_error(ISOBIT_DEVICE_LOST, "device lost", [&] { add(x, x); });
  require_error(ISOBIT_DEVICE_LOST, "new process", [&] { device.reset(); });
  REQUIRE(neg(floats(open("cpu"), {1})).to_vector<float>() == std::vector<float>{-1});
}
