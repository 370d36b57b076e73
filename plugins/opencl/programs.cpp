#include "plugins/opencl/programs.hpp"

#include "plugins/common/exit.hpp"
#include "plugins/gpu/embedded.hpp"
#include "plugins/opencl/cache.hpp"
#include "plugins/opencl/discovery.hpp"

namespace isobit::opencl {
namespace {

// Some drivers add these variables to every build's flags.
std::string extra_flags() {
  std::string all;
  for (const char* name : {"POCL_EXTRA_BUILD_FLAGS", "AMD_OCL_BUILD_OPTIONS",
                           "AMD_OCL_BUILD_OPTIONS_APPEND", "OCLGRIND_BUILD_OPTIONS"}) {
    const char* value = std::getenv(name);
    const std::string flags = value != nullptr ? value : "";
    for (const char* harmful :
         {"denorms", "math", "mad-enable", "signed-zeros", "precision", "fp-contract"}) {
      if (flags.find(harmful) == std::string::npos) continue;
      throw Error(ISOBIT_UNSUPPORTED,
                  std::string(name) + " is '" + flags + "', which would change the bits; unset it");
    }
    all += flags + "\n";
  }
  return all;
}

std::string identity_of(cl_device_id device) {
  std::string identity = extra_flags();
  for (const cl_device_info name : {CL_DEVICE_NAME, CL_DEVICE_VENDOR, CL_DEVICE_VERSION,
                                    CL_DRIVER_VERSION, CL_DEVICE_EXTENSIONS}) {
    identity += device_info<std::string>(device, name) + "\n";
  }
  for (const cl_platform_info name : {CL_PLATFORM_NAME, CL_PLATFORM_VERSION}) {
    identity += query<std::string>(clGetPlatformInfo,
                                   device_info<cl_platform_id>(device, CL_DEVICE_PLATFORM), name);
  }
  return identity;
}

std::string flags_for(cl_device_id device, const gpu::Limits& limits) {
  std::string flags = "-cl-std=CL1.2 -w";
  if (!limits.subnormals) flags += " -cl-denorms-are-zero";
  if (limits.groups_meet) flags += " -DGROUPS_MEET";
  return is_nvidia(device) ? flags + " -DHAS_PTX" : flags;
}

// Empty if the driver gives none.
std::string binary_of(cl_program program) {
  size_t size = 0;
  clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
  std::string binary(size, '\0');
  char* place = binary.data();
  const cl_int result =
      clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof place, &place, nullptr);
  return result == CL_SUCCESS ? binary : "";
}

}  // namespace

Programs::Programs(const isobit_host& host, cl_context context, cl_device_id device,
                   const gpu::Limits& limits)
    : host_(host),
      context_(context),
      device_(device),
      flags_(flags_for(device, limits)),
      identity_(identity_of(device)) {}

cl_program Programs::get(const gpu::Module& module, gpu::Build build) {
  const std::lock_guard lock(mutex_);
  ProgramHandle& program = built_[{module, build}];
  if (program) return program.get();
  if (plugin::is_exiting()) {
    throw Error(ISOBIT_UNSUPPORTED, "the process is exiting, so the driver's compiler may be gone");
  }
  program = make(module, build);
  plugin::watch_for_exit();
  return program.get();
}

ProgramHandle Programs::make(const gpu::Module& module, gpu::Build build) const {
  const std::string name = module.name() + "_" + build.name();
  const std::string_view source = gpu::embedded_file(module.file);
  const Dtype dtype = module.dtype == ISOBIT_NO_DTYPE ? ISOBIT_F32 : module.dtype;
  const std::string flags = flags_ + " -DGROUP=" + std::to_string(build.group_size) +
                            " -DTYPE=" + std::to_string(dtype) + "u" +
                            (build.f64 ? "" : " -DISOBIT_NO_F64");
  const CacheEntry entry(name, (identity_ + flags).append(source));
  if (const std::optional<std::string> binary = entry.load()) {
    if (ProgramHandle program = restore(*binary, flags)) return program;
  }
  host_.log(ISOBIT_LOG_INFO, ("opencl: building " + name).c_str());
  ProgramHandle program = compile(name, source, flags);
  const std::string binary = binary_of(program.get());
  const std::string failure = binary.empty() ? "the driver gives no binary" : entry.store(binary);
  if (!failure.empty()) {
    host_.log(ISOBIT_LOG_WARNING, ("opencl: " + name + " is not cached: " + failure).c_str());
  }
  return program;
}

ProgramHandle Programs::compile(const std::string& name, std::string_view source,
                                const std::string& flags) const {
  const char* text = source.data();
  const size_t length = source.size();
  auto program = create<ProgramHandle>("load the kernels", clCreateProgramWithSource, context_, 1,
                                       &text, &length);
  const cl_int result = clBuildProgram(program.get(), 1, &device_, flags.c_str(), nullptr, nullptr);
  if (result == CL_BUILD_PROGRAM_FAILURE || result == CL_INVALID_BUILD_OPTIONS) {
    throw Error(ISOBIT_INTERNAL, "cannot build the kernels " + name + ":\n" +
                                     query<std::string>(clGetProgramBuildInfo, program.get(),
                                                        device_, CL_PROGRAM_BUILD_LOG));
  }
  check(result, "build the kernels " + name);
  return program;
}

ProgramHandle Programs::restore(std::string_view binary, const std::string& flags) const {
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  const size_t length = binary.size();
  ProgramHandle program(
      clCreateProgramWithBinary(context_, 1, &device_, &length, &bytes, nullptr, nullptr));
  if (program &&
      clBuildProgram(program.get(), 1, &device_, flags.c_str(), nullptr, nullptr) != CL_SUCCESS) {
    program.reset();
  }
  return program;
}

}  // namespace isobit::opencl
