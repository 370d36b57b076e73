#include "plugins/level_zero/tests/driver/spirv.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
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

std::vector<uint32_t> words_of(std::span<const uint8_t> spirv) {
  std::vector<uint32_t> words(spirv.size() / 4);
  std::memcpy(words.data(), spirv.data(), words.size() * 4);
  return words;
}

// The module is valid, so its capabilities come first.
std::string missing_capability(std::span<const uint8_t> spirv) {
  constexpr uint32_t declaration = 2 << 16 | 17;
  constexpr uint32_t float64 = 10;
  // Addresses, Linkage, Kernel, Vector16, Float16Buffer, Int64, Int16 and Int8.
  const std::set<uint32_t> always{4, 5, 6, 7, 8, 11, 22, 39};
  const std::vector<uint32_t> words = words_of(spirv);
  for (size_t at = 5; words[at] == declaration; at += 2) {
    const uint32_t capability = words[at + 1];
    if (!always.contains(capability) && (capability != float64 || model().f64 == 0)) {
      return "the device lacks the SPIR-V capability " + std::to_string(capability);
    }
  }
  return "";
}

struct Layout {
  uint64_t size = 0;
  uint64_t alignment = 1;

  void pad_to(uint64_t multiple) { size += (multiple - size % multiple) % multiple; }
};

enum Opcode {
  op_name = 5,
  op_type_int = 21,
  op_type_float = 22,
  op_type_vector = 23,
  op_type_array = 28,
  op_type_struct = 30,
  op_type_pointer = 32,
  op_constant = 43,
  op_variable = 59,
};

}  // namespace

std::map<std::string, uint64_t> measure_local_memory(std::span<const uint8_t> spirv) {
  constexpr uint32_t workgroup = 4;
  const std::vector<uint32_t> words = words_of(spirv);
  std::map<uint32_t, std::string> names;
  std::map<uint32_t, uint32_t> constants;
  std::map<uint32_t, uint32_t> pointees;
  std::map<uint32_t, Layout> types;
  std::map<std::string, uint64_t> bytes;
  for (size_t at = 5; at < words.size(); at += words[at] >> 16) {
    const auto operands = std::span(words).subspan(at + 1, (words[at] >> 16) - 1);
    switch (words[at] & 0xFFFF) {
      case op_name: names[operands[0]] = reinterpret_cast<const char*>(&operands[1]); break;
      case op_constant: constants[operands[1]] = operands[2]; break;
      case op_type_int:
      case op_type_float: types[operands[0]] = {operands[1] / 8, operands[1] / 8}; break;
      case op_type_vector: {
        const uint64_t size = types[operands[1]].size * std::bit_ceil(operands[2]);
        types[operands[0]] = {size, size};
        break;
      }
      case op_type_array: {
        const Layout element = types[operands[1]];
        types[operands[0]] = {element.size * constants[operands[2]], element.alignment};
        break;
      }
      case op_type_struct: {
        Layout whole;
        for (const uint32_t member : operands.subspan(1)) {
          whole.pad_to(types[member].alignment);
          whole.size += types[member].size;
          whole.alignment = std::max(whole.alignment, types[member].alignment);
        }
        whole.pad_to(whole.alignment);
        types[operands[0]] = whole;
        break;
      }
      case op_type_pointer:
        types[operands[0]] = {8, 8};
        pointees[operands[0]] = operands[2];
        break;
      case op_variable:
        if (operands[2] == workgroup) {
          // Clang names it KERNEL.VARIABLE.
          const std::string& name = names.at(operands[1]);
          bytes[name.substr(0, name.find('.'))] += types.at(pointees[operands[0]]).size;
        }
        break;
    }
  }
  return bytes;
}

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
