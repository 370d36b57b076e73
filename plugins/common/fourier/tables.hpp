// The constants of a Fourier transform, and a device's memory of the last few.
#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "plugins/common/fourier/problem.hpp"
#include "plugins/common/fourier/roots.hpp"

namespace isobit::plugin {

template <class T>
struct FourierTables {
  explicit FourierTables(const FourierShape& shape);

  std::vector<Complex<T>> twiddles;  // A stage's for input j and frequency k is at j * span + k.
  std::vector<Complex<T>> roots;     // Those of each odd radix.
  std::vector<Complex<T>> folds;
  std::vector<Complex<T>> chirp;
  std::vector<Complex<T>> filter;
};

// Making tables takes many times as long as a transform, and isobit_run prepares on every call.
class FourierCache {
 public:
  // Tables is made from the shape and `more`. Both must be the same wherever the shape is.
  template <class Tables, class... More>
  std::shared_ptr<const Tables> get(const FourierShape& shape, const More&... more) {
    if (const std::shared_ptr<const void> found = find(shape))
      return std::static_pointer_cast<const Tables>(found);
    auto made = std::make_shared<const Tables>(shape, more...);
    keep(shape, made);
    return made;
  }

 private:
  using Entry = std::pair<FourierShape, std::shared_ptr<const void>>;

  std::shared_ptr<const void> find(const FourierShape& shape);
  void keep(const FourierShape& shape, std::shared_ptr<const void> tables);

  std::mutex mutex_;
  std::list<Entry> entries_;  // The last used first.
};

}  // namespace isobit::plugin
