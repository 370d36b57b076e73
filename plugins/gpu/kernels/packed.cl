/* The commonest dense passes on elements of a byte or less, which stay packed in the registers.
 * With a word for each, a thread could not keep enough bytes in flight. */
#include "plugins/gpu/kernels/eighths.h"
#include "plugins/gpu/kernels/elements.h"
#include "plugins/gpu/kernels/packed_passes.h"

/* The packs that a thread loads at once. OpenCL drivers would take seconds to build the copies. */
#ifdef __CUDACC__
#define AHEAD THREAD_PACKS
#else
#define AHEAD 1
#endif
#define EACH_PACK(at) ISOBIT_UNROLLED for (int at = 0; at < AHEAD; ++at)

/* The `bytes` from `first` on, which are zero from `end`. */
ISOBIT_RARE Pack gather_bytes(GLOBAL const uint8_t* base, int64_t first, int bytes, int64_t end) {
  uint64_t low = 0;
  uint64_t high = 0;
  ISOBIT_ROLLED for (int at = 0; at < bytes && first + at < end; ++at) {
    const uint64_t byte = (uint64_t)base[first + at] << at % 8 * 8;
    low |= at < 8 ? byte : 0;
    high |= at < 8 ? 0 : byte;
  }
  const Pack pack = {
      {(uint32_t)low, (uint32_t)(low >> 32), (uint32_t)high, (uint32_t)(high >> 32)}};
  return pack;
}

ISOBIT_RARE void scatter_bytes(GLOBAL uint8_t* base, int64_t first, int bytes, int64_t end,
                               uint64_t low, uint64_t high) {
  ISOBIT_ROLLED for (int at = 0; at < bytes && first + at < end; ++at) {
    base[first + at] = (uint8_t)((at < 8 ? low : high) >> at % 8 * 8);
  }
}

/* One operand's part in a thread's packs, the first of which is pack `index` of the pass. */
typedef struct Span {
  int64_t index;
  int bytes; /* Of each pack. */
  int64_t end;
  bool plain;
} Span;

ISOBIT_INLINE void load_packs(GLOBAL const uint8_t* base, Span span, Pack* packs) {
  GLOBAL const uint8_t* start = base + span.index * span.bytes;
  if (!span.plain) {
    EACH_PACK(at)
    packs[at] = gather_bytes(base, (span.index + at * GROUP) * span.bytes, span.bytes, span.end);
  } else {
    EACH_PACK(at) packs[at] = load_pack(span.bytes, start, at * GROUP);
  }
}

ISOBIT_INLINE void store_packs(GLOBAL uint8_t* base, Span span, const Pack* packs) {
  GLOBAL uint8_t* start = base + span.index * span.bytes;
  if (span.plain) {
    EACH_PACK(at) store_pack(span.bytes, start, at * GROUP, packs[at]);
  } else {
    EACH_PACK(at)
    scatter_bytes(base, (span.index + at * GROUP) * span.bytes, span.bytes, span.end,
                  element_of(8, &packs[at], 0), element_of(8, &packs[at], 1));
  }
}

ISOBIT_INLINE int input_bits(int map, isobit_dtype from) {
  return map == MAP_UNPACK ? 4 : from == ISOBIT_F32 ? 32 : 8;
}

/* The result for element `at` of the packs, with anything in the bits above it. */
ISOBIT_INLINE uint32_t map_element(int map, isobit_dtype from, isobit_dtype to, bool saturate,
                                   const Pack* a, const Pack* b, int at) {
  const int bits = input_bits(map, from);
  const int word = at * bits / 32;
  const uint32_t x = a->words[word] >> at * bits % 32 & ~0u >> (32 - bits);
  if (map == MAP_PACK || map == MAP_UNPACK) {
    return from == to ? x : isobit_short_hop(from, to, false, x);
  }
  if (from == ISOBIT_F32) return eighth_of_single(to, saturate, isobit_f32_of_bits(x));
  if (from == ISOBIT_U8) {
    const uint32_t y = b->words[word] >> at % 4 * 8;
    return map == MAP_ADD ? x + y : map == MAP_SUB ? x - y : x * y;
  }
  const float u = single_of_eighth(from, a->words[word], at % 4);
  if (map == MAP_CAST)
    return isobit_round_single(to, saturate && isobit_has_infinity(from), isobit_bits_of_f32(u));
  const float v = single_of_eighth(from, b->words[word], at % 4);
  return eighth_of_single(to, false, map == MAP_ADD ? u + v : map == MAP_SUB ? u - v : u * v);
}

/* The first three are constants. */
ISOBIT_INLINE void map_packs(int map, isobit_dtype from, isobit_dtype to,
                             PARAMETER MapParameters* p, Launch launch, int64_t index, bool plain) {
  const int in_bits = input_bits(map, from);
  const int out_bits = map == MAP_PACK ? 4 : to == ISOBIT_F32 ? 32 : 8;
  const int count = 128 / isobit_max(in_bits, out_bits);
  const Span input = {index, count * in_bits / 8, (p->count * in_bits + 7) >> 3, plain};
  const Span output = {index, count * out_bits / 8, (p->count * out_bits + 7) >> 3, plain};
  Pack x[AHEAD];
  Pack y[AHEAD];
  load_packs(launch.a, input, x);
  if (map > MAP_CAST) load_packs(launch.b, input, y);
  EACH_PACK(pack) {
    Pack result = empty_pack();
    ISOBIT_UNROLLED for (int at = 0; at < 16; ++at) {
      if (at >= count) continue;
      const uint32_t bits = map_element(map, from, to, p->saturate != 0, &x[pack], &y[pack], at);
      result.words[at * out_bits / 32] |= (bits & ~0u >> (32 - out_bits)) << at * out_bits % 32;
    }
    x[pack] = result;
  }
  store_packs(launch.output, output, x);
}

#define PASS_CASE(map, from, to)                                         \
  case PACKED_CODE(map, ISOBIT_##from, ISOBIT_##to):                     \
    map_packs(map, ISOBIT_##from, ISOBIT_##to, p, launch, index, plain); \
    break;

KERNEL(packed, MapParameters, 3) {
  PARAMETER MapParameters* p = THE_PARAMETERS;
  const Launch launch = THE_LAUNCH;
  /* A ragged group is slow, so it goes first, where the others hide it. */
  const int64_t group = launch.group == 0 ? p->plain_groups : launch.group - 1;
  const size_t starts = (size_t)launch.a | (size_t)launch.b | (size_t)launch.output;
  const bool plain = group < p->plain_groups && (starts & 15) == 0;
  ISOBIT_ROLLED for (int done = 0; done < THREAD_PACKS; done += AHEAD) {
    const int64_t index = (group * THREAD_PACKS + done) * GROUP + thread_index();
    switch ((int)PACKED_CODE(p->map, p->inputs[0].dtype, p->output.dtype)) {
      PACKED_PASSES(PASS_CASE)
    }
  }
}
