// Adding words to the tallies of plugins/common/fold.h, for one instruction set.
#pragma once

#include "plugins/common/fold.h"

namespace isobit::cpu {

// A row for each term, and a column for each output.
struct WordBlock {
  const uint64_t* data;
  int64_t row_stride;
  int64_t rows;
  int64_t columns;
};

struct FoldTerms {
  FoldRule rule;
  isobit_dtype word_dtype;
  WordBlock block;
  const uint64_t* factors;  // One for each row, or NULL.
  int64_t first_place;
};

// Tallies side by side: all the first words, and `spacing` later the second ones.
struct Tallies {
  uint64_t* words;
  int64_t spacing;

  [[nodiscard]] Tally get(int64_t at) const {
    return {words[at], words[spacing + at], words[2 * spacing + at]};
  }
  void set(int64_t at, Tally tally) const {
    words[at] = tally.first;
    words[spacing + at] = tally.second;
    words[2 * spacing + at] = tally.third;
  }
};

struct FoldKernels {
  // For one dense column.
  Tally (*along)(const FoldTerms& terms);
  void (*across)(const FoldTerms& terms, Tallies tallies);
};

const FoldKernels* fold_kernels(int64_t target);

}  // namespace isobit::cpu
