// Launch plans: which kernels run, in what order, with what. A backend only carries them out.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "plugins/common/accumulation_parameters.h"
#include "plugins/common/problems.hpp"
#include "plugins/common/sparse/pivots.hpp"
#include "plugins/gpu/kernels/fourier_parameters.h"
#include "plugins/gpu/kernels/product_parameters.h"
#include "plugins/gpu/kernels/sparse_parameters.h"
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

// Where a kernel finds a, b, c and its output.
using Slots = std::array<plugin::Slot, 4>;

struct Step {
  Module module;
  std::string kernel;
  int64_t first_group;
  int64_t groups;
  std::variant<MapParameters, SinglyParameters, ReduceParameters, ProductParameters, ScanParameters,
               RowsParameters, FourierParameters, TileParameters, WindowParameters,
               ResidueParameters, ExtractParameters, SparseProductParameters, RecurrenceParameters,
               AccumulationParameters, ListParameters>
      parameters;
  bool overlaps = false;  // It may start early, since it calls await_earlier_kernels.
  Slots slots{};
  int64_t workspace = 0;  // Where its own part of the workspace starts.

  [[nodiscard]] std::span<const std::byte> parameter_bytes() const {
    return std::visit([](const auto& held) { return std::as_bytes(std::span(&held, 1)); },
                      parameters);
  }
};

// A kernel's buffers, in the order of its signature: a, b, c, output, workspace.
using Bindings = std::array<isobit_binding, 5>;

// The steps run in order, with no wait for the host between them.
struct Plan {
  // A slot's buffer, for the kept memory, which lives as long as the plan.
  static constexpr int kept = std::numeric_limits<int>::max();

  std::vector<Step> steps;
  uint64_t workspace_bytes = 0;
  std::optional<plugin::Fault> fault;
  std::optional<plugin::Pivots> pivots;          // The workspace then starts with a FailedPivot.
  int64_t tile_bytes = 0;                        // The local memory of a Fourier transform.
  std::shared_ptr<isobit_plugin_memory> tables;  // If there are any, each step has them as c.
  // Whether a product's a and b are constant. The first steps then run once, as the plan is loaded,
  // and fill the memory that it keeps.
  std::array<bool, 2> constants{};
  size_t preparing_steps = 0;
  uint64_t kept_bytes = 0;
  std::shared_ptr<isobit_plugin_memory> kept_memory;
  Slots slots{{{0}, {0}, {0}}};  // For the steps that are added from now on.

  // Splits the step where one launch cannot hold its groups.
  void add(const Limits& limits, Step step);
  // Appends the plan of a stage, whose workspace goes after all so far.
  void add(const plugin::Stage& stage, Plan own);
  // At least the local memory that any step takes.
  [[nodiscard]] int64_t local_bytes(Build build) const;
  [[nodiscard]] Bindings bind(const Step& step, const isobit_arguments& arguments) const;

  [[nodiscard]] bool may_fail() const { return fault || pivots; }

  // Once the steps have ended, throws if the data made one fail. read(binding, bytes) copies from
  // the device, and is given only the workspace.
  template <class Read>
  void raise_fault(const isobit_arguments& arguments, Read read) const {
    if (pivots) {
      FailedPivot failed{};
      read(arguments.workspace, std::as_writable_bytes(std::span(&failed, 1)));
      if (failed.target != NO_FAILED_TARGET) throw pivots->error(failed.target, failed.bits);
    }
    if (!fault) return;
    std::vector<uint32_t> record(static_cast<size_t>(fault->words));
    read(plugin::Slot{plugin::Slot::workspace, fault->offset}.bind(arguments),
         std::as_writable_bytes(std::span(record)));
    fault->raise(record);
  }
};

// `chunk`, unless 0, is about how many terms a group takes of a long sum. A backend that gives
// the request's `constants` must run the plan's preparing steps.
Plan make_plan(const plugin::Problem& problem, const Limits& limits, isobit_mode mode,
               int64_t chunk, const isobit_binding* constants = nullptr);

// The step that ends a fast product, whose sums a vendor library left at the workspace's start, as
// f32 in C order.
Plan plan_fast_finish(const plugin::Product& problem, const Limits& limits);

}  // namespace isobit::gpu
