// From SPIR-V to a program of PoCL's.
#pragma once

#include <span>

#include "plugins/level_zero/tests/driver/driver.hpp"

namespace isobit::test_driver {

// NULL, with the reason in `log`, if the module is invalid or needs what the device lacks.
opencl::ProgramHandle compile_spirv(std::span<const uint8_t> spirv, std::string& log);

}  // namespace isobit::test_driver
