// A device's kernels of the latest calls that were not prepared, so that a repeated call is quick.
#pragma once

#include <list>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

namespace isobit::host {

class Kernel;

class KernelCache {
 public:
  // NULL if there is none.
  [[nodiscard]] std::shared_ptr<const Kernel> find(std::string_view key);
  void keep(std::string_view key, std::shared_ptr<const Kernel> kernel);
  void clear() noexcept;

 private:
  struct Kept {
    std::string key;
    std::shared_ptr<const Kernel> kernel;
  };

  // Both are guarded by the state mutex. A kernel must go after that, since it calls its plugin.
  std::list<Kept> kept_;  // The latest first.
  std::unordered_map<std::string_view, std::list<Kept>::iterator> by_key_;
};

}  // namespace isobit::host
