/* The product of a panel's packed lines, for devices with no vendor library. A group holds a square
 * tile of sums in registers, and passes the tile's rows and columns through local memory a few
 * terms at a time. There are two stages of those, so that one is filled while the other is used. */
#include "plugins/gpu/kernels/factors.h"

#define TILE (SIDE * SPAN)
#define STAGE_PACKS (MULTIPLY_TERMS / PACK_TERMS)
#define LOADS (2 * TILE * STAGE_PACKS / GROUP)
#define RUN (16 / (int)sizeof(Factor))

/* Neighbouring lines, which a thread reads from local memory at once. */
typedef struct __attribute__((aligned(16))) Run {
  Factor factors[RUN];
} Run;

/* For each term, the tile's rows and then its columns. The padding spreads terms over the banks. */
typedef struct Stage {
  Run runs[MULTIPLY_TERMS][2 * TILE / RUN + 1];
} Stage;

/* The tile's row or column that is number `index` of the thread at `position`. */
ISOBIT_INLINE int line_of(int position, int index) {
  return (index / RUN * SIDE + position) * RUN + index % RUN;
}

/* One pack of one line, which a thread brings to each stage. */
typedef struct Load {
  GLOBAL const uint8_t* source;
  int line;
  int term;
  int scale;
  Pack pack;
} Load;

/* Beyond the panel's edge, the last line is repeated. */
ISOBIT_INLINE Load start_load(PARAMETER Panel* panel, Launch launch, Place corner, int slot) {
  Load load;
  load.line = slot / STAGE_PACKS;
  load.term = slot % STAGE_PACKS * PACK_TERMS;
  PARAMETER PackedLines* side = load.line < TILE ? &panel->rows : &panel->columns;
  const int64_t line = (load.line < TILE ? corner.row : corner.column) + load.line % TILE;
  const int64_t index =
      packed_index(side, corner.batch, line < side->count ? line : side->count - 1);
  load.source = (GLOBAL const uint8_t*)(packed_terms(panel, side, launch, index) + load.term);
  load.scale = scale_of(measure_of(panel, side, launch, 0, index)->line);
  load.pack = load_pack(16, load.source, 0);
  return load;
}

ISOBIT_INLINE void fill(PARAMETER Panel* panel, LOCAL Stage* stage, const Load* load) {
  ISOBIT_UNROLLED for (int term = 0; term < PACK_TERMS; ++term) {
    stage->runs[load->term + term][load->line / RUN].factors[load->line % RUN] =
        factor_of(panel, load->pack.words[term], load->scale);
  }
}

ISOBIT_INLINE void add_term(Dot* dots, LOCAL const Run* row_runs, LOCAL const Run* column_runs) {
  Run rows[SPAN / RUN];
  Run columns[SPAN / RUN];
  ISOBIT_UNROLLED for (int run = 0; run < SPAN / RUN; ++run) {
    rows[run] = row_runs[run * SIDE];
    columns[run] = column_runs[run * SIDE];
  }
  ISOBIT_UNROLLED for (int at = 0; at < SPAN * SPAN; ++at) {
    const int row = at / SPAN;
    const int column = at % SPAN;
    dots[at] = add_product(dots[at], rows[row / RUN].factors[row % RUN],
                           columns[column / RUN].factors[column % RUN]);
  }
}

KERNEL(multiply, ProductParameters, 1) {
  GROUP_VARIABLE Stage stages[2];
  PARAMETER Panel* panel = &THE_PARAMETERS->panel;
  const Launch launch = THE_LAUNCH;
  Place corner = place_of(launch.group, pieces_of(panel->rows.count, TILE),
                          pieces_of(panel->columns.count, TILE));
  corner.row *= TILE;
  corner.column *= TILE;
  /* Neighbouring threads share their columns, so that local memory serves both with one read. */
  const int y = thread_index() / (2 * SIDE) * 2 + thread_index() % 2;
  const int x = thread_index() % (2 * SIDE) / 2;

  Dot dots[SPAN * SPAN];
  ISOBIT_UNROLLED for (int at = 0; at < SPAN * SPAN; ++at) dots[at] = zero_dot();
  Load loads[LOADS];
  ISOBIT_UNROLLED for (int at = 0; at < LOADS; ++at) {
    loads[at] = start_load(panel, launch, corner, at * GROUP + thread_index());
  }
  const int rounds = (int)panel->padded_terms / MULTIPLY_TERMS;
  ISOBIT_ROLLED for (int next = 1; next <= rounds; ++next) {
    LOCAL Stage* stage = &stages[next & 1];
    ISOBIT_UNROLLED for (int at = 0; at < LOADS; ++at) {
      fill(panel, stage, &loads[at]);
      loads[at].pack = load_pack(16, loads[at].source, next < rounds ? next * STAGE_PACKS : 0);
    }
    synchronize();
#if GROUP >= 256
    ISOBIT_UNROLLED
#endif
    for (int term = 0; term < MULTIPLY_TERMS; ++term) {
      add_term(dots, stage->runs[term] + y, stage->runs[term] + TILE / RUN + x);
    }
  }

  ISOBIT_UNROLLED for (int at = 0; at < SPAN * SPAN; ++at) {
    const Place place = {corner.batch, corner.row + line_of(y, at / SPAN),
                         corner.column + line_of(x, at % SPAN)};
    if (place.row < panel->rows.count && place.column < panel->columns.count) {
      store_dot(panel, launch, place, dots[at]);
    }
  }
}
