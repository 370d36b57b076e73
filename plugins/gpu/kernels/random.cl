/* The random ops. A thread takes whole blocks of Philox, so the output may start or end inside one
 * of them. */
#include <isobit/arithmetic/philox.h>
#include <isobit/arithmetic/random.h>

#include "plugins/gpu/kernels/elements.h"

/* The blocks that a thread makes at once. Other drivers would take seconds to build copies. */
#if defined(__CUDACC__) || (defined(HAS_PTX) && !defined(ISOBIT_NO_F64))
#define AT_ONCE RANDOM_BLOCKS
#else
#define AT_ONCE 1
#endif
#define EACH_BLOCK(at) ISOBIT_UNROLLED for (int at = 0; at < AT_ONCE; ++at)

ISOBIT_INLINE Pack bits_of(uint64_t seed, uint64_t block) {
  const isobit_philox_block bits = isobit_philox(seed, block);
  const Pack pack = {{bits.words[0], bits.words[1], bits.words[2], bits.words[3]}};
  return pack;
}

ISOBIT_INLINE Pack pack_of_doubles(uint64_t first, uint64_t second) {
  Pack pack = empty_pack();
  put_element(8, &pack, 0, first);
  put_element(8, &pack, 1, second);
  return pack;
}

ISOBIT_INLINE Pack uniform_of(isobit_dtype dtype, Pack pack) {
  if (dtype == ISOBIT_F64) {
    return pack_of_doubles(isobit_uniform_double(element_of(8, &pack, 0)),
                           isobit_uniform_double(element_of(8, &pack, 1)));
  }
  ISOBIT_UNROLLED for (int at = 0; at < 4; ++at) {
    pack.words[at] = isobit_uniform_single(dtype, pack.words[at]);
  }
  return pack;
}

/* For the sake of a call, NVIDIA's OpenCL would keep every pack in memory, at half the speed. */
#ifdef __CUDACC__
#define NORMAL_FUNCTION ISOBIT_RARE
#else
#define NORMAL_FUNCTION ISOBIT_INLINE
#endif

NORMAL_FUNCTION Pack normal_of(isobit_dtype dtype, Pack pack) {
  if (dtype == ISOBIT_F64) {
    const isobit_normal_pair pair =
        isobit_normal_doubles(element_of(8, &pack, 0), element_of(8, &pack, 1));
    return pack_of_doubles(pair.first, pair.second);
  }
  ISOBIT_UNROLLED for (int at = 0; at < 4; at += 2) {
    const isobit_normal_pair pair = isobit_normal_singles(pack.words[at], pack.words[at + 1]);
    pack.words[at] = (uint32_t)pair.first;
    pack.words[at + 1] = (uint32_t)pair.second;
  }
  return pack;
}

ISOBIT_INLINE Pack narrowed(isobit_dtype dtype, Pack singles) {
  Pack pack = empty_pack();
  ISOBIT_UNROLLED for (int at = 0; at < 4; ++at) {
    put_element(2, &pack, at, isobit_from_single(dtype, isobit_f32_of_bits(singles.words[at])));
  }
  return pack;
}

/* Stores those of a block's elements that the output has. */
ISOBIT_RARE void scatter_block(PARAMETER MapParameters* p, GLOBAL uint8_t* output, int64_t block,
                               uint64_t low, uint64_t high) {
  const int bytes = (int)p->output.bytes;
  const int per_block = elements_per_block((isobit_dtype)p->output.dtype);
  const int64_t first = block * per_block - p->start.element;
  ISOBIT_ROLLED for (int at = 0; at < per_block; ++at) {
    if (first + at < 0 || first + at >= p->count) continue;
    store_element(bytes, output, walk_offset(&p->output.walk, first + at),
                  (at * bytes < 8 ? low : high) >> at * bytes % 8 * 8);
  }
}

ISOBIT_INLINE void make_blocks(PARAMETER MapParameters* p, Launch launch, int64_t first) {
  const isobit_dtype dtype = (isobit_dtype)p->output.dtype;
  Pack packs[AT_ONCE];
  EACH_BLOCK(at) packs[at] = bits_of(p->seed, p->start.block + (uint64_t)(first + at * GROUP));
  if (p->map == MAP_RANDOM_UNIFORM) EACH_BLOCK(at) packs[at] = uniform_of(dtype, packs[at]);
  if (p->map == MAP_RANDOM_NORMAL) EACH_BLOCK(at) packs[at] = normal_of(dtype, packs[at]);
  if (dtype == ISOBIT_F16) EACH_BLOCK(at) packs[at] = narrowed(ISOBIT_F16, packs[at]);
  if (dtype == ISOBIT_BF16) EACH_BLOCK(at) packs[at] = narrowed(ISOBIT_BF16, packs[at]);
  if (launch.group >= p->plain_groups || bytes_to_alignment(launch.output) != 0) {
    EACH_BLOCK(at)
    scatter_block(p, launch.output, first + at * GROUP, element_of(8, &packs[at], 0),
                  element_of(8, &packs[at], 1));
  } else if (p->output.bytes == 2) {
    EACH_BLOCK(at) store_pack(8, launch.output + first * 8, at * GROUP, packs[at]);
  } else {
    EACH_BLOCK(at) store_pack(16, launch.output + first * 16, at * GROUP, packs[at]);
  }
}

KERNEL(random_values, MapParameters, 4) {
  const Launch launch = THE_LAUNCH;
  ISOBIT_ROLLED for (int done = 0; done < RANDOM_BLOCKS; done += AT_ONCE) {
    make_blocks(THE_PARAMETERS, launch,
                (launch.group * RANDOM_BLOCKS + done) * GROUP + thread_index());
  }
}
