// Cutting a product into tasks.
#pragma once

#include <cmath>

#include "plugins/cpu/product_operands.hpp"

namespace isobit::cpu {

// A task takes one segment of the terms of one tile.
struct ProductPlan {
  Tiling tiling;
  int64_t segments;
  int64_t segment_terms;
};

// The side of the fewest pieces, of at most `most`, that cut `total` evenly.
inline int64_t even_side(int64_t total, int64_t most, int64_t multiple) {
  return round_up(divide_up(total, divide_up(total, std::max(most, multiple))), multiple);
}

// Few outputs of many terms are shared out by their terms, since narrower tiles would all read the
// same lines. Shorter segments also have tighter bounds.
inline int64_t choose_segments(const Context& context, const plugin::Product& problem,
                               Tiling tiling) {
  constexpr int64_t most_outputs = 1 << 14;
  constexpr int64_t most_partials = 1 << 18;
  constexpr int64_t least_work = 1 << 16;
  const int64_t outputs = problem.batches * problem.rows * problem.columns;
  const int64_t tiles = tiling.count(problem);
  if (outputs > most_outputs || tiles >= 4 * int64_t{context.threads}) return 1;
  const int64_t wanted =
      std::max(context.threads == 1 ? 1 : divide_up(4 * int64_t{context.threads}, tiles),
               problem.terms / 16384);
  const int64_t least_terms = std::max<int64_t>(least_work * tiles / outputs, 256);
  return std::max<int64_t>(
      std::min({wanted, problem.terms / least_terms, most_partials / outputs, int64_t{1024}}), 1);
}

// The fewest tiles that keep every thread busy to the end, unless the application set a chunk.
inline ProductPlan plan_product(const Context& context, const plugin::Product& problem,
                                Tiling largest, int64_t row_multiple) {
  if (context.chunk > 0) {
    const auto side = static_cast<int64_t>(std::sqrt(static_cast<double>(context.chunk)));
    largest.columns = even_side(problem.columns, std::min(side, largest.columns), widest_vector);
    largest.rows = std::min(context.chunk / largest.columns, largest.rows);
  }
  Tiling tiling{even_side(problem.rows, largest.rows, row_multiple),
                even_side(problem.columns, largest.columns, widest_vector)};
  if (const int64_t segments = choose_segments(context, problem, tiling); segments > 1) {
    const int64_t terms = round_up(divide_up(problem.terms, segments), 64);
    return {tiling, divide_up(problem.terms, terms), terms};
  }
  const auto is_balanced = [&] {
    const int64_t count = tiling.count(problem);
    return context.chunk > 0 || 10 * count >= 9 * round_up(count, context.threads);
  };
  const int64_t least_work = largest.rows > row_multiple ? 1 << 19 : 1 << 17;
  while (!is_balanced() &&
         tiling.rows * tiling.columns > least_work / std::max<int64_t>(problem.terms, 1)) {
    if (tiling.rows > row_multiple && 2 * tiling.rows > tiling.columns) {
      tiling.rows = even_side(problem.rows, tiling.rows - row_multiple, row_multiple);
    } else if (tiling.columns > widest_vector) {
      tiling.columns = even_side(problem.columns, tiling.columns - widest_vector, widest_vector);
    } else {
      break;
    }
  }
  return {tiling, 1, problem.terms};
}

}  // namespace isobit::cpu
