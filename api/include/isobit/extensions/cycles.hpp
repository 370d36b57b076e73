// "isobit.cycles" for a plugin in C++.
#pragma once

#include <isobit/extensions/cycles.h>

#include <isobit/plugin.hpp>

namespace isobit::plugin {

class Cycles {
 public:
  static constexpr const char* name = ISOBIT_CYCLES_EXTENSION;
  static constexpr uint32_t version = ISOBIT_CYCLES_VERSION;

  virtual ~Cycles() = default;
  // As `count` in isobit_cycles_extension.
  virtual uint64_t count_cycles() = 0;

  template <class Backend>
  [[gnu::visibility("hidden")]] static const isobit_cycles_extension* table() {
    static constexpr isobit_cycles_extension functions{
        sizeof functions, 0, [](isobit_plugin_device* device, uint64_t* cycles) {
          return detail::guarded([&] { *cycles = detail::part_of<Cycles>(device).count_cycles(); });
        }};
    return &functions;
  }
};

}  // namespace isobit::plugin
