// The cases of the ops on accumulators.
#pragma once

#include "conformance/cases/families.hpp"

namespace isobit::conformance {

void add_partial_sum_cases(CaseList& list);
void add_partial_matmul_cases(CaseList& list);
void add_merge_cases(CaseList& list);
void add_rounding_cases(CaseList& list);

// An input of merge_partials or round_partials. Its sums are long runs of zeros and ones, but for
// these fills:
//   halfway   On a tie of the call's output, or off it by the least amount.
//   integers  Whole numbers.
//   specials  Infinities, NaNs, the extreme counts, and sums over the whole range.
//   bits      Whole numbers, with some words that are not valid.
Array make_accumulators(const InputSpec& spec, const Call& call, Random& random);

}  // namespace isobit::conformance
