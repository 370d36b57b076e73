// Launch plans: which kernels run, in what order, with what. A backend only carries them out.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "plugins/common/problems.hpp"
#include "plugins/gpu/kernels/parameters.h"
#include "plugins/gpu/limits.hpp"

namespace isobit::gpu {

// One file of kernels, compiled for one TYPE, or for ISOBIT_NO_DTYPE if it takes none.
struct Module {
  std::string_view file;
  Dtype dtype;

  auto operator<=>(const Module&) const = default;
  // Such as "sum_f32".
  [[nodiscard]] std::string name() const {
    return std::string(file) + (dtype == ISOBIT_NO_DTYPE ? "" : "_" + dtype_name(dtype));
  }
};

struct Step {
  Module module;
  std::string kernel;
  int64_t first_group;
  int64_t groups;
  std::variant<MapParameters, ReduceParameters, ProductParameters> parameters;
  bool overlaps = false;  // It may start early, since it calls await_earlier_kernels.

  [[nodiscard]] std::span<const std::byte> parameter_bytes() const {
    return std::visit([](const auto& held) { return std::as_bytes(std::span(&held, 1)); },
                      parameters);
  }
};

// A kernel's buffers, in the order of its signature: a, b, bias, output, workspace.
using Bindings = std::array<isobit_binding, 5>;

// The steps run in order, with no wait for the host between them.
struct Plan {
  std::vector<Step> steps;
  uint64_t workspace_bytes = 0;
  std::array<int, 3> inputs{};  // Which of the op's inputs a, b and bias are.

  // Splits the step where one launch cannot hold its groups.
  void add(const Limits& limits, Step step);
  // At least the local memory that any step takes.
  [[nodiscard]] int64_t local_bytes(Build build) const;
  [[nodiscard]] Bindings bind(const isobit_arguments& arguments) const;
};

// `chunk`, unless 0, is about how many terms a group takes of a long sum.
Plan make_plan(const plugin::Problem& problem, const Limits& limits, isobit_mode mode,
               int64_t chunk);

// The step that ends a fast product, whose sums a vendor library left at the workspace's start, as
// f32 in C order.
Plan plan_fast_finish(const plugin::Product& problem, const Limits& limits);

}  // namespace isobit::gpu
