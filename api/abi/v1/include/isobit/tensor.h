/* Tensors: views of a buffer. Any number of them may share one; change the fields to make more. */
#ifndef ISOBIT_TENSOR_H
#define ISOBIT_TENSOR_H

#include <isobit/device.h>
#include <isobit/layout.h>

typedef struct isobit_tensor {
  isobit_buffer buffer;
  uint64_t offset; /* Of element (0, 0, ...), in bytes: a multiple of the element's size. */
  isobit_layout layout;
} isobit_tensor;

/* Makes a tensor in C order, from `data` unless that is NULL. The caller owns its buffer. */
ISOBIT_EXPORT isobit_status isobit_create_tensor(isobit_device device, isobit_dtype dtype,
                                                 const int64_t* shape, uint32_t rank,
                                                 const void* data, isobit_tensor* tensor);

/* Copies the elements out in C order. `bytes` must be their exact size. */
ISOBIT_EXPORT isobit_status isobit_read_tensor(const isobit_tensor* tensor, void* target,
                                               uint64_t bytes);

/* XXH3-64 of the elements' bytes in C order. */
ISOBIT_EXPORT isobit_status isobit_digest_tensor(const isobit_tensor* tensor, uint64_t* digest);

#endif
