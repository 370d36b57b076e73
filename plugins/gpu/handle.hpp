// Ownership of an object of a driver's C API.
#pragma once

#include <memory>
#include <type_traits>

namespace isobit::gpu {

template <auto release>
struct Releaser {
  template <class Object>
  void operator()(Object* object) const {
    release(object);
  }
};

template <class Raw, auto release>
using Handle = std::unique_ptr<std::remove_pointer_t<Raw>, Releaser<release>>;

}  // namespace isobit::gpu
