// The test driver must be strict, or the plugin's passing on it would show little.
#include <array>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "plugins/level_zero/api.hpp"
#include "testing/catch.hpp"

namespace {

using namespace isobit::level_zero;

bool refused(ze_result_t result) { return result != ZE_RESULT_SUCCESS; }

// A device without f64, through the real loader and its validation layer.
class Session {
 public:
  Session() {
    setenv("ZE_ENABLE_ALT_DRIVERS", TEST_DRIVER, 1);
    setenv("ZE_ENABLE_VALIDATION_LAYER", "1", 1);
    setenv("ZE_ENABLE_PARAMETER_VALIDATION", "1", 1);
    setenv("ISOBIT_TEST_DEVICE", "f64=0 grid=10 buffer=4096 local=8192", 1);
    check(zeInit(0), "start");
    ze_driver_handle_t driver = list(ze_driver_handle_t{}, zeDriverGet).at(0);
    device = list(ze_device_handle_t{}, zeDeviceGet, driver).at(0);
    const ze_context_desc_t wanted_context{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    check(zeContextCreate(driver, &wanted_context, &context), "create a context");
    const ze_command_queue_desc_t queue{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                        .ordinal = 1};
    check(zeCommandListCreateImmediate(context, device, &queue, &commands), "create a list");
    const ze_event_pool_desc_t wanted_pool{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr,
                                           ZE_EVENT_POOL_FLAG_HOST_VISIBLE, 1};
    check(zeEventPoolCreate(context, &wanted_pool, 0, nullptr, &pool), "create a pool");
    const ze_event_desc_t wanted_event{.stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
                                       .signal = ZE_EVENT_SCOPE_FLAG_HOST};
    check(zeEventCreate(pool, &wanted_event, &event), "create an event");
    check(allocate(sizeof(int), &memory), "allocate");
  }

  ze_result_t allocate(size_t bytes, void** address) const {
    const ze_device_mem_alloc_desc_t wanted{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    return zeMemAllocDevice(context, &wanted, bytes, 4, device, address);
  }

  ze_result_t copy(void* target, const void* source, size_t bytes = sizeof(int)) const {
    return zeCommandListAppendMemoryCopy(commands, target, source, bytes, nullptr, 0, nullptr);
  }

  [[nodiscard]] ze_result_t signal() const {
    return zeCommandListAppendBarrier(commands, event, 0, nullptr);
  }
  [[nodiscard]] ze_result_t wait() const { return zeEventHostSynchronize(event, UINT64_MAX); }

  ze_result_t load(const std::string& name, ze_module_handle_t* module, size_t cut_off = 0) const {
    const std::string spirv =
        (std::ostringstream() << std::ifstream(SPIRV_FOLDER "/" + name + ".spv").rdbuf()).str();
    REQUIRE(spirv.size() > cut_off);
    const ze_module_desc_t source{.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                  .inputSize = spirv.size() - cut_off,
                                  .pInputModule = reinterpret_cast<const uint8_t*>(spirv.data())};
    return zeModuleCreate(context, device, &source, module, nullptr);
  }

  ze_device_handle_t device = nullptr;
  ze_context_handle_t context = nullptr;
  ze_command_list_handle_t commands = nullptr;
  ze_event_pool_handle_t pool = nullptr;
  ze_event_handle_t event = nullptr;
  void* memory = nullptr;
};

}  // namespace

TEST_CASE_METHOD(Session, "the test driver runs nothing early, and orders only by barriers") {
  const int first = 1;
  const int second = 2;
  int result = 0;
  check(copy(memory, &first), "copy");
  check(copy(memory, &second), "copy");
  check(zeCommandListAppendBarrier(commands, nullptr, 0, nullptr), "append a barrier");
  check(copy(&result, memory), "copy");
  check(signal(), "signal");
  REQUIRE(result == 0);
  check(wait(), "wait");
  REQUIRE(result == first);
}

TEST_CASE_METHOD(Session, "the test driver refuses wrong lifetimes and events") {
  const int value = 1;
  REQUIRE(refused(wait()));
  check(copy(memory, &value), "copy");
  REQUIRE(refused(zeMemFree(context, memory)));
  REQUIRE(refused(zeCommandListDestroy(commands)));
  check(signal(), "signal");
  REQUIRE(refused(zeEventHostReset(event)));
  check(wait(), "wait");
  REQUIRE(refused(signal()));
  REQUIRE(refused(zeEventPoolDestroy(pool)));
  REQUIRE(refused(zeContextDestroy(context)));
  check(zeMemFree(context, memory), "free");
  REQUIRE(refused(zeMemFree(context, memory)));
}

TEST_CASE_METHOD(Session, "the test driver refuses wrong sizes and structs") {
  std::array<int, 2> values{};
  void* other = nullptr;
  ze_device_properties_t untyped{};
  REQUIRE(refused(copy(memory, values.data(), sizeof values)));
  REQUIRE(refused(allocate(4096, &other)));
  REQUIRE(refused(zeDeviceGetProperties(device, &untyped)));
}

TEST_CASE_METHOD(Session, "the test driver refuses wrong modules and launches") {
  ze_module_handle_t module = nullptr;
  REQUIRE(load("settle_f64_256", &module) == ZE_RESULT_ERROR_MODULE_BUILD_FAILURE);
  REQUIRE(load("move_u32_no_f64_16", &module, 8) == ZE_RESULT_ERROR_MODULE_BUILD_FAILURE);
  check(load("move_u32_no_f64_16", &module), "build");
  const ze_kernel_desc_t name{.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = "move"};
  ze_kernel_handle_t kernel = nullptr;
  check(zeKernelCreate(module, &name, &kernel), "find the kernel");
  const auto launch = [&](uint32_t count) {
    const ze_group_count_t groups{count, 1, 1};
    return zeCommandListAppendLaunchKernel(commands, kernel, &groups, nullptr, 0, nullptr);
  };
  const auto set = [&](uint32_t index, void* value) {
    return zeKernelSetArgumentValue(kernel, index, sizeof value, &value);
  };
  REQUIRE(refused(zeModuleDestroy(module)));
  REQUIRE(refused(zeKernelSetGroupSize(kernel, 8, 1, 1)));
  check(zeKernelSetGroupSize(kernel, 16, 1, 1), "set the group size");
  REQUIRE(refused(launch(1)));
  for (uint32_t index = 0; index < 12; ++index) check(set(index, memory), "set an argument");
  REQUIRE(refused(set(12, memory)));
  REQUIRE(refused(launch(11)));
  check(launch(10), "launch");
  check(set(2, &module), "set an argument");
  REQUIRE(refused(launch(1)));
}

TEST_CASE_METHOD(Session, "the test driver counts each kernel's own local memory") {
  const auto create = [&](const char* file, const char* name) {
    ze_module_handle_t module = nullptr;
    check(load(file, &module), "build");
    const ze_kernel_desc_t wanted{.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = name};
    ze_kernel_handle_t kernel = nullptr;
    return zeKernelCreate(module, &wanted, &kernel);
  };
  // Its module's four kernels have over 4096 bytes each.
  REQUIRE(create("sum_f32_no_f64_256", "reduce_whole") == ZE_RESULT_SUCCESS);
  REQUIRE(create("redo_f32_no_f64_256", "redo") == ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
}
