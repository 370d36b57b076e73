// Sparse matrices inside the host.
#pragma once

#include <isobit/sparse.h>

#include "host/sparse/known_pattern.hpp"

namespace isobit::host {

struct Csr {
  View offsets;
  View columns;
  View values;
  int64_t column_count = 0;

  // Checks it.
  static Csr of(const isobit_csr& matrix);
  // `values` holds one element of `dtype` for each entry. Throws if a column is not below
  // `column_count`, or `index_dtype` cannot hold the indices.
  static Csr upload(const std::shared_ptr<Device>& device, std::shared_ptr<const Pattern> pattern,
                    int64_t column_count, Dtype index_dtype, Dtype dtype, const void* values);

  [[nodiscard]] std::shared_ptr<const Pattern> pattern() const {
    return KnownPattern::of(offsets, columns)->pattern();
  }
  // Gives the application new handles of the buffers.
  [[nodiscard]] isobit_csr publish() const;
};

// Copies the application's struct, and checks all but its arrays' contents.
isobit_csr_source read_source(const isobit_csr_source* given);

// `count` indices of that dtype, which is i32 or i64.
std::vector<int64_t> widen_indices(const void* indices, Dtype dtype, int64_t count);

}  // namespace isobit::host
