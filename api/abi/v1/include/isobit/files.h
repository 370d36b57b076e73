/* Files of tensors and sparse matrices. The extension, in either letter case, picks the format:
 * .npy, .safetensors, or Matrix Market's .mtx and .mtx.gz (docs/files.md). */
#ifndef ISOBIT_FILES_H
#define ISOBIT_FILES_H

#include <isobit/sparse.h>

/* Reads FILE, or FILE.safetensors:NAME. A file in Fortran order gives a tensor with such strides.
 * `raw_dtype` is the type of an array of raw bytes, as ml_dtypes saves bf16; other files ignore it.
 * Matrix Market gives two axes of f64 or c128, in Fortran order. The caller owns the buffer. */
ISOBIT_EXPORT isobit_status isobit_load(isobit_device device, const char* path,
                                        isobit_dtype raw_dtype, isobit_tensor* tensor);

/* Writes the whole file or, on failure, leaves what was at `path` untouched. Only .safetensors
 * takes several tensors, and .mtx takes up to two axes. With `names` NULL, the one tensor is called
 * "output". */
ISOBIT_EXPORT isobit_status isobit_save(const char* path, const isobit_tensor* tensors,
                                        const char* const* names, uint32_t count);

/* Reads Matrix Market as f64 or c128, and FILE.safetensors or FILE.safetensors:NAME as it is
 * stored. With `index_dtype` ISOBIT_NO_DTYPE, the indices of the first are i32 where that
 * holds them. The caller owns the three buffers. */
ISOBIT_EXPORT isobit_status isobit_load_csr(isobit_device device, const char* path,
                                            isobit_dtype index_dtype, isobit_csr* matrix);
/* Sets `holds` to 1 for a coordinate file, or a matrix in .safetensors, and otherwise to 0. It
 * reads only the header. */
ISOBIT_EXPORT isobit_status isobit_holds_csr(const char* path, uint32_t* holds);

/* As isobit_save. Only .safetensors takes several matrices; `names` may be NULL for one. */
ISOBIT_EXPORT isobit_status isobit_save_csr(const char* path, const isobit_csr* matrices,
                                            const char* const* names, uint32_t count);

/* Whether a file like `path` can hold a tensor of this dtype, or `count` such matrices, so that a
 * program can ask before it computes. */
ISOBIT_EXPORT isobit_status isobit_check_format(const char* path, isobit_dtype dtype);
ISOBIT_EXPORT isobit_status isobit_check_csr_format(const char* path, isobit_dtype dtype,
                                                    uint32_t count);

/* Saving in steps, for a program that has more to do before it may replace a file, or has bytes of
 * its own to write. One thread at a time may use a handle. */
typedef struct isobit_file {
  uint64_t handle;
} isobit_file;

/* Nothing at `path` changes until the commit. The caller owns the handle. */
ISOBIT_EXPORT isobit_status isobit_begin_file(const char* path, isobit_file* file);
/* After a failure of any of these four, or after the commit, the file can only be closed. */
ISOBIT_EXPORT isobit_status isobit_append_bytes(isobit_file file, const void* source,
                                                uint64_t bytes);
/* Appends all that isobit_save, or isobit_save_csr, would write. */
ISOBIT_EXPORT isobit_status isobit_append_tensors(isobit_file file, const isobit_tensor* tensors,
                                                  const char* const* names, uint32_t count);
ISOBIT_EXPORT isobit_status isobit_append_csr(isobit_file file, const isobit_csr* matrices,
                                              const char* const* names, uint32_t count);
ISOBIT_EXPORT isobit_status isobit_commit_file(isobit_file file);
/* Discards what was not committed. */
ISOBIT_EXPORT isobit_status isobit_close_file(isobit_file file);

#endif
