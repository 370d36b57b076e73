#pragma once

#include "host/kernel.hpp"

namespace isobit::host {

// One recorded op, which has passed its kernel's checks.
struct Node {
  std::shared_ptr<const Kernel> kernel;
  std::vector<View> operands;

  [[nodiscard]] bool writes(size_t operand) const { return operand >= kernel->input_count(); }
};

// A graph as it was recorded. Its outputs are whole placeholders, each unlike the others.
struct Recording {
  std::shared_ptr<Device> device;
  std::vector<View> inputs;
  std::vector<Node> nodes;
  std::vector<View> outputs;
};

}  // namespace isobit::host
