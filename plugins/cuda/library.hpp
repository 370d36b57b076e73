// NVIDIA's libraries are opened when they are first needed: the plugin must load without a driver,
// and cuBLAS and cuDNN take up to half a second.
#pragma once

#include <dlfcn.h>

#include <isobit/cpp/error.hpp>
#include <string>

#include "plugins/common/exit.hpp"

namespace isobit::cuda {

using plugin::is_exiting;
using plugin::watch_for_exit;

// Never closed.
class Library {
 public:
  // Looks where the system does, then in the toolkit of the build, and in a toolkit's usual place.
  explicit Library(const std::string& name) : name_(name), handle_(open(name)) {
    if (handle_ != nullptr) return;
    const std::string reason = dlerror();
    for (const char* folder : {ISOBIT_CUDA_LIBRARIES "/", "/usr/local/cuda/lib64/"}) {
      if (handle_ == nullptr) handle_ = open(folder + name);
    }
    if (handle_ == nullptr) throw Error(ISOBIT_UNSUPPORTED, reason);
  }

  template <class Function>
  Function* find(const char* symbol) const {
    void* address = dlsym(handle_, symbol);
    if (address == nullptr)
      throw Error(ISOBIT_UNSUPPORTED, name_ + " is too old: it lacks " + symbol);
    return reinterpret_cast<Function*>(address);
  }

 private:
  static void* open(const std::string& name) { return dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL); }

  std::string name_;
  void* handle_;
};

}  // namespace isobit::cuda

// Declares a member that points to the function `name` in the member `library`. The headers define
// many names as versioned ones, so the name is expanded before it is quoted.
#define ISOBIT_QUOTED(name) #name
#define ISOBIT_IMPORT(name) \
  decltype(::name)* name = library.find<decltype(::name)>(ISOBIT_QUOTED(name))
