// The application's own kernels, as <isobit/routine.h> describes them.
#pragma once

#include <isobit/routine.h>

#include <array>
#include <isobit/cpp/queue.hpp>
#include <string_view>
#include <type_traits>

namespace isobit {

struct Grid {
  std::array<uint32_t, 3> groups{};
  std::array<uint32_t, 3> threads{};
  uint32_t shared_bytes = 0;
};

class Routine {
 public:
  Routine(const Device& device, const std::string& language, const std::string& code,
          const std::string& entry, const std::string& flags = "") {
    const isobit_source source{sizeof source, 0,           language.c_str(),
                               code.c_str(),  code.size(), entry.c_str(),
                               flags.c_str()};
    isobit_routine routine;
    check(isobit_build_routine(device.raw(), &source, &routine));
    handle_ = Handle<isobit_routine, isobit_destroy_routine>(routine);
  }

  [[nodiscard]] isobit_routine raw() const { return handle_.get(); }

  // A tensor stands for a pointer to its first element; anything else is passed by value.
  template <class... Values>
  void launch(const Grid& grid, const Values&... values) const {
    launch_on({}, grid, {parameter(values)...});
  }
  template <class... Values>
  void launch(const Queue& queue, const Grid& grid, const Values&... values) const {
    launch_on(queue.raw(), grid, {parameter(values)...});
  }

 private:
  template <class T>
  static isobit_parameter parameter(const T& value) {
    if constexpr (std::is_base_of_v<Tensor, T>) {
      return {value.raw().buffer, value.raw().offset, nullptr, 0};
    } else {
      static_assert(std::is_trivially_copyable_v<T>, "a parameter is a tensor or plain bytes");
      return {{}, 0, &value, sizeof(T)};
    }
  }

  void launch_on(isobit_queue queue, const Grid& grid,
                 const std::vector<isobit_parameter>& parameters) const {
    isobit_grid plain{sizeof plain, grid.shared_bytes, {}, {}};
    std::ranges::copy(grid.groups, plain.groups);
    std::ranges::copy(grid.threads, plain.threads);
    check(
        isobit_launch_routine(raw(), queue, &plain, parameters.data(), detail::count(parameters)));
  }

  Handle<isobit_routine, isobit_destroy_routine> handle_;
};

}  // namespace isobit
