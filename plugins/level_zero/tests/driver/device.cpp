// The driver, its one device, and contexts.
#include <cstring>
#include <map>
#include <sstream>
#include <vector>

#include "plugins/level_zero/tests/driver/driver.hpp"

namespace isobit::test_driver {
namespace {

char the_driver = 0;
char the_device = 0;
bool started = false;

Model read_model() {
  Model read;
  const std::map<std::string, uint64_t*> fields{
      {"f64", &read.f64},         {"subnormals", &read.subnormals},
      {"group", &read.group},     {"kernel_group", &read.kernel_group},
      {"local", &read.local},     {"grid", &read.grid},
      {"memory", &read.memory},   {"buffer", &read.buffer},
      {"relaxed", &read.relaxed}, {"compiler", &read.compiler}};
  const char* text = std::getenv("ISOBIT_TEST_DEVICE");
  std::istringstream words(text != nullptr ? text : "");
  for (std::string key; std::getline(words >> std::ws, key, '=');) words >> *fields.at(key);
  return read;
}

Pocl start_pocl() {
  std::vector<cl_platform_id> platforms(16);
  cl_uint count = 0;
  opencl::check(clGetPlatformIDs(platforms.size(), platforms.data(), &count), "find PoCL");
  platforms.resize(count);
  for (cl_platform_id platform : platforms) {
    if (opencl::query<std::string>(clGetPlatformInfo, platform, CL_PLATFORM_NAME) !=
        "Portable Computing Language")
      continue;
    Pocl found{};
    opencl::check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &found.device, nullptr),
                  "find PoCL's device");
    found.context = clCreateContext(nullptr, 1, &found.device, nullptr, nullptr, nullptr);
    found.queue = clCreateCommandQueueWithProperties(found.context, found.device, nullptr, nullptr);
    return found;
  }
  throw Failure{ZE_RESULT_ERROR_UNINITIALIZED};
}

// Answers a call that asks for a count first, and then for the items.
template <class Item, class Fill>
void enumerate(uint32_t available, uint32_t* count, Item* items, Fill fill) {
  const bool counting = *count == 0 || items == nullptr;
  *count = *count == 0 ? available : std::min(*count, available);
  for (uint32_t index = 0; !counting && index < *count; ++index) fill(items[index], index);
}

void require_driver(ze_driver_handle_t driver) {
  require(static_cast<void*>(driver) == &the_driver, "a driver must come from zeDriverGet");
}

void init(ze_init_flags_t) {
  model();
  pocl();
  started = true;
}

void get_drivers(uint32_t* count, ze_driver_handle_t* drivers) {
  require(started, "zeInit must come first", ZE_RESULT_ERROR_UNINITIALIZED);
  enumerate(1, count, drivers, [](ze_driver_handle_t& driver, uint32_t) {
    driver = reinterpret_cast<ze_driver_handle_t>(&the_driver);
  });
}

void get_api_version(ze_driver_handle_t driver, ze_api_version_t* version) {
  require_driver(driver);
  *version = ZE_API_VERSION_1_3;
}

void get_driver_properties(ze_driver_handle_t driver, ze_driver_properties_t* properties) {
  require_driver(driver);
  require_type(properties, ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES);
  properties->driverVersion = 1;
}

void get_extensions(ze_driver_handle_t driver, uint32_t* count,
                    ze_driver_extension_properties_t* extensions) {
  require_driver(driver);
  enumerate(model().relaxed, count, extensions, [](auto& extension, uint32_t) {
    extension = {ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME,
                 ZE_RELAXED_ALLOCATION_LIMITS_EXP_VERSION_1_0};
  });
}

void get_devices(ze_driver_handle_t driver, uint32_t* count, ze_device_handle_t* devices) {
  require_driver(driver);
  enumerate(1, count, devices, [](ze_device_handle_t& device, uint32_t) {
    device = reinterpret_cast<ze_device_handle_t>(&the_device);
  });
}

void get_properties(ze_device_handle_t device, ze_device_properties_t* properties) {
  require_device(device);
  require_type(properties, ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES);
  *properties = {.stype = properties->stype,
                 .type = ZE_DEVICE_TYPE_GPU,
                 .maxMemAllocSize = model().buffer,
                 .numSubslicesPerSlice = 4,
                 .numSlices = 2};
  std::snprintf(properties->name, sizeof properties->name, "Test driver on PoCL");
}

