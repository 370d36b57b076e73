// The host's copy of a pattern that lies on a device, and the kernels that were prepared for it.
#pragma once

#include <isobit/call.h>

#include <string>

#include "host/sparse/pattern.hpp"
#include "host/view.hpp"

namespace isobit::host {

class Kernel;

class KnownPattern {
 public:
  explicit KnownPattern(std::shared_ptr<const Pattern> pattern) : pattern_(std::move(pattern)) {}

  // Reads and checks the views, unless they are known and only isobit can write to them.
  // They are on one device.
  static std::shared_ptr<KnownPattern> of(const View& offsets, const View& columns);
  // Whether that would read nothing.
  static bool is_trusted(const View& offsets, const View& columns);
  // Notes that the views hold this pattern, until they are written.
  static void mark(const std::shared_ptr<KnownPattern>& known, const View& offsets,
                   const View& columns);

  [[nodiscard]] const std::shared_ptr<const Pattern>& pattern() const { return pattern_; }

  // The last few kernels are kept, so that a call that is run again analyses nothing. NULL if there
  // is none with this key, which is a CallKey's.
  [[nodiscard]] std::shared_ptr<const Kernel> kernel(std::string_view key);
  void keep(std::string key, std::shared_ptr<const Kernel> kernel);

 private:
  using Kept = std::pair<std::string, std::shared_ptr<const Kernel>>;

  std::shared_ptr<const Pattern> pattern_;
  std::vector<Kept> kernels_;  // The latest first. Guarded by the state mutex.
};

}  // namespace isobit::host
