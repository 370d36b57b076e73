/* Hands a struct over as a writer of another age would, just below a page that faults. */
#ifndef V1_FENCE_H
#define V1_FENCE_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define FUTURE_BYTES 64
#define FUTURE_FILL 0xA5

static inline int asked_for(const char* sizes) {
  const char* given = getenv("V1_SIZES");
  return given != NULL && strcmp(given, sizes) == 0;
}

/* A copy of `bytes`; with V1_SIZES=longer, fields that nobody knows follow them. */
static inline void* fenced(const void* value, size_t bytes) {
  const size_t page = (size_t)sysconf(_SC_PAGESIZE);
  const uint32_t size = (uint32_t)bytes + (asked_for("longer") ? FUTURE_BYTES : 0);
  char* pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED || mprotect(pages + page, page, PROT_NONE) != 0) abort();
  char* copy = pages + page - size;
  memset(copy, FUTURE_FILL, size);
  memcpy(copy, value, bytes);
  memcpy(copy, &size, sizeof size);
  return copy;
}

#endif
