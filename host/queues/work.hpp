// One piece of work in a queue. It holds all that it uses, but for the queue's device.
#pragma once

#include <isobit/plugin.h>

#include <string_view>

namespace isobit::host {

class Work {
 public:
  virtual ~Work() = default;

  // For a trace and for errors.
  [[nodiscard]] virtual std::string_view name() const = 0;
  // Whether the plugin's queue cannot do it. It then runs with none, once all before it has ended.
  [[nodiscard]] virtual bool needs_host() const { return false; }
  // Adds it to the plugin's queue; with NULL, does all of it.
  virtual void start(isobit_plugin_queue* queue) = 0;
  // Once it has ended in a plugin's queue, throws if it failed.
  virtual void conclude() {}
};

}  // namespace isobit::host
