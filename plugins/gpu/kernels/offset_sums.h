/* A tile's sums in about 96 bits, at four operations a term (docs/sums.md). Lines are scaled to a
 * norm in [1, 2), and the high part of each sum starts at an offset that fixes its last place. */
#ifndef ISOBIT_PLUGINS_GPU_OFFSET_SUMS_H
#define ISOBIT_PLUGINS_GPU_OFFSET_SUMS_H

#include "plugins/gpu/kernels/ladder.h"

#define OFFSET 24.0
#define STAGE_TERMS 16
/* The runs of four terms that a thread brings to a stage. */
#define QUADS (2 * TILE * STAGE_TERMS / 4 / GROUP)

/* Hopper's `ring_tiles` may leave the grain out of a measure, so it is found again here. */
#if defined(__CUDACC__) && TYPE != ISOBIT_F64
#define FINDS_GRAINS
#endif

/* The tile's rows, and then its columns. */
typedef struct __attribute__((aligned(16))) OffsetStage {
  Line lines[2 * TILE];
  double units[2 * TILE]; /* A term is multiplied by both of these. */
  double scales[2 * TILE];
  double terms[STAGE_TERMS][2 * TILE + 2];
#ifdef FINDS_GRAINS
  int grains[2 * TILE];
#endif
} OffsetStage;

/* Of the norm, in the measure's own unit. */
ISOBIT_INLINE int binade_of_norm(Measure measure) {
  const bool is_plain = measure.line.norm > 0 && isobit_wide_is_finite(measure.line.norm);
  return is_plain ? (int)(isobit_bits_of_wide(measure.line.norm) >> 52) - 1023 : 0;
}

/* Beyond the panel's edge, the last line is repeated. */
ISOBIT_INLINE void find_lines(PARAMETER ProductParameters* p, Launch launch, Place corner,
                              LOCAL OffsetStage* stage) {
  ISOBIT_ROLLED for (int at = thread_index(); at < 2 * TILE; at += GROUP) {
    PARAMETER PackedLines* side = at < TILE ? &p->panel.rows : &p->panel.columns;
    const int64_t wanted = (at < TILE ? corner.row : corner.column) + at % TILE;
    const int64_t index = wanted < side->count ? wanted : side->count - 1;
    const Measure measure = *measure_of(&p->panel, side, launch, corner.batch, index);
    stage->lines[at] = line_of_panel(p, launch, at >= TILE, corner.batch, index);
    stage->units[at] = isobit_wide_power(-(int)measure.exponent);
    stage->scales[at] = isobit_wide_power(-binade_of_norm(measure));
#ifdef FINDS_GRAINS
    stage->grains[at] = ISOBIT_COARSEST_GRAIN;
#endif
  }
}

typedef struct Quad {
  bool is_column;
  int line;
  int term;
} Quad;

ISOBIT_INLINE Quad find_quad(PARAMETER Panel* panel, int number) {
  const int slot = number * GROUP + thread_index();
  Quad quad;
  quad.is_column = 2 * number >= QUADS;
  const bool by_line = (quad.is_column ? panel->columns.are_closer : panel->rows.are_closer) != 0;
  quad.line = by_line ? (quad.is_column ? TILE : 0) + slot % TILE : slot / 4;
  quad.term = (by_line ? slot / TILE : slot) % 4 * 4;
  return quad;
}

ISOBIT_INLINE void fetch_stage(PARAMETER ProductParameters* p, LOCAL const OffsetStage* stage,
                               int first, Stored* stored) {
  EACH_OF(QUADS, number) {
    const Quad quad = find_quad(&p->panel, number);
    fetch(p, quad.is_column, stage->lines[quad.line], first + quad.term, 0, 4, stored + 4 * number);
  }
}

