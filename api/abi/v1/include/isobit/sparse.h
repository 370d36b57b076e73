/* Sparse matrices in compressed rows (CSR). The sparse ops take a matrix as its three tensors, in
 * this order, and those that make one give three outputs for it (docs/sparse.md).
 *
 * A pattern, which is the offsets and the columns, is checked once: when it is made here, or else
 * when an op first meets it. The host keeps a copy for as long as those tensors live unchanged. */
#ifndef ISOBIT_SPARSE_H
#define ISOBIT_SPARSE_H

#include <isobit/tensor.h>

/* Row i holds the entries from offsets[i] up to offsets[i + 1]. Its columns rise, and none repeats.
 * Any values of that length may be put beside a pattern. */
typedef struct isobit_csr {
  isobit_tensor offsets; /* i32 or i64; one more than the rows, from 0. */
  isobit_tensor columns; /* Of the same dtype. */
  isobit_tensor values;
  int64_t column_count;
} isobit_csr;

/* A matrix in the application's memory. */
typedef struct isobit_csr_source {
  uint32_t size;
  isobit_dtype index_dtype; /* Of both index arrays, and of the result: ISOBIT_I32 or ISOBIT_I64. */
  isobit_dtype dtype;
  uint32_t reserved;
  int64_t row_count;
  int64_t column_count;
  int64_t entry_count;
  const void* rows; /* The offsets; or for triplets, each one's row. */
  const void* columns;
  const void* values;
} isobit_csr_source;

/* Both check the matrix and copy it to the device. An error names the first place that is wrong.
 * The caller owns the three buffers. */
ISOBIT_EXPORT isobit_status isobit_create_csr(isobit_device device, const isobit_csr_source* source,
                                              isobit_csr* matrix);
/* Triplets may come in any order. Those of one place are summed exactly and rounded once, and a
 * single one keeps its bits. The dtype is f32, f64, c64 or c128. */
ISOBIT_EXPORT isobit_status isobit_csr_from_triplets(isobit_device device,
                                                     const isobit_csr_source* source,
                                                     isobit_csr* matrix);

/* For a matrix that was put together from tensors on one device. */
ISOBIT_EXPORT isobit_status isobit_check_csr(const isobit_csr* matrix);

/* Releases the three buffers. */
ISOBIT_EXPORT isobit_status isobit_release_csr(const isobit_csr* matrix);

#endif
