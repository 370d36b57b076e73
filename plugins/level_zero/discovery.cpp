#include "plugins/level_zero/discovery.hpp"

namespace isobit::level_zero {
namespace {

// That of the modules in this plugin.
constexpr uint32_t spirv_version = ZE_MAKE_VERSION(1, 2);
constexpr uint32_t intel = 0x8086;

bool relaxes_allocations(ze_driver_handle_t driver) {
  return std::ranges::any_of(
      list(ze_driver_extension_properties_t{}, zeDriverGetExtensionProperties, driver),
      [](const ze_driver_extension_properties_t& extension) {
        return std::string_view(extension.name) == ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME;
      });
}

uint64_t memory_of(ze_device_handle_t device) {
  uint64_t most = 0;
  const ze_device_memory_properties_t blank{ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES};
  for (const auto& memory : list(blank, zeDeviceGetMemoryProperties, device)) {
    most = std::max(most, memory.totalSize);
  }
  return most;
}

std::string driver_text(ze_driver_handle_t driver) {
  ze_api_version_t api{};
  check(zeDriverGetApiVersion(driver, &api), "query the driver");
  const uint32_t version =
      query(zeDriverGetProperties, driver, ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES).driverVersion;
  return "Level Zero " + std::to_string(ZE_MAJOR_VERSION(api)) + "." +
         std::to_string(ZE_MINOR_VERSION(api)) + ", driver " + std::to_string(version);
}

void add_device(ze_driver_handle_t driver, ze_device_handle_t device, Discovery& found) {
  const auto general = query(zeDeviceGetProperties, device, ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES);
  const auto compute =
      query(zeDeviceGetComputeProperties, device, ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES);
  const auto modules =
      query(zeDeviceGetModuleProperties, device, ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES);
  const auto queues =
      list(ze_command_queue_group_properties_t{ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES},
           zeDeviceGetCommandQueueGroupProperties, device);
  const auto computing = std::ranges::find_if(queues, [](const auto& group) {
    return (group.flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE) != 0;
  });
  const auto require = [&](bool present, const char* feature) {
    if (!present) throw Error(ISOBIT_UNSUPPORTED, std::string(general.name) + " lacks " + feature);
  };
  constexpr ze_device_fp_flags_t ieee =
      ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST | ZE_DEVICE_FP_FLAG_INF_NAN;
  constexpr ze_device_fp_flags_t ieee_f64 =
      ieee | ZE_DEVICE_FP_FLAG_DENORM | ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT;
  require(computing != queues.end(), "a queue for kernels");
  require(modules.spirvVersionSupported >= spirv_version, "SPIR-V 1.2");
  require((modules.fp32flags & ieee) == ieee, "rounding to nearest, infinities or NaN");

  const uint64_t memory = std::max(memory_of(device), general.maxMemAllocSize);
  // The specification wants a size below the stated one.
  const uint64_t largest = general.maxMemAllocSize - 1;
  gpu::Limits limits{
      .f64 = (modules.flags & ZE_DEVICE_MODULE_FLAG_FP64) != 0 &&
             (modules.fp64flags & ieee_f64) == ieee_f64 &&
             (modules.fp64flags & ZE_DEVICE_FP_FLAG_SOFT_FLOAT) == 0,
      .subnormals = (modules.fp32flags & ZE_DEVICE_FP_FLAG_DENORM) != 0,
      .group_size = std::min(compute.maxTotalGroupSize, compute.maxGroupSizeX),
      .local_bytes = compute.maxSharedLocalMemory,
      .compute_units = std::max(general.numSlices * general.numSubslicesPerSlice, 1U),
      .most_groups = compute.maxGroupCountX};
  limits.fit_memory(memory, largest);
  const char* type = general.type == ZE_DEVICE_TYPE_GPU   ? "gpu"
                     : general.type == ZE_DEVICE_TYPE_CPU ? "cpu"
                                                          : "accelerator";
  found.add({driver, device, static_cast<uint32_t>(computing - queues.begin()), largest,
             relaxes_allocations(driver) ? memory : largest, limits},
            {general.name,
             general.vendorId == intel ? "Intel" : "PCI vendor " + std::to_string(general.vendorId),
             type, driver_text(driver), ISOBIT_DEVICE_STRIDED});
}

Discovery look() {
  Discovery found;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const Error& error) {
      found.faults.emplace_back(error.what());
    }
  };
  check(zeInit(0), "start Level Zero");
  for (ze_driver_handle_t driver : list(ze_driver_handle_t{}, zeDriverGet)) {
    attempt([&] {
      for (ze_device_handle_t device : list(ze_device_handle_t{}, zeDeviceGet, driver)) {
        attempt([&] { add_device(driver, device, found); });
      }
    });
  }
  if (found.faults.empty() && found.devices.empty()) {
    found.faults.emplace_back("no Level Zero driver has a device");
  }
  return found;
}

}  // namespace

const Discovery& discover() {
  static const auto* const found = new Discovery(look());
  return *found;
}

}  // namespace isobit::level_zero
