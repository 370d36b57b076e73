// Joins a job and the `relu` after it into one pass through the chip, which rectifies its results
// on their way out.
#pragma once

#include "job.hpp"

namespace rtl {

struct PlacedJob {
  Job job;
  Places places;
};

// One job with the effect of the two, but for `first`'s output, which it leaves unwritten. Nothing
// if there is none.
std::optional<PlacedJob> fuse(const PlacedJob& first, const PlacedJob& second);

}  // namespace rtl
