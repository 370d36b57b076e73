#include "plugins/cuda/routine.hpp"

#include <nvrtc.h>

#include <bit>
#include <iterator>
#include <sstream>

#include "plugins/cuda/stream.hpp"

namespace isobit::cuda {
namespace {

struct Compiler {
  Library library{"libnvrtc.so." + std::to_string(CUDA_VERSION / 1000)};
  ISOBIT_IMPORT(nvrtcCreateProgram);
  ISOBIT_IMPORT(nvrtcDestroyProgram);
  ISOBIT_IMPORT(nvrtcCompileProgram);
  ISOBIT_IMPORT(nvrtcGetProgramLogSize);
  ISOBIT_IMPORT(nvrtcGetProgramLog);
  ISOBIT_IMPORT(nvrtcGetCUBINSize);
  ISOBIT_IMPORT(nvrtcGetCUBIN);
  ISOBIT_IMPORT(nvrtcGetErrorString);
};

const Compiler& compiler() {
  static const auto* const instance = new Compiler;
  return *instance;
}

void check_compiler(nvrtcResult result) {
  if (result == NVRTC_SUCCESS) return;
  throw Error(result == NVRTC_ERROR_OUT_OF_MEMORY ? ISOBIT_OUT_OF_MEMORY : ISOBIT_INTERNAL,
              std::string("NVRTC failed: ") + compiler().nvrtcGetErrorString(result));
}

// Machine code for this GPU.
std::string compile(CUdevice device, const isobit_source& source) {
  const Compiler& nvrtc = compiler();
  std::istringstream words(source.flags);
  std::vector<std::string> flags(std::istream_iterator<std::string>(words), {});
  const auto names_architecture = [](const std::string& flag) {
    return flag.starts_with("-arch") || flag.starts_with("--gpu-architecture");
  };
  if (std::ranges::none_of(flags, names_architecture)) {
    flags.push_back(
        "-arch=sm_" +
        std::to_string(10 * device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                       device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)));
  }
  std::vector<const char*> pointers;
  std::ranges::transform(flags, std::back_inserter(pointers), &std::string::c_str);

  nvrtcProgram program = nullptr;
  check_compiler(nvrtc.nvrtcCreateProgram(&program, static_cast<const char*>(source.code),
                                          source.entry, 0, nullptr, nullptr));
  const std::unique_ptr<nvrtcProgram, decltype(nvrtc.nvrtcDestroyProgram)> owner(
      &program, nvrtc.nvrtcDestroyProgram);
  const auto fetch = [&](auto get_size, auto get) {
    size_t size = 0;
    check_compiler(get_size(program, &size));
    std::string bytes(size, '\0');
    if (size > 0) check_compiler(get(program, bytes.data()));
    return bytes;
  };
  const nvrtcResult result =
      nvrtc.nvrtcCompileProgram(program, static_cast<int>(pointers.size()), pointers.data());
  if (result == NVRTC_ERROR_COMPILATION || result == NVRTC_ERROR_INVALID_OPTION) {
    throw Error(
        ISOBIT_INVALID_ARGUMENT,
        "it does not compile:\n" + fetch(nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog));
  }
  check_compiler(result);
  std::string code = fetch(nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN);
  if (code.empty()) throw Error(ISOBIT_INVALID_ARGUMENT, "its flags must name a real architecture");
  return code;
}

class Routine final : public plugin::Routine {
 public:
  Routine(Context& context, const void* image, const char* entry)
      : context_(context), module_(context, driver().cuModuleUnload) {
    load(image);
    const CUresult found = driver().cuModuleGetFunction(&function_, module_.get(), entry);
    if (found == CUDA_ERROR_NOT_FOUND) {
      throw Error(ISOBIT_INVALID_ARGUMENT, "the code has no such kernel; is it extern \"C\"?");
    }
    check(found, "find the kernel");
    size_t offset = 0;
    size_t size = 0;
    while (driver().cuFuncGetParamInfo(function_, sizes_.size(), &offset, &size) == CUDA_SUCCESS) {
      sizes_.push_back(size);
    }
    // Past 48 KiB a kernel needs leave.
    int fixed = 0;
    check(driver().cuFuncGetAttribute(&fixed, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function_),
          "query the kernel");
    const int most =
        device_attribute(context.device(), CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    check(driver().cuFuncSetAttribute(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                      most - fixed),
          "allow the kernel shared memory");
  }

  void launch(plugin::Queue* queue, const isobit_grid& grid,
              plugin::Parameters parameters) override {
    require_count(parameters, sizes_.size());
    std::vector<CUdeviceptr> addresses(parameters.size());
    std::vector<void*> values(parameters.size());
    for (size_t index = 0; index < parameters.size(); ++index) {
      const auto& [place, value, bytes] = parameters[index];
      addresses[index] = address_of(place);
      values[index] = value == nullptr ? &addresses[index] : const_cast<void*>(value);
      const size_t size = value == nullptr ? sizeof(CUdeviceptr) : bytes;
      if (size == sizes_[index]) continue;
      refuse_parameter(index, "has " + std::to_string(size) + " bytes, but the kernel takes " +
                                  std::to_string(sizes_[index]));
    }
    const auto enqueue = [&](const Lane& lane) {
      const CUlaunchConfig config{grid.groups[0],    grid.groups[1],  grid.groups[2],
                                  grid.threads[0],   grid.threads[1], grid.threads[2],
                                  grid.shared_bytes, lane.stream};
      const CUresult result = driver().cuLaunchKernelEx(&config, function_, values.data(), nullptr);
      if (result == CUDA_ERROR_INVALID_VALUE || result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES) {
        throw Error(ISOBIT_INVALID_ARGUMENT,
                    "the grid has more groups, threads or shared memory than the kernel can have");
      }
      check(result, "launch the kernel");
    };
    const Context::Use use(context_);
    queue == nullptr ? context_.run(enqueue) : enqueue(Stream::of(*queue).lane());
  }

 private:
  void load(const void* image) {
    std::string log(8192, '\0');
    std::array names{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    std::array values{static_cast<void*>(log.data()), std::bit_cast<void*>(log.size() - 1)};
    const CUresult result = driver().cuModuleLoadDataEx(module_.place(), image, names.size(),
                                                        names.data(), values.data());
    try {
      check(result, "load the code");
    } catch (const Error& error) {
      if (error.status() == ISOBIT_DEVICE_LOST || error.status() == ISOBIT_OUT_OF_MEMORY) throw;
      throw Error(ISOBIT_INVALID_ARGUMENT, error.what() + ("\n" + log.substr(0, log.find('\0'))));
    }
  }

  Context& context_;
  Owned<CUmodule> module_;
  CUfunction function_ = nullptr;
  std::vector<size_t> sizes_;  // Of its parameters.
};

}  // namespace

std::unique_ptr<plugin::Routine> build_routine(Context& context, const isobit_source& source) {
  const bool is_ptx = std::string_view(source.language) == "ptx";
  if (is_ptx && *source.flags != '\0') throw Error(ISOBIT_INVALID_ARGUMENT, "PTX takes no flags");
  const std::string compiled = is_ptx ? "" : compile(context.device(), source);
  const Context::Use use(context);
  return std::make_unique<Routine>(context, is_ptx ? source.code : compiled.data(), source.entry);
}

}  // namespace isobit::cuda
