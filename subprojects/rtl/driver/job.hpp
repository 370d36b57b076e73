// A request in the chip's terms. Each output comes from one line of a, and one of b if there is a
// b. In an elementwise op, a line is a single element.
#pragma once

#include <isobit/plugin.hpp>
#include <optional>
#include <vector>

#include "chip.hpp"
#include "elements.hpp"

namespace rtl {

struct Lines {
  Axes starts;
  Axes terms;
};

struct Job {
  Setup setup;
  std::vector<isobit::Layout> inputs;
  isobit::Layout output;
  Lines a;
  std::optional<Lines> b;
  // The outputs are matrices of this size. In a dot, b has a line for each column of each matrix;
  // otherwise there is one column, and b has a line for each row.
  int64_t rows = 1;
  int64_t columns = 1;

  [[nodiscard]] bool is_elementwise() const {
    return setup.operation != Operation::dot && setup.operation != Operation::sum;
  }
};

// Where a job's tensors lie in one launch.
struct Places {
  Places(const Job& job, const isobit_arguments& arguments) : output(arguments.outputs[0]) {
    std::copy_n(arguments.inputs, job.inputs.size(), inputs.begin());
  }

  std::array<isobit_binding, 3> inputs{};
  isobit_binding output;
};

// Refuses what the chip cannot do.
Job read_job(const isobit::plugin::Request& request);

}  // namespace rtl
