// The analysis of a pattern: the equations of plugins/common/sparse/equation.h, in tables whose
// size is linear in the entries.
#pragma once

#include "plugins/common/sparse/pivots.hpp"
#include "plugins/common/sparse/problem.hpp"

namespace isobit::plugin {

struct Recurrence {
  // Each needs only those before it. A factor has none for a value that is final once extracted.
  std::vector<Equation> equations;
  std::vector<KeyRange> searched;  // For a factor: the second range of each equation.
  std::vector<uint32_t> keys;
  std::vector<uint32_t> places;
  Pivots pivots;

  // The rows in the order in which their equations come.
  struct Row {
    uint32_t index;
    uint32_t end_equation;
    KeyRange needs;  // These keys are the other rows that it reads.
  };
  std::vector<Row> rows;

  [[nodiscard]] const Recipe& recipe() const { return pivots.recipe; }
  [[nodiscard]] bool is_factor() const { return recipe().kind != RECURRENCE_SOLVE; }
  [[nodiscard]] uint32_t place(uint32_t at) const {
    return place_of_key(places.data(), static_cast<uint32_t>(recipe().direct_keys), at);
  }
};

// The problem has a recipe.
Recurrence analyse(const Sparse& problem);

}  // namespace isobit::plugin
