// One piece of work in a queue. It holds all that it uses, but for the queue's device.
#pragma once

#include <isobit/plugin.h>

#include <boost/container/small_vector.hpp>
#include <string_view>

#include "host/memory.hpp"

namespace isobit::host {

class Work {
 public:
  Work() = default;
  Work(const Work&) = delete;
  Work& operator=(const Work&) = delete;
  virtual ~Work() {
    for (const std::shared_ptr<Buffer>& buffer : written_) --buffer->pending_writes;
  }

  // While the work lives, no pattern that is read from the buffer is remembered.
  void will_write(std::shared_ptr<Buffer> buffer) {
    ++written_.emplace_back(std::move(buffer))->pending_writes;
  }

  // For a trace and for errors.
  [[nodiscard]] virtual std::string_view name() const = 0;
  // Whether the plugin's queue cannot do it. It then runs with none, once all before it has ended.
  [[nodiscard]] virtual bool needs_host() const { return false; }
  // Adds it to the plugin's queue; with NULL, does all of it.
  virtual void start(isobit_plugin_queue* queue) = 0;
  // Once it has ended in a plugin's queue, throws if it failed.
  virtual void conclude() {}

 private:
  boost::container::small_vector<std::shared_ptr<Buffer>, 2> written_;
};

}  // namespace isobit::host
