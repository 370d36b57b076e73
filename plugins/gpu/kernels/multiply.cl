/* The product of a panel's packed lines, for devices with no vendor library. A group holds a square
 * tile of sums in registers, and passes the tile's rows and columns through local memory a few
 * terms at a time, while the next ones are on their way. */
#include "plugins/gpu/kernels/factors.h"

#define SIDE (GROUP >= 256 ? 16 : GROUP >= 64 ? 8 : GROUP >= 16 ? 4 : GROUP >= 4 ? 2 : 1)
#define TILE (SIDE * SPAN)
/* The tile's rows, and then its columns. */
#define LINES (2 * TILE)
#define PACK_TERMS 4
#define LOADS (LINES * MULTIPLY_TERMS / PACK_TERMS / GROUP)
/* A thread's lines come in runs of 16 bytes, which it reads from local memory at once. */
#define RUN (16 / (int)sizeof(Factor))

/* The tile's row or column that is number `index` of the thread at `position`. */
ISOBIT_INLINE int line_of(int position, int index) {
  return (index / RUN * SIDE + position) * RUN + index % RUN;
}

/* Where one of a thread's loads starts. Beyond the panel's edge it repeats the last line. */
typedef struct Source {
  GLOBAL const uint8_t* start;
  int scale;
} Source;

ISOBIT_INLINE Source find_source(PARAMETER Panel* panel, Launch launch, Place corner, int slot) {
  const bool is_row = slot % LINES < TILE;
  PARAMETER PackedLines* side = is_row ? &panel->rows : &panel->columns;
  const int64_t line = (is_row ? corner.row : corner.column) + slot % TILE;
  const int64_t index =
      packed_index(side, corner.batch, line < side->count ? line : side->count - 1);
  const Source source = {
      (GLOBAL const uint8_t*)(packed_terms(panel, side, launch, index) + slot / LINES * PACK_TERMS),
      scale_of(packed_lines(side, launch)[index])};
  return source;
}

ISOBIT_INLINE void add_term(Dot* dots, LOCAL const Factor* lines, int y, int x) {
  Factor rows[SPAN];
  Factor columns[SPAN];
  ISOBIT_UNROLLED for (int at = 0; at < SPAN; ++at) {
    rows[at] = lines[line_of(y, at)];
    columns[at] = lines[TILE + line_of(x, at)];
  }
  ISOBIT_UNROLLED for (int at = 0; at < SPAN * SPAN; ++at) {
    dots[at] = add_product(dots[at], rows[at / SPAN], columns[at % SPAN]);
  }
}

KERNEL(multiply, ProductParameters, 1) {
  GROUP_VARIABLE Factor shared[MULTIPLY_TERMS * LINES] __attribute__((aligned(16)));
  PARAMETER Panel* panel = &THE_PARAMETERS->panel;
  const Launch launch = THE_LAUNCH;
  Place corner = place_of(launch.group, pieces_of(panel->rows.count, TILE),
                          pieces_of(panel->columns.count, TILE));
  corner.row *= TILE;
  corner.column *= TILE;
#ifdef T_WARP
  const int y = thread_index() / 64 * 4 + thread_index() % 32 / 8;
  const int x = thread_index() / 32 % 2 * 8 + thread_index() % 8;
#else
  const int y = thread_index() / SIDE;
  const int x = thread_index() % SIDE;
#endif

  Dot dots[SPAN * SPAN];
  ISOBIT_UNROLLED for (int at = 0; at < SPAN * SPAN; ++at) dots[at] = zero_dot();
  Source sources[LOADS];
  Pack next[LOADS];
  ISOBIT_UNROLLED for (int load = 0; load < LOADS; ++load) {
    sources[load] = find_source(panel, launch, corner, load * GROUP + thread_index());
    next[load] = load_pack(16, sources[load].start, 0);
  }
  const int packs = (int)panel->padded_terms / PACK_TERMS;
  ISOBIT_ROLLED for (int done = MULTIPLY_TERMS / PACK_TERMS; done <= packs;
                     done += MULTIPLY_TERMS / PACK_TERMS) {
    ISOBIT_UNROLLED for (int load = 0; load < LOADS; ++load) {
      const int slot = load * GROUP + thread_index();
      ISOBIT_UNROLLED for (int term = 0; term < PACK_TERMS; ++term) {
        shared[(slot / LINES * PACK_TERMS + term) * LINES + slot % LINES] =
            factor_of(panel, next[load].words[term], sources[load].scale);
      }
      next[load] = load_pack(16, sources[load].start, done < packs ? done : 0);
    }
    synchronize();
#ifdef T_UNROLL
#pragma unroll T_UNROLL
#endif
    for (int term = 0; term < MULTIPLY_TERMS; ++term) add_term(dots, shared + term * LINES, y, x);
    synchronize();
  }

  ISOBIT_UNROLLED for (int at = 0; at < SPAN * SPAN; ++at) {
    const Place place = {corner.batch, corner.row + line_of(y, at / SPAN),
                         corner.column + line_of(x, at % SPAN)};
    if (place.row < panel->rows.count && place.column < panel->columns.count) {
      store_dot(panel, launch, place, dots[at]);
    }
  }
}
