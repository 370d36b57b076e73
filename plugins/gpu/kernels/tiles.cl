/* A product in f64 straight from its inputs, on Hopper's matrix units: one kernel loads, measures,
 * multiplies and decides. A group has a tile of 64 by 64 outputs, and each of its 8 warps 32 by 16.
 * Terms are added in blocks, each from zero, which keeps the norm bound tight (docs/sums.md).
 *
 * With segments, a group takes a part of the terms, and leaves estimates for
 * kernels/tile_segments.h. Behind a product by residues, it takes only the tiles in which that left
 * many outputs open. */
#include "plugins/gpu/kernels/device.h"

#if GROUP < 256 || defined(ISOBIT_NO_F64)
NO_KERNELS
#else

#include "plugins/gpu/kernels/tile_loads.h"

#define BLOCK_TERMS 64

typedef union Memory {
  Stage stages[2];
  Measuring measuring;
} Memory;

/* A thread has four rows, 8 apart, of four neighbouring outputs. */
ISOBIT_INLINE int warp_row(void) { return thread_index() / 128 * 32; }
ISOBIT_INLINE int warp_column(void) { return thread_index() / 32 % 4 * 16; }
ISOBIT_INLINE int own_row(int at) { return warp_row() + thread_index() % 32 / 4 + 8 * at; }
ISOBIT_INLINE int own_column(void) { return warp_column() + thread_index() % 4 * 4; }

ISOBIT_INLINE void add_stage(LOCAL const Stage* stage, double* sums) {
#if defined(__CUDACC__) && __CUDA_ARCH__ >= 900
  /* Each product takes two terms from each half of the stage. */
  const int lane = thread_index() % 32;
  const Couple* rows = stage->couples[own_row(0)] + lane / 2 % 2 * 4;
  const Couple* columns = stage->couples[TILE + warp_column() + lane / 4] + lane / 2 % 2 * 4;
  const int eight_lines = 8 * (STAGE_TERMS / 2 + 1);
  ISOBIT_UNROLLED for (int step = 0; step < 16; ++step) {
    const Couple* a = rows + (step & 2) * eight_lines + step / 4;
    const Couple* b = columns + (step & 1) * eight_lines + step / 4;
    double* const four = sums + 4 * (step & 2) + 2 * (step & 1);
    asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
        "{%0, %1, %2, %3};"
        : "+d"(four[0]), "+d"(four[1]), "+d"(four[4]), "+d"(four[5])
        : "d"(a->terms[lane % 2]), "d"(a[eight_lines].terms[lane % 2]), "d"(b->terms[lane % 2]));
  }
#else
  ISOBIT_ROLLED for (int couple = 0; couple < STAGE_TERMS / 2; ++couple) {
    EACH_OF(16, at) {
      const Couple a = stage->couples[own_row(at / 4)][couple];
      const Couple b = stage->couples[TILE + slot_of_column(own_column() + at % 4)][couple];
      sums[at] = fma(a.terms[1], b.terms[1], fma(a.terms[0], b.terms[0], sums[at]));
    }
  }
#endif
}

ISOBIT_INLINE Place own_place(Place corner, int at) {
  corner.row += own_row(at);
  corner.column += own_column();
  return corner;
}

ISOBIT_INLINE uint32_t wanted_outputs(PARAMETER TileParameters* p, Launch launch, Place place) {
  const uint32_t present = outputs_at(&p->product.panel, place);
  return present != 0 && p->follows != 0 ? *marks_at(&p->product.panel, launch, place) : present;
}

ISOBIT_INLINE void finish_tile(PARAMETER TileParameters* p, Launch launch, Place corner,
                               int64_t segment, LOCAL const isobit_line* lines, double* sums) {
  const double weight = weight_of_blocks(p, BLOCK_TERMS);
  isobit_line columns[4];
  ISOBIT_UNROLLED for (int at = 0; at < 4; ++at) columns[at] = lines[TILE + own_column() + at];
  /* The rows move up in turn, since indexing would take them out of the registers. */
  ISOBIT_ROLLED for (int row = 0; row < 4; ++row) {
    const Place place = own_place(corner, row);
    const uint32_t four = wanted_outputs(p, launch, place);
    isobit_estimate estimates[4];
    ISOBIT_UNROLLED for (int at = 0; at < 4; ++at) estimates[at] =
        isobit_estimate_dot(sums[at], lines[own_row(row)], columns[at], weight);
    ISOBIT_UNROLLED for (int at = 0; at < 12; ++at) sums[at] = sums[at + 4];
    finish_four(p, launch, place, segment, estimates, four);
  }
}

