// "isobit.recovery" for a plugin in C++.
#pragma once

#include <isobit/extensions/recovery.h>

#include <isobit/plugin.hpp>

namespace isobit::plugin {

class Recovery {
 public:
  static constexpr const char* name = ISOBIT_RECOVERY_EXTENSION;
  static constexpr uint32_t version = ISOBIT_RECOVERY_VERSION;

  virtual ~Recovery() = default;
  virtual void recover() = 0;

  template <class Backend>
  [[gnu::visibility("hidden")]] static const isobit_recovery_extension* table() {
    static constexpr isobit_recovery_extension functions{
        sizeof functions, 0, [](isobit_plugin_device* device) {
          return detail::guarded([&] { detail::part_of<Recovery>(device).recover(); });
        }};
    return &functions;
  }
};

}  // namespace isobit::plugin
