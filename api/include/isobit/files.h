/* Tensor files. The extension, .npy or .safetensors in either letter case, picks the format. */
#ifndef ISOBIT_FILES_H
#define ISOBIT_FILES_H

#include <isobit/tensor.h>

/* Reads FILE, or FILE.safetensors:NAME. A file in Fortran order gives a tensor with such strides.
 * `raw_dtype` is the type of an array of raw bytes, as ml_dtypes saves bf16; other files ignore it.
 * The caller owns the tensor's buffer. */
ISOBIT_EXPORT isobit_status isobit_load(isobit_device device, const char* path,
                                        isobit_dtype raw_dtype, isobit_tensor* tensor);

/* Writes the whole file or, on failure, leaves what was at `path` untouched. A .npy file takes one
 * tensor. With `names` NULL, the one tensor is called "output". */
ISOBIT_EXPORT isobit_status isobit_save(const char* path, const isobit_tensor* tensors,
                                        const char* const* names, uint32_t count);

/* Whether a file like `path` can hold this dtype, so that a program can ask before it computes. */
ISOBIT_EXPORT isobit_status isobit_check_format(const char* path, isobit_dtype dtype);

/* Saving in steps, for a program that has more to do before it may replace a file, or has bytes of
 * its own to write. One thread at a time may use a handle. */
typedef struct isobit_file {
  uint64_t handle;
} isobit_file;

/* Nothing at `path` changes until the commit. The caller owns the handle. */
ISOBIT_EXPORT isobit_status isobit_begin_file(const char* path, isobit_file* file);
/* After a failure of any of these three, or after the commit, the file can only be closed. */
ISOBIT_EXPORT isobit_status isobit_append_bytes(isobit_file file, const void* source,
                                                uint64_t bytes);
/* Appends all that isobit_save would write. */
ISOBIT_EXPORT isobit_status isobit_append_tensors(isobit_file file, const isobit_tensor* tensors,
                                                  const char* const* names, uint32_t count);
ISOBIT_EXPORT isobit_status isobit_commit_file(isobit_file file);
/* Discards what was not committed. */
ISOBIT_EXPORT isobit_status isobit_close_file(isobit_file file);

#endif
