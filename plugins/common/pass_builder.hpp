// Collects the passes of one op, and hides the nibbles of f4e2m1 from them.
#pragma once

#include <array>

#include "plugins/common/problems.hpp"

namespace isobit::plugin {

// A tensor with room for one more axis, that of a complex number's parts.
struct Operand {
  Operand(Slot where, const Layout& layout);

  // Adds an axis of size 2, which a real operand is repeated along.
  [[nodiscard]] Operand parts() const;
  // The real (0) or the imaginary (1) parts of a complex operand.
  [[nodiscard]] Operand part(int index) const;
  // Where the elements are moved and not read: unsigned integers of their size, at most 8 bytes.
  [[nodiscard]] Operand words() const;

  Slot slot;
  Dtype dtype;
  uint32_t rank;
  std::array<int64_t, WALK_AXES> shape{};
  std::array<int64_t, WALK_AXES> strides{};
};

class PassBuilder {
 public:
  explicit PassBuilder(const Request& request);

  [[nodiscard]] const Request& request() const { return request_; }
  [[nodiscard]] const std::vector<Operand>& inputs() const { return inputs_; }
  [[nodiscard]] const Operand& output() const { return output_; }

  // In C order, in the workspace.
  Operand scratch(Dtype dtype, std::span<const int64_t> shape);
  // All have one shape. The reference lasts until the next call.
  Pass& add(Map map, const std::vector<Operand>& inputs, const Operand& output);
  Pass& add_in_c_order(Map map, const std::vector<Operand>& inputs, const Operand& output) {
    return add_along(last_first(output.rank), map, inputs, output);
  }
  // The same for a pass that can fail. It goes in C order, so that its index means something.
  Pass& add_failing(Map map, const std::vector<Operand>& inputs, const Operand& output,
                    Fault fault);
  Elementwise finish();

 private:
  Pass& add_along(const Axes& axes, Map map, const std::vector<Operand>& inputs,
                  const Operand& output);

  const Request& request_;
  Arena workspace_;
  Elementwise problem_;
  std::vector<Operand> inputs_;
  Operand output_;
};

}  // namespace isobit::plugin
