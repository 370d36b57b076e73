// Loading a shared library that the user names.
#pragma once

#include <string>

namespace isobit::cblas {

// Takes a path, or without a slash a name for the system's loader to find. Returns dlopen's handle,
// or throws with the cause. The library stays loaded for good, since it may have started threads.
void* load_library_file(const std::string& name);

}  // namespace isobit::cblas
