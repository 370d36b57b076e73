// The kernels that compute with the library. All of them work in f32.
#pragma once

#include "plugins/cblas/library.hpp"
#include "plugins/cpu/access.hpp"

namespace isobit::cblas {

using cpu::address_of;
using cpu::array_at;
using cpu::Context;
using cpu::divide_up;
using cpu::FloatTensor;
using cpu::KernelPointer;
using cpu::piece_of;
using cpu::Range;

KernelPointer prepare(Library& library, const Context& context, const plugin::Elementwise& problem);
KernelPointer prepare(Library& library, const Context& context, const plugin::Reduction& problem);
KernelPointer prepare(Library& library, const Context& context, const plugin::Product& problem);

template <class Problem>
KernelPointer prepare(Library&, const Context&, const Problem&) {
  throw Error(ISOBIT_UNSUPPORTED, "a BLAS does not serve this op and dtype");
}

// Copies a block that was read in place, so that the library never sees the caller's layout.
inline const float* staged(const cpu::Block& block, float* staging) {
  for (int64_t row = 0; block.data != staging && row < block.rows; ++row) {
    std::copy_n(block.data + row * block.row_stride, block.columns, staging + row * block.columns);
  }
  return staging;
}

}  // namespace isobit::cblas