/* The main loop has no registers to spare for these. */
typedef struct Parked {
  Place corner;
  int64_t segment;
  int busy; /* Threads with an open output. */
} Parked;

/* `windowed` is a constant. */
ISOBIT_INLINE void run_tile(PARAMETER TileParameters* p, Launch launch, bool windowed,
                            LOCAL Memory* memory, LOCAL Tap* taps, LOCAL Parked* parked) {
  PARAMETER Panel* panel = &p->product.panel;
  PARAMETER Sums* problem = &p->product.sums;
  MAY_LEAVE_IF(p->follows != 0 && panel->calm_words != 0 && *calm_of(panel, launch) != 0);
  const int64_t segment = segment_of(p, launch);
  Place corner = corner_of(p, launch);
  const int begin = (int)(segment * p->segments.terms);
  int terms = isobit_min((int)p->segments.terms, (int)problem->terms - begin);
  if (windowed) find_taps(&problem->window, taps, begin, 0);
  const Parked first = {corner, segment, 0};
  if (thread_index() == 0) *parked = first;
  synchronize();
  if (p->follows != 0) {
    uint32_t open = 0;
    EACH_OF(4, at) open |= wanted_outputs(p, launch, own_place(corner, at));
    if (open != 0) take_ticket(&parked->busy);
  }
  synchronize();
  if (p->follows != 0 && parked->busy < GROUP / 4) terms = 0;
  MAY_LEAVE_IF(terms == 0);
  let_next_kernel_start();

  Loader a = start_loader(&p->product, launch, false, corner, begin, terms);
  Loader b = start_loader(&p->product, launch, true, corner, begin, terms);
  const bool has_outputs = corner.row + warp_row() < panel->rows.count &&
                           corner.column + warp_column() < panel->columns.count;
  double totals[16];
  double sums[16];
  ISOBIT_UNROLLED for (int at = 0; at < 16; ++at) totals[at] = sums[at] = 0;
  Pack rows = load_even_quad(&problem->a, &a);
  Pack columns =
      windowed ? load_patch_quad(&problem->window, taps, &b, 0) : load_even_quad(&problem->b, &b);
  ISOBIT_ROLLED for (int next = STAGE_TERMS; next < terms + STAGE_TERMS; next += STAGE_TERMS) {
    LOCAL Stage* stage = &memory->stages[next / STAGE_TERMS & 1];
    store_quad(stage, &a, rows);
    store_quad(stage, &b, columns);
    rows = load_even_quad(&problem->a, &a);
    columns = windowed ? load_patch_quad(&problem->window, taps, &b, next)
                       : load_even_quad(&problem->b, &b);
    if (windowed && next % GROUP == GROUP / 2)
      find_taps(&problem->window, taps, begin, next + GROUP / 2);
    synchronize();
    if (has_outputs) add_stage(stage, sums);
    if (next % BLOCK_TERMS != 0 && next < terms) continue;
    ISOBIT_UNROLLED for (int at = 0; at < 16; ++at) {
      totals[at] += sums[at];
      sums[at] = 0;
    }
  }
  synchronize();
  corner = parked->corner;
  hand_in(&memory->measuring, a);
  hand_in(&memory->measuring, b);
  synchronize();
  if (thread_index() < 2 * TILE) {
    const isobit_line line =
        measured_line(&memory->measuring,
                      thread_index() < TILE ? thread_index() : slot_of_column(thread_index()));
    memory->measuring.lines[thread_index()] = line;
    if (p->follows == 0 && p->segments.count == 1) keep_measure(panel, launch, corner, line);
  }
  synchronize();
  if (terms > 0) finish_tile(p, launch, corner, parked->segment, memory->measuring.lines, totals);
}

KERNEL(matrix_tiles, TileParameters, 2) {
  GROUP_VARIABLE Memory memory;
  GROUP_VARIABLE Parked parked;
  const Launch launch = THE_LAUNCH;
  run_tile(THE_PARAMETERS, launch, false, &memory, (LOCAL Tap*)&memory, &parked);
}

KERNEL(window_tiles, TileParameters, 2) {
  GROUP_VARIABLE Memory memory;
  GROUP_VARIABLE Tap taps[TAPS];
  GROUP_VARIABLE Parked parked;
  const Launch launch = THE_LAUNCH;
  run_tile(THE_PARAMETERS, launch, true, &memory, taps, &parked);
}

#endif
