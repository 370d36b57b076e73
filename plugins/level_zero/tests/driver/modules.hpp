// Modules and kernels.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "plugins/level_zero/tests/driver/driver.hpp"

namespace isobit::test_driver {

struct Module : Object {
  using Object::Object;
  opencl::ProgramHandle program;
  std::map<std::string, uint64_t> local_bytes;  // By kernel.
  bool has_long_offsets = false;
};

struct Kernel : Object {
  Kernel(Module& owner, const char* name);

  // The launch with the arguments as they are now. Adds all that it uses to `holds`.
  std::function<void()> capture(uint32_t groups, std::vector<Hold>& holds) const;

  struct Argument {
    bool is_pointer;
    std::optional<uint64_t> value;
  };

  Module& module;
  opencl::KernelHandle compiled;
  std::vector<Argument> arguments;
  size_t group_size = 0;
};

}  // namespace isobit::test_driver
