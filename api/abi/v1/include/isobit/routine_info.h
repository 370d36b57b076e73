/* How the application's own kernels, called routines, are described. */
#ifndef ISOBIT_ROUTINE_INFO_H
#define ISOBIT_ROUTINE_INFO_H

#include <isobit/base.h>

typedef struct isobit_source {
  uint32_t size;
  uint32_t reserved;
  const char* language; /* "cuda" or "ptx" on cuda, "opencl" on opencl, "spirv" on level_zero. */
  const void* code;
  uint64_t code_bytes; /* For text, 0 means up to its final zero. */
  const char* entry;   /* The kernel's name; in CUDA, declare it extern "C". */
  const char* flags;   /* For the compiler, with spaces between them. May be NULL. */
} isobit_source;

/* Zero counts as one, in `groups` and in `threads`. */
typedef struct isobit_grid {
  uint32_t size;
  uint32_t shared_bytes; /* CUDA's dynamic shared memory; other APIs take only 0. */
  uint32_t groups[3];
  uint32_t threads[3]; /* In each group. */
} isobit_grid;

#endif
