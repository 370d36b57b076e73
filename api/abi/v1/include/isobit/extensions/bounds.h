/* The extension "isobit.bounds": what fast mode does on hardware that cannot keep to the published
 * bounds. `isobit conform` holds a plugin to what it declares (docs/conformance.md). No declaration
 * loosens exact mode, nor an op for which that page derives no bound. */
#ifndef ISOBIT_EXTENSIONS_BOUNDS_H
#define ISOBIT_EXTENSIONS_BOUNDS_H

#include <isobit/plugin/request.h>

#define ISOBIT_BOUNDS_EXTENSION "isobit.bounds"
#define ISOBIT_BOUNDS_VERSION 1u

/* Subnormal inputs, partial results and outputs may be taken as zero. */
#define ISOBIT_BOUND_FLUSHES_SUBNORMALS 1u

typedef struct isobit_bound {
  uint32_t size;
  uint32_t flags;
  /* f64, f32, f16 or bf16: the type that products and partial sums are rounded to, in either
   * direction. Inputs are not narrowed before they are multiplied. */
  isobit_dtype accumulator;
  /* The largest error, in last places of the sum of the terms' magnitudes, as the coarser of the
   * accumulator and the output holds it. */
  uint32_t ulp_limit;
} isobit_bound;

/* What a plugin's `extension` returns. */
typedef struct isobit_bounds_extension {
  uint32_t size;
  uint32_t reserved;
  /* The bound of this op on inputs of this dtype, or NULL where the published one holds. The answer
   * does not change, and lives, until the device is closed. */
  const isobit_bound* (*find)(isobit_plugin_device* device, const char* op, isobit_dtype dtype);
} isobit_bounds_extension;

#endif
