// What reaches the caller when WebGPU or its driver fails. The driver is failing_driver.cpp.
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "plugins/webgpu/discovery.hpp"
#include "plugins/webgpu/kernel.hpp"
#include "plugins/webgpu/tests/failing_driver.h"
#include "testing/catch.hpp"

using namespace isobit;
using namespace isobit::testing;

namespace {

// A hang is a failure too.
const bool is_set_up = setenv("VK_ICD_FILENAMES", FAILING_MANIFEST, 1) == 0 &&
                       unsetenv("VK_DRIVER_FILES") == 0 && alarm(300) == 0;

class Fault {
 public:
  explicit Fault(DriverFault fault) { set(fault); }
  Fault(const Fault&) = delete;
  Fault& operator=(const Fault&) = delete;
  ~Fault() { set(FAULT_NONE); }

 private:
  static void set(DriverFault fault) {
    static void* const function = dlsym(dlopen(FAILING_DRIVER, RTLD_NOW), "set_driver_fault");
    reinterpret_cast<SetDriverFault*>(function)(fault);
  }
};

bool adds(const Device& device) {
  const Tensor x = floats(device, {1.5, -2});
  return add(x, x).to_vector<float>() == std::vector<float>{3, -4};
}

}  // namespace

TEST_CASE("a device that the driver loses says so, until it is reset") {
  const auto [fault, cause] = GENERATE(table<DriverFault, std::string>(
      {{FAULT_LOST_AT_SUBMIT, "vkQueueSubmit failed with VK_ERROR_DEVICE_LOST"},
       {FAULT_LOST_AT_POLL, "VK_ERROR_DEVICE_LOST"},
       {FAULT_LOST_SILENTLY, "VK_ERROR_DEVICE_LOST"},
       {FAULT_NO_MEMORY_AT_SUBMIT, "vkQueueSubmit failed with the VkResult -2"}}));
  const bool fails_in_read = GENERATE(false, true);
  const Device device = open("webgpu");
  const Tensor x = floats(device, {1});
  const Kernel kernel(device, "add", {x, x}, {x});
  kernel.launch({x, x}, {x});
  {
    const Fault failing(fault);
    if (fails_in_read) require_error(ISOBIT_DEVICE_LOST, cause, [&] { return x.to_bytes(); });
    require_error(ISOBIT_DEVICE_LOST, cause, [&] { kernel.launch({x, x}, {x}); });
  }
  require_error(ISOBIT_DEVICE_LOST, cause, [&] { return x.to_bytes(); });
  device.reset();
  CHECK(adds(device));
}

TEST_CASE("a device that is lost while idle can be closed") {
  std::optional<Device> device = open("webgpu");
  CHECK(adds(*device));
  const Fault failing(FAULT_LOST_AT_POLL);
  device.reset();
}

TEST_CASE("work that does not end is a time-out, and the device works once it has") {
  const Device device = open("webgpu", {{"timeout", "2000"}});
  const Tensor x = floats(device, {1});
  const Kernel kernel(device, "add", {x, x}, {x});
  {
    const Fault failing(FAULT_STUCK);
    require_error(ISOBIT_TIMEOUT, "within 2000 ms", [&] { kernel.launch({x, x}, {x}); });
    require_error(ISOBIT_TIMEOUT, "within 2000 ms", [&] { return x.to_bytes(); });
  }
  CHECK(x.to_vector<float>() == std::vector<float>{2});
}

TEST_CASE("closing a device that is stuck does not hang") {
  std::optional<Device> device = open("webgpu", {{"timeout", "50"}});
  const Fault failing(FAULT_STUCK);
  require_error(ISOBIT_TIMEOUT, "option timeout", [&] { return floats(*device, {1}).to_bytes(); });
  device.reset();
}

TEST_CASE("memory that the driver refuses is out of memory, and the device stays usable") {
  const Device device = open("webgpu");
  {
    const Fault failing(FAULT_NO_MEMORY);
    require_error(ISOBIT_OUT_OF_MEMORY, "cannot allocate 1073741824 bytes",
                  [&] { return device.empty(ISOBIT_U8, {1 << 30}); });
  }
  CHECK(adds(device));
}

TEST_CASE("a device that wgpu gives up for lack of its own memory is lost") {
  const Device device = open("webgpu");
  const Tensor x = floats(device, {1});
  {
    const Fault failing(FAULT_NO_MEMORY);
    const float value = 2;
    CHECK(isobit_write(x.raw().buffer, 0, &value, sizeof value) == ISOBIT_DEVICE_LOST);
  }
  require_error(ISOBIT_DEVICE_LOST, "Not enough memory", [&] { return x.to_bytes(); });
  device.reset();
  CHECK(adds(device));
}

TEST_CASE("a forked child gets an error, and its parent goes on") {
  const Device device = open("webgpu");
  REQUIRE(adds(device));
  const pid_t child = fork();
  if (child == 0) {
    alarm(10);
    const auto is_refused = [](auto call) {
      return to_status([](isobit_status status, const char*) { return status; }, call) ==
             ISOBIT_DEVICE_LOST;
    };
    _exit(is_refused([&] { adds(device); }) && is_refused([] { adds(open("webgpu")); }) ? 0 : 1);
  }
  int status = -1;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK(status == 0);
  CHECK(adds(device));
}

// No request leads to these, so the plans are made by hand.
TEST_CASE("what WebGPU's validation refuses is an internal error, and the device stays usable") {
  using namespace isobit::webgpu;
  WGPUAdapter adapter = discover().devices.front().first;
  Context context(adapter, Limits(adapter, true, {{"binding_limit", "4096"}, {"grid_limit", "4"}}));
  Transfers transfers(context);
  Pipelines pipelines(context);
  const BufferHandle buffer = context.create_buffer(
      8192, WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst);
  const auto clear_a_word = [&](auto spoil) {
    Plan plan(context.limits());
    plan.clear(0, 1);
    spoil(plan.steps.front());
    PlannedKernel(context, transfers, pipelines, std::move(plan))
        .launch({.workspace = {reinterpret_cast<isobit_plugin_memory*>(buffer.get()), 0}});
  };
  std::array<uint32_t, 2> words{7, 8};
  transfers.write(buffer.get(), 0, std::as_bytes(std::span(words)));

  require_error(ISOBIT_INTERNAL, "cannot build the shader clear",
                [&] { clear_a_word([](Step& step) { step.shader.definitions = "no WGSL"; }); });
  require_error(ISOBIT_INTERNAL, "exceeds", [&] {
    clear_a_word([](Step& step) { step.windows[workspace_binding].end = 8192; });
  });
  require_error(ISOBIT_INTERNAL, "must be less or equal to 4",
                [&] { clear_a_word([](Step& step) { step.groups = 5; }); });
  require_error(ISOBIT_INTERNAL, "cannot copy to the device",
                [&] { transfers.write(buffer.get(), 8192, std::as_bytes(std::span(words))); });

  clear_a_word([](Step&) {});
  transfers.read(buffer.get(), 0, std::as_writable_bytes(std::span(words)));
  CHECK(words == std::array<uint32_t, 2>{0, 8});
}
