#include "plugins/level_zero/tests/driver/spirv.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <sstream>
#include <vector>

namespace isobit::test_driver {
namespace {

// A file in memory that child processes inherit.
class Scratch {
 public:
  Scratch() = default;
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { close(descriptor_); }

  [[nodiscard]] std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }
  [[nodiscard]] std::string read() const {
    return (std::ostringstream() << std::ifstream(path()).rdbuf()).str();
  }

 private:
  int descriptor_ = memfd_create("spirv", 0);
};

// The module is valid, so its capabilities come first.
std::string missing_capability(std::span<const uint8_t> spirv) {
  constexpr uint32_t declaration = 2 << 16 | 17;
  constexpr uint32_t float64 = 10;
  // Addresses, Linkage, Kernel, Vector16, Float16Buffer, Int64, Int16 and Int8.
  const std::set<uint32_t> always{4, 5, 6, 7, 8, 11, 22, 39};
  std::vector<uint32_t> words(spirv.size() / 4);
  std::memcpy(words.data(), spirv.data(), words.size() * 4);
  for (size_t at = 5; words[at] == declaration; at += 2) {
    const uint32_t capability = words[at + 1];
    if (!always.contains(capability) && (capability != float64 || model().f64 == 0)) {
      return "the device lacks the SPIR-V capability " + std::to_string(capability);
    }
  }
  return "";
}

}  // namespace

opencl::ProgramHandle compile_spirv(std::span<const uint8_t> spirv, std::string& log) {
  const Scratch source;
  const Scratch bitcode;
  const Scratch messages;
  std::ofstream(source.path())
      .write(reinterpret_cast<const char*>(spirv.data()), std::ssize(spirv));
  const std::string command = "exec 2>" + messages.path() + "; spirv-val --target-env opencl2.2 " +
                              source.path() + " && llvm-spirv-15 -r -o - " + source.path() + " >" +
                              bitcode.path();
  log = model().compiler == 0               ? "error: this device has no compiler"
        : std::system(command.c_str()) != 0 ? "error: " + messages.read()
                                            : missing_capability(spirv);
  if (!log.empty()) return nullptr;

  const std::string binary = bitcode.read();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  const size_t size = binary.size();
  auto program = opencl::create<opencl::ProgramHandle>("load the bitcode",
                                                       clCreateProgramWithBinary, pocl().context, 1,
                                                       &pocl().device, &size, &bytes, nullptr);
  const std::string flags = std::string("-x spir -spir-std=1.2 -cl-kernel-arg-info") +
                            (model().subnormals == 0 ? " -cl-denorms-are-zero" : "");
  if (clBuildProgram(program.get(), 1, &pocl().device, flags.c_str(), nullptr, nullptr) ==
      CL_SUCCESS) {
    return program;
  }
  log = opencl::query<std::string>(clGetProgramBuildInfo, program.get(), pocl().device,
                                   CL_PROGRAM_BUILD_LOG);
  return nullptr;
}

}  // namespace isobit::test_driver
