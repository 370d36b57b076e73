#include "plugins/opencl/discovery.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "plugins/common/exit.hpp"
#include "plugins/opencl/cache.hpp"

namespace isobit::opencl {
namespace {

namespace fs = std::filesystem;

bool lists(cl_device_id device, std::string_view extension) {
  return device_info<std::string>(device, CL_DEVICE_EXTENSIONS).find(extension) !=
         std::string::npos;
}

cl_device_type type_of(cl_device_id device) {
  return device_info<cl_device_type>(device, CL_DEVICE_TYPE);
}

// What the kernels cannot do without, or NULL.
const char* lack_of(cl_device_id device) {
  constexpr cl_device_fp_config ieee = CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN;
  if (device_info<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) == CL_FALSE) return "a compiler";
  if (device_info<std::string>(device, CL_DEVICE_OPENCL_C_VERSION) < "OpenCL C 1.2") {
    return "OpenCL C 1.2";
  }
  if (device_info<cl_bool>(device, CL_DEVICE_ENDIAN_LITTLE) == CL_FALSE) {
    return "little-endian memory";
  }
  if (device_info<std::string>(device, CL_DEVICE_PROFILE) != "FULL_PROFILE" &&
      !lists(device, "cles_khr_int64")) {
    return "64-bit integers";
  }
  if ((device_info<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG) & ieee) != ieee) {
    return "rounding to nearest, infinities or NaN";
  }
  return nullptr;
}

void add_devices(cl_platform_id platform, Discovery& found) {
  const auto driver = query<std::string>(clGetPlatformInfo, platform, CL_PLATFORM_NAME);
  cl_uint count = 0;
  const cl_int result = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
  if (result == CL_DEVICE_NOT_FOUND) return found.faults.push_back(driver + " has no device");
  check(result, "list the devices of " + driver);
  std::vector<cl_device_id> devices(count);
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr),
        "list the devices of " + driver);
  for (cl_device_id device : devices) {
    const auto name = device_info<std::string>(device, CL_DEVICE_NAME);
    if (const char* lack = lack_of(device)) {
      found.faults.push_back(name + " lacks " + lack);
      continue;
    }
    const char* type = (type_of(device) & CL_DEVICE_TYPE_GPU) != 0   ? "gpu"
                       : (type_of(device) & CL_DEVICE_TYPE_CPU) != 0 ? "cpu"
                                                                     : "accelerator";
    found.add(device, {name, device_info<std::string>(device, CL_DEVICE_VENDOR), type,
                       driver + " " + device_info<std::string>(device, CL_DRIVER_VERSION),
                       ISOBIT_DEVICE_STRIDED});
  }
}

// Empty if there is none to see.
std::string fault_of_icd(const fs::path& file) {
  std::string library;
  std::getline(std::ifstream(file), library);
  library.resize(library.find_last_not_of(" \t\r") + 1);
  if (library.empty()) return "names no library";
  void* handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (handle == nullptr) return std::string("names a library that does not load: ") + dlerror();
  const bool is_driver = dlsym(handle, "clGetExtensionFunctionAddress") != nullptr;
  return is_driver ? "" : "names " + library + ", which is no OpenCL driver";
}

// The loader passes over a broken driver without a word.
void check_icds(bool found_platform, std::vector<std::string>& faults) {
  const char* chosen = std::getenv("OCL_ICD_VENDORS");
  const fs::path place = chosen != nullptr && *chosen != '\0' ? chosen : "/etc/OpenCL/vendors";
  std::vector<fs::path> files{place};
  std::error_code ignored;
  for (fs::directory_iterator entry(place, ignored); entry != fs::end(entry);
       entry.increment(ignored)) {
    files.push_back(*entry);
  }
  for (const fs::path& file : files) {
    if (file.extension() != ".icd" || !fs::is_regular_file(file, ignored)) continue;
    const std::string fault = fault_of_icd(file);
    if (found_platform && fault.empty()) continue;
    faults.push_back(file.string() + " " +
                     (fault.empty() ? "names a driver that offers no platform" : fault));
  }
  if (!found_platform && faults.empty()) {
    faults.push_back("there is no OpenCL driver (ICD) in " + place.string() +
                     "; install one, such as PoCL");
  }
}

Discovery look() {
  Discovery found;
  lend_pocl_a_cache();
  cl_uint count = 0;
  if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS) count = 0;
  check_icds(count > 0, found.faults);
  if (count == 0) return found;
  std::vector<cl_platform_id> platforms(count);
  check(clGetPlatformIDs(count, platforms.data(), nullptr), "list the platforms");
  for (cl_platform_id platform : platforms) {
    try {
      add_devices(platform, found);
    } catch (const Error& error) {
      found.faults.emplace_back(error.what());
    }
  }
  plugin::watch_for_exit();
  return found;
}

}  // namespace

const Discovery& discover() {
  static const auto* const found = new Discovery(look());
  return *found;
}

gpu::Limits limits_of(cl_device_id device) {
  std::vector<size_t> sides(device_info<cl_uint>(device, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS));
  check(clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sides.size() * sizeof(size_t),
                        sides.data(), nullptr),
        "query the driver");
  gpu::Limits limits{
      .f64 = lists(device, "cl_khr_fp64"),
      .subnormals = (device_info<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG) &
                     CL_FP_DENORM) != 0,
      .group_size = static_cast<int64_t>(
          std::min(sides.at(0), device_info<size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE))),
      .local_bytes = static_cast<int64_t>(device_info<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE)),
      .compute_units = device_info<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS),
      // No query gives the largest grid, and some drivers count its threads in 32 bits.
      .most_groups = std::numeric_limits<int32_t>::max() / gpu::Build().group_size};
  limits.fit_memory(device_info<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE),
                    device_info<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE));
  return limits;
}

}  // namespace isobit::opencl
