/* Loading and storing elements as bits, in packs of up to 16 bytes. */
#ifndef ISOBIT_PLUGINS_GPU_ELEMENTS_H
#define ISOBIT_PLUGINS_GPU_ELEMENTS_H

#include "plugins/common/elements.h"
#include "plugins/gpu/kernels/device.h"

ISOBIT_INLINE int bytes_of(isobit_dtype dtype) {
  return (1 + isobit_exponent_bits(dtype) + isobit_fraction_bits(dtype)) / 8;
}

/* The bytes from `address` up to the next multiple of 16. */
ISOBIT_INLINE int bytes_to_alignment(GLOBAL const uint8_t* address) {
  return (int)((0 - (size_t)address) & 15);
}

typedef struct Pack {
  uint32_t words[4];
} Pack;

ISOBIT_INLINE Pack empty_pack(void) {
  const Pack pack = {{0, 0, 0, 0}};
  return pack;
}

/* `bytes` is 4, 8 or 16, and `base` is aligned to it. */
ISOBIT_INLINE Pack load_pack(int bytes, GLOBAL const uint8_t* base, int64_t index) {
  Pack pack = empty_pack();
  if (bytes == 16) {
    const uint4 words = ((GLOBAL const uint4*)base)[index];
    const Pack whole = {{words.x, words.y, words.z, words.w}};
    return whole;
  }
  const uint64_t bits = load_element(bytes, base, index);
  pack.words[0] = (uint32_t)bits;
  pack.words[1] = (uint32_t)(bits >> 32);
  return pack;
}

ISOBIT_INLINE void store_pack(int bytes, GLOBAL uint8_t* base, int64_t index, Pack pack) {
  if (bytes == 16) {
    uint4 words;
    words.x = pack.words[0];
    words.y = pack.words[1];
    words.z = pack.words[2];
    words.w = pack.words[3];
    ((GLOBAL uint4*)base)[index] = words;
  } else {
    store_element(bytes, base, index, (uint64_t)pack.words[1] << 32 | pack.words[0]);
  }
}

/* Here `bytes` is the size of an element. */
ISOBIT_INLINE uint32_t word_mask(int bytes) { return bytes >= 4 ? ~0u : (1u << 8 * bytes) - 1; }

ISOBIT_INLINE uint64_t element_of(int bytes, const Pack* pack, int index) {
  const int word = index * bytes / 4;
  if (bytes == 8) return (uint64_t)pack->words[word + 1] << 32 | pack->words[word];
  return pack->words[word] >> (index * bytes % 4 * 8) & word_mask(bytes);
}

/* That element must still be zero. */
ISOBIT_INLINE void put_element(int bytes, Pack* pack, int index, uint64_t bits) {
  const int word = index * bytes / 4;
  if (bytes == 8) pack->words[word + 1] = (uint32_t)(bits >> 32);
  pack->words[word] |= ((uint32_t)bits & word_mask(bytes)) << (index * bytes % 4 * 8);
}

#endif
