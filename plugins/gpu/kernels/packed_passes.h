/* What packed.cl and its plan agree on. */
#ifndef ISOBIT_PLUGINS_GPU_PACKED_PASSES_H
#define ISOBIT_PLUGINS_GPU_PACKED_PASSES_H

#include "plugins/common/maps.h"

/* A thread takes so many packs, each of 16 bytes in the wider of the input and the output. */
#define THREAD_PACKS 4

/* X(map, from, to) for each pass that the kernel takes. u8 stands for i8 too. */
/* clang-format off */
#define PACKED_PASSES(X) \
  X(MAP_ADD, U8, U8) X(MAP_SUB, U8, U8) X(MAP_MUL, U8, U8) \
  X(MAP_ADD, F8E4M3, F8E4M3) X(MAP_SUB, F8E4M3, F8E4M3) X(MAP_MUL, F8E4M3, F8E4M3) \
  X(MAP_ADD, F8E5M2, F8E5M2) X(MAP_SUB, F8E5M2, F8E5M2) X(MAP_MUL, F8E5M2, F8E5M2) \
  X(MAP_CAST, F32, F8E4M3) X(MAP_CAST, F8E4M3, F32) \
  X(MAP_CAST, F32, F8E5M2) X(MAP_CAST, F8E5M2, F32) \
  X(MAP_PACK, F32, F4E2M1) X(MAP_PACK, F4E2M1, F4E2M1) \
  X(MAP_UNPACK, F4E2M1, F32) X(MAP_UNPACK, F4E2M1, F4E2M1)
/* clang-format on */

#define PACKED_CODE(map, from, to) ((map) << 16 | (from) << 8 | (to))

#endif
