/* Philox4x32-10, of Salmon, Moraes, Dror and Shaw: 128 random bits for each counter and key. */
#ifndef ISOBIT_ARITHMETIC_PHILOX_H
#define ISOBIT_ARITHMETIC_PHILOX_H

#include <isobit/arithmetic/portable.h>

#define ISOBIT_PHILOX_ROUNDS 10
#define ISOBIT_PHILOX_FACTOR_0 0xD2511F53u
#define ISOBIT_PHILOX_FACTOR_1 0xCD9E8D57u

typedef struct isobit_philox_block {
  uint32_t words[4];
} isobit_philox_block;

/* The upper half of a product. From a product of 64 bits, nvcc takes one more instruction. */
ISOBIT_INLINE uint32_t isobit_philox_high(uint32_t a, uint32_t b) {
#ifdef __CUDACC__
  return __umulhi(a, b);
#elif defined(__OPENCL_C_VERSION__)
  return mul_hi(a, b);
#else
  return (uint32_t)((uint64_t)a * b >> 32);
#endif
}

/* Word 0 or 1 of a round's key. */
ISOBIT_INLINE uint32_t isobit_philox_key(uint64_t key, int round, int word) {
  return (uint32_t)(key >> 32 * word) + (uint32_t)round * (word == 0 ? 0x9E3779B9u : 0xBB67AE85u);
}

/* The upper half of the counter is zero. */
ISOBIT_INLINE isobit_philox_block isobit_philox(uint64_t key, uint64_t counter) {
  isobit_philox_block x = {{(uint32_t)counter, (uint32_t)(counter >> 32), 0, 0}};
  ISOBIT_UNROLLED for (int round = 0; round < ISOBIT_PHILOX_ROUNDS; ++round) {
    const uint32_t first = x.words[0];
    const uint32_t second = x.words[2];
    x.words[0] = isobit_philox_high(second, ISOBIT_PHILOX_FACTOR_1) ^ x.words[1] ^
                 isobit_philox_key(key, round, 0);
    x.words[1] = second * ISOBIT_PHILOX_FACTOR_1;
    x.words[2] = isobit_philox_high(first, ISOBIT_PHILOX_FACTOR_0) ^ x.words[3] ^
                 isobit_philox_key(key, round, 1);
    x.words[3] = first * ISOBIT_PHILOX_FACTOR_0;
  }
  return x;
}

#endif
