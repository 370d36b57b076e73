// Compressed rows from triplets, in the host's memory.
#pragma once

#include <isobit/sparse.h>

#include "host/sparse/pattern.hpp"

namespace isobit::host {

struct HostCsr {
  std::shared_ptr<const Pattern> pattern;
  int64_t column_count = 0;
  Dtype dtype = ISOBIT_NO_DTYPE;
  std::vector<std::byte> values;
};

// As isobit_csr_from_triplets. `source` has passed read_source.
HostCsr compress(const isobit_csr_source& source);

}  // namespace isobit::host
