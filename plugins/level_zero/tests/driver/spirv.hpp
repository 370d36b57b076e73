// From SPIR-V to a program of PoCL's.
#pragma once

#include <map>
#include <span>

#include "plugins/level_zero/tests/driver/driver.hpp"

namespace isobit::test_driver {

// NULL, with the reason in `log`, if the module is invalid or needs what the device lacks.
opencl::ProgramHandle compile_spirv(std::span<const uint8_t> spirv, std::string& log);

// The bytes of local memory that each kernel of a valid module declares. PoCL would give each the
// sum of them all.
std::map<std::string, uint64_t> measure_local_memory(std::span<const uint8_t> spirv);

}  // namespace isobit::test_driver