ISOBIT_INLINE void fill_stage(PARAMETER ProductParameters* p, LOCAL OffsetStage* stage,
                              const Stored* stored) {
  EACH_OF(QUADS, number) {
    const Quad quad = find_quad(&p->panel, number);
    const double unit = stage->units[quad.line];
    const double scale = stage->scales[quad.line];
    EACH_OF(4, at) {
      const double value = value_of_term(p, stored[4 * number + at]);
      stage->terms[quad.term + at][quad.line] = (TYPE == ISOBIT_F64 ? value * unit : value) * scale;
    }
#ifdef FINDS_GRAINS
    int grain = ISOBIT_COARSEST_GRAIN;
    EACH_OF(4, at) grain = min(grain, isobit_grain(single_of_term(p, stored[4 * number + at])));
    if (grain < stage->grains[quad.line]) atomicMin(&stage->grains[quad.line], grain);
#endif
  }
}

ISOBIT_INLINE void add_stage(LOCAL const OffsetStage* stage, double* high, double* low) {
  ISOBIT_ROLLED for (int term = 0; term < STAGE_TERMS; ++term) {
    LOCAL const double* rows = stage->terms[term] + row_of(thread_index(), 0);
    LOCAL const double* columns = stage->terms[term] + TILE + column_of(thread_index(), 0);
    ISOBIT_UNROLLED for (int mark = 0; mark < 16; ++mark) {
      const double a = rows[mark / 4 * SIDE];
      const double b = columns[mark % 4];
      const double before = high[mark];
      high[mark] = fma(a, b, before);
      low[mark] += fma(a, b, before - high[mark]);
    }
  }
  ISOBIT_UNROLLED for (int mark = 0; mark < 16; ++mark) {
    const double before = high[mark];
    high[mark] += low[mark];
    low[mark] += before - high[mark];
  }
}

/* Does nothing unless `needed`, which is the same in the whole group. Returns the marks that stay.
 */
ISOBIT_INLINE uint32_t sum_with_offsets(PARAMETER ProductParameters* p, Launch launch, Place corner,
                                        LOCAL OffsetStage* stage, bool needed, uint32_t open) {
  PARAMETER Panel* panel = &p->panel;
  double high[16];
  double low[16];
  ISOBIT_UNROLLED for (int mark = 0; mark < 16; ++mark) {
    high[mark] = OFFSET;
    low[mark] = 0;
  }
  if (needed) find_lines(p, launch, corner, stage);
  /* The first round only fetches. */
  Stored stored[4 * QUADS] = {0};
  ISOBIT_ROLLED for (int next = 0; needed && next < (int)p->sums.terms + STAGE_TERMS;
                     next += STAGE_TERMS) {
    synchronize();
    fill_stage(p, stage, stored);
    fetch_stage(p, stage, next, stored);
    synchronize();
    if (next > 0) add_stage(stage, high, low);
  }
  const uint32_t tried = needed ? open : 0;
  EACH_MARK(tried, mark) {
    isobit_pair_sum sum = isobit_pair_zero();
    /* Indexing by `mark` would move the sums out of the registers. */
    ISOBIT_UNROLLED for (int at = 0; at < 16; ++at) {
      sum.high = at == mark ? high[at] : sum.high;
      sum.low = at == mark ? low[at] : sum.low;
    }
    sum.high -= OFFSET;
    sum.low = isobit_two_sum(&sum.high, sum.low);
    const Place place = marked_place(corner, thread_index(), mark);
    const Measure row = *measure_of(panel, &panel->rows, launch, place.batch, place.row);
    const Measure column = *measure_of(panel, &panel->columns, launch, place.batch, place.column);
#ifdef FINDS_GRAINS
    const double spans = row.line.norm * column.line.norm *
                         isobit_wide_power(-stage->grains[row_of(thread_index(), mark)] -
                                           stage->grains[TILE + column_of(thread_index(), mark)]);
#else
    const double spans = row.line.span * column.line.span;
#endif
    /* The clamp in kernels/pack_doubles.cl needs this bound to be under 2^100. */
    const bool is_exact = spans < isobit_wide_power(96);
    sum.lost =
        is_exact ? 0 : isobit_wide_of_count((uint64_t)p->sums.terms) * isobit_wide_power(-96);
    const int exponent =
        binade_of_norm(row) + binade_of_norm(column) + (int)(row.exponent + column.exponent);
    if (decide_scaled(p, launch, place, sum, exponent)) open ^= 1u << mark;
  }
  return open;
}

#endif
