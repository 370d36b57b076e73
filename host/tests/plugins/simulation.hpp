// Loading a simulated plugin, for tests.
#pragma once

#include <dlfcn.h>

#include <isobit/isobit.hpp>

#include "host/tests/plugins/simulated.hpp"

namespace isobit::simulated {

inline Control& load(const std::string& name) {
  const std::string path = std::string(TOY_FOLDER) + "/isobit_" + name + ".so";
  load_plugin(path);
  void* const function = dlsym(dlopen(path.c_str(), RTLD_NOW), "isobit_simulated_control");
  return *reinterpret_cast<decltype(isobit_simulated_control)*>(function)();
}

}  // namespace isobit::simulated
