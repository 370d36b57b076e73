// Ranges of indices that several operands are walked along together, and how they are cut to fit
// the bindings.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace isobit::webgpu {

// One value for each of three inputs and the output.
using Lanes = std::array<int64_t, 4>;
constexpr size_t output_lane = 3;

struct Box {
  struct Axis {
    int64_t size;
    Lanes strides;
  };

  // Appends a slower axis, or merges it with the last.
  void add(int64_t size, const Lanes& strides);

  [[nodiscard]] int64_t count() const;
  // The operand's lowest and highest place, in elements.
  [[nodiscard]] int64_t lowest(size_t lane) const;
  [[nodiscard]] int64_t highest(size_t lane) const;
  [[nodiscard]] int64_t span(size_t lane) const { return highest(lane) - lowest(lane); }

  // Pieces, each with at most so many indices and such spans. Those of one axis come in order.
  [[nodiscard]] std::vector<Box> cut(int64_t most_count, const Lanes& most_spans) const;

  std::vector<Axis> axes;  // The fastest first; none of size 1.
  Lanes origin{};
};

// Of pieces, and of a plan's steps. Throws ISOBIT_UNSUPPORTED if a plan could not hold so many.
void check_piece_count(size_t count);

}  // namespace isobit::webgpu
