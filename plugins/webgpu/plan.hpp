// A launch as data: the dispatches that make an op's result.
//
// lavapipe ends a thread's loops, without a word, once they have made 65535 trips in all. So each
// planner bounds a thread's work, and says what that comes to.
#pragma once

#include <cstring>
#include <optional>
#include <variant>

#include "plugins/common/elementwise.hpp"
#include "plugins/common/sparse/pivots.hpp"
#include "plugins/webgpu/box.hpp"
#include "plugins/webgpu/limits.hpp"

namespace isobit::webgpu {

using plugin::Slot;

struct Shader {
  std::string_view files;  // Of the folder shaders, with spaces between; the last has `main`.
  std::string definitions{};

  auto operator<=>(const Shader&) const = default;
};

// These two are the structs of their names in formats.wgsl and step.wgsl.
struct alignas(16) Format {
  // Of a dtype that has_format.
  static Format of(Dtype dtype);

  uint32_t bytes;
  uint32_t kind;
  uint32_t fraction_bits;
  int32_t bias;
  uint64_t highest;
  uint64_t infinity;
  uint64_t nan;
};

struct alignas(256) Parameters {
  struct alignas(16) Axis {
    std::array<uint32_t, 4> strides;
    uint32_t size;
  };

  // Of the first five bindings, in their elements. A launch adds where its tensors lie in those.
  std::array<uint32_t, 5> starts;
  uint32_t first_group;
  uint32_t rank;
  uint32_t count;
  uint32_t term_rank;
  uint32_t terms;
  std::array<Axis, WALK_AXES> axes;
  std::array<Axis, WALK_AXES> term_axes;
  std::array<std::byte, 192> own;
};

// Whether it is real, and fills whole bytes.
bool has_format(Dtype dtype);

// An operand with no bytes is not bound, and its lane of a place is only a number.
struct Operand {
  Slot slot;
  int64_t element_bytes = 0;
};

using Operands = std::array<Operand, 4>;

// The bytes from `begin` to `end`, counted from the slot.
struct Window {
  Operand operand;
  int64_t begin = 0;
  int64_t end = 0;
};

constexpr size_t workspace_binding = 4;
// The most indices in one step, which leaves the shaders room to count past its end.
constexpr int64_t most_indices = int64_t{1} << 30;
// Of an exact sum, as in accumulator.wgsl.
constexpr int64_t sum_words = 21;

struct Step {
  // Binds all that the outputs, and the terms of each, reach.
  void walk(const Operands& operands, const Box& outputs, const Box& terms = {});
  void bind_words(size_t binding, Slot slot, int64_t words);

  template <class Own>
  void set_own(const Own& own) {
    static_assert(sizeof own <= sizeof parameters.own);
    std::memcpy(parameters.own.data(), &own, sizeof own);
  }

  Shader shader;
  // A quicker one, for a launch in which each operand with a stride starts at a multiple of 16.
  std::optional<Shader> aligned_shader{};
  int64_t groups = 0;
  int64_t work_per_group = 0;
  std::array<Window, 5> windows{};
  Parameters parameters{};
};

struct Plan {
  explicit Plan(const Limits& device_limits) : limits(device_limits) {}

  // As several, if it has too many groups or too much work for one dispatch.
  void add(Step step);
  // Adds a step that sets words of the workspace to 0.
  void clear(int64_t first_word, int64_t words);
  // Throws ISOBIT_UNSUPPORTED unless one binding reaches so many.
  void check_reach(int64_t bytes) const;
  // How far apart, in elements, an operand's places may lie in one of `parts` shares of a binding.
  [[nodiscard]] Lanes spans_for(const Operands& operands, int64_t parts = 1) const;
  // How many exact sums a step may keep in the workspace.
  [[nodiscard]] int64_t most_sums() const;

  const Limits& limits;
  std::vector<Step> steps;
  std::vector<uint32_t> table;  // The last binding of every step.
  int64_t workspace_bytes = 0;

  // Where an error that depends on the data is recorded.
  struct PivotRecord {
    plugin::Pivots pivots;
    Slot values;
  };
  std::variant<std::monostate, plugin::Fault, PivotRecord> record;
};

}  // namespace isobit::webgpu