void get_compute_properties(ze_device_handle_t device, ze_device_compute_properties_t* properties) {
  require_device(device);
  require_type(properties, ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES);
  properties->maxTotalGroupSize = properties->maxGroupSizeX = model().group;
  properties->maxGroupSizeY = properties->maxGroupSizeZ = 1;
  properties->maxGroupCountX = model().grid;
  properties->maxGroupCountY = properties->maxGroupCountZ = 1;
  properties->maxSharedLocalMemory = model().local;
}

void get_module_properties(ze_device_handle_t device, ze_device_module_properties_t* properties) {
  require_device(device);
  require_type(properties, ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES);
  constexpr ze_device_fp_flags_t ieee =
      ZE_DEVICE_FP_FLAG_INF_NAN | ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST;
  constexpr ze_device_fp_flags_t gradual = ieee | ZE_DEVICE_FP_FLAG_DENORM;
  properties->spirvVersionSupported = ZE_MAKE_VERSION(1, 2);
  properties->flags = model().f64 != 0 ? ZE_DEVICE_MODULE_FLAG_FP64 : 0;
  properties->fp32flags = model().subnormals != 0 ? gradual : ieee;
  properties->fp64flags = model().f64 != 0 ? gradual | ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT : 0;
}

void get_queue_groups(ze_device_handle_t device, uint32_t* count,
                      ze_command_queue_group_properties_t* groups) {
  require_device(device);
  enumerate(compute_ordinal + 1, count, groups, [](auto& group, uint32_t ordinal) {
    require_type(&group, ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES);
    group.flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY |
                  (ordinal == compute_ordinal ? ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE : 0);
    group.numQueues = 1;
  });
}

void get_memories(ze_device_handle_t device, uint32_t* count,
                  ze_device_memory_properties_t* memories) {
  require_device(device);
  enumerate(1, count, memories, [](auto& memory, uint32_t) {
    require_type(&memory, ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES);
    memory.totalSize = model().memory;
  });
}

void create_context(ze_driver_handle_t driver, const ze_context_desc_t* description,
                    ze_context_handle_t* context) {
  require_driver(driver);
  require_type(description, ZE_STRUCTURE_TYPE_CONTEXT_DESC);
  *context = (new Context)->as<ze_context_handle_t>();
}

}  // namespace

const Model& model() {
  static const Model read = read_model();
  return read;
}

const Pocl& pocl() {
  static const Pocl found = start_pocl();
  return found;
}

void require_device(ze_device_handle_t device) {
  require(static_cast<void*>(device) == &the_device, "a device must come from zeDeviceGet");
}

}  // namespace isobit::test_driver

using namespace isobit::test_driver;

ze_result_t zeGetGlobalProcAddrTable(ze_api_version_t, ze_global_dditable_t* table) {
  return give(table, {.pfnInit = entry<init>});
}

ze_result_t zeGetDriverProcAddrTable(ze_api_version_t, ze_driver_dditable_t* table) {
  return give(table, {.pfnGet = entry<get_drivers>,
                      .pfnGetApiVersion = entry<get_api_version>,
                      .pfnGetProperties = entry<get_driver_properties>,
                      .pfnGetExtensionProperties = entry<get_extensions>});
}

ze_result_t zeGetDeviceProcAddrTable(ze_api_version_t, ze_device_dditable_t* table) {
  return give(table, {.pfnGet = entry<get_devices>,
                      .pfnGetProperties = entry<get_properties>,
                      .pfnGetComputeProperties = entry<get_compute_properties>,
                      .pfnGetModuleProperties = entry<get_module_properties>,
                      .pfnGetCommandQueueGroupProperties = entry<get_queue_groups>,
                      .pfnGetMemoryProperties = entry<get_memories>});
}

ze_result_t zeGetContextProcAddrTable(ze_api_version_t, ze_context_dditable_t* table) {
  return give(table, {.pfnCreate = entry<create_context>,
                      .pfnDestroy = entry<destroy<Context, ze_context_handle_t>>});
}

// The loader wants every table. The build gives this the names of those that are left empty.
extern "C" ZE_DLLEXPORT ze_result_t isobit_empty_table(ze_api_version_t, void*) {
  return ZE_RESULT_SUCCESS;
}
