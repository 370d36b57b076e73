/* Part of <isobit/scalar.h>: the exact sum behind `sum`, `mean`, `cumsum`, `matmul`, `conv2d` and
 * the sparse ops. It takes up to 2^44 terms of any real dtypes, in any order, with infinities and
 * NaN.
 */
#ifndef ISOBIT_SCALAR_SUM_H
#define ISOBIT_SCALAR_SUM_H

#include <isobit/arithmetic/full_sum.h>
#include <isobit/scalar/conversions.h>

/* About a kilobyte. Its fields may change in any release, so do not store or send one. */
typedef isobit_full_sum isobit_sum;

/* Call it first. */
ISOBIT_INLINE void isobit_sum_clear(isobit_sum* sum) { isobit_full_clear(sum); }

ISOBIT_INLINE void isobit_sum_add(isobit_sum* sum, isobit_dtype dtype, uint64_t term) {
  if (isobit_is_float(dtype)) {
    isobit_full_add(sum, isobit_scalar_widen(dtype, term));
  } else {
    isobit_full_add_parts(sum, isobit_parts_of(dtype, term));
  }
}

/* Of floats alone. */
ISOBIT_INLINE void isobit_sum_add_product(isobit_sum* sum, isobit_dtype dtype, uint64_t a,
                                          uint64_t b) {
  isobit_full_add_product(sum, isobit_scalar_widen(dtype, a), isobit_scalar_widen(dtype, b));
}

/* The sum over `divisor`, rounded once to a float: 1 for a sum, and the count for a mean. More
 * terms may follow. */
ISOBIT_INLINE uint64_t isobit_sum_round(isobit_sum* sum, isobit_dtype dtype, uint64_t divisor) {
  return isobit_full_round(dtype, sum, divisor);
}

#endif
