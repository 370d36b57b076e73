// "isobit.routines" for a plugin in C++. Each member keeps the contract of its namesake.
#pragma once

#include <isobit/extensions/routines.h>

#include <isobit/extensions/queues.hpp>

namespace isobit::plugin {

using Parameters = std::span<const isobit_plugin_parameter>;

class Routine {
 public:
  virtual ~Routine() = default;
  virtual void launch(Queue* queue, const isobit_grid& grid, Parameters parameters) = 0;

 protected:
  static void require_count(Parameters parameters, size_t taken) {
    if (parameters.size() == taken) return;
    throw Error(ISOBIT_INVALID_ARGUMENT, "the kernel takes " + std::to_string(taken) +
                                             " parameter(s), but got " +
                                             std::to_string(parameters.size()));
  }

  [[noreturn]] static void refuse_parameter(size_t index, const std::string& reason) {
    throw Error(ISOBIT_INVALID_ARGUMENT, "parameter " + std::to_string(index) + " " + reason);
  }
};

class Routines {
 public:
  static constexpr const char* name = ISOBIT_ROUTINES_EXTENSION;
  static constexpr uint32_t version = ISOBIT_ROUTINES_VERSION;

  virtual ~Routines() = default;
  virtual std::unique_ptr<Routine> build_routine(const isobit_source& source) = 0;

  template <class Backend>
  [[gnu::visibility("hidden")]] static const isobit_routines_extension* table() {
    using namespace detail;
    static constexpr isobit_routines_extension functions{
        .size = sizeof functions,
        .reserved = 0,
        .build =
            [](isobit_plugin_device* device, const isobit_source* source,
               isobit_plugin_routine** routine) {
              return guarded([&] {
                hand_over(part_of<Routines>(device).build_routine(read_sized(source)), routine);
              });
            },
        .launch =
            [](isobit_plugin_routine* routine, isobit_plugin_queue* queue, const isobit_grid* grid,
               const isobit_plugin_parameter* parameters, uint32_t count) {
              return guarded([&] {
                from_handle<Routine>(routine).launch(reinterpret_cast<Queue*>(queue),
                                                     read_sized(grid), {parameters, count});
              });
            },
        .destroy = destroy<Routine>};
    return &functions;
  }

 protected:
  [[noreturn]] static void refuse_language(const isobit_source& source, const std::string& known) {
    throw Error(ISOBIT_UNSUPPORTED,
                std::string("the language is '") + source.language + "', but it takes " + known);
  }
};

}  // namespace isobit::plugin
