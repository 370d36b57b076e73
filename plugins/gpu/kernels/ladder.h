/* A tile of a product's outputs, for the later steps of the ladder (docs/sums.md). TYPE is f64, or
 * f32 for all the short floats. A thread has four rows of four outputs, and a mark for each. */
#ifndef ISOBIT_PLUGINS_GPU_LADDER_H
#define ISOBIT_PLUGINS_GPU_LADDER_H

#define TERM_BYTES(sums) real_bytes((isobit_dtype)(sums)->folding.dtype)
#include "plugins/gpu/kernels/deciding.h"

#define TILE (4 * SIDE)

ISOBIT_INLINE Place corner_of(PARAMETER Panel* panel, int64_t group) {
  Place corner =
      place_of(group, pieces_of(panel->rows.count, TILE), pieces_of(panel->columns.count, TILE));
  corner.row *= TILE;
  corner.column *= TILE;
  return corner;
}

/* Within the tile. */
ISOBIT_INLINE int row_of(int thread, int mark) { return mark / 4 * SIDE + thread / SIDE; }
ISOBIT_INLINE int column_of(int thread, int mark) { return thread % SIDE * 4 + mark % 4; }

ISOBIT_INLINE Place marked_place(Place corner, int thread, int mark) {
  corner.row += row_of(thread, mark);
  corner.column += column_of(thread, mark);
  return corner;
}

ISOBIT_INLINE int highest_mark(uint32_t marks) { return 31 - isobit_leading_zeros32(marks); }

#define EACH_MARK(marks, mark)                                             \
  ISOBIT_ROLLED for (int mark = 16; ((marks) & ((1u << mark) - 1)) != 0 && \
                                    (mark = highest_mark((marks) & ((1u << mark) - 1))) >= 0;)

/* A row of a, or a column of b, wherever its terms are best read. */
ISOBIT_INLINE Line line_of_panel(PARAMETER ProductParameters* p, Launch launch, bool is_column,
                                 int64_t batch, int64_t index) {
  PARAMETER PackedLines* side = is_column ? &p->panel.columns : &p->panel.rows;
  if (TYPE == ISOBIT_F64 || p->panel.is_packed != 0) {
    const Line line = {
        base_of(side, launch) + side->terms +
            packed_index(side, batch, index) * p->panel.padded_terms * bytes_of(TYPE),
        0, 0};
    return line;
  }
  return find_line(&p->sums, is_column ? &p->sums.b : &p->sums.a, base_of(side, launch), batch,
                   index);
}

#if TYPE == ISOBIT_F64
typedef uint64_t Stored;
#else
typedef uint32_t Stored;
#endif

ISOBIT_RARE int64_t scattered_offset(PARAMETER Sums* sums, bool is_column, Line line,
                                     int64_t term) {
  PARAMETER Operand* operand = is_column ? &sums->b : &sums->a;
  if (term >= sums->terms) return NO_OFFSET;
  return operand->windowed != 0 ? patch_offset(&sums->window, line, term)
                                : walk_offset(&operand->terms, term);
}

/* Loads `count` terms, a constant, as runs of four that lie `spacing` apart. They are left as they
 * are stored, so that nothing waits for them yet. Past the end they are zero. */
ISOBIT_INLINE void fetch(PARAMETER ProductParameters* p, bool is_column, Line line, int first,
                         int spacing, int count, Stored* terms) {
  PARAMETER Operand* operand = is_column ? &p->sums.b : &p->sums.a;
  const bool is_packed = TYPE == ISOBIT_F64 || p->panel.is_packed != 0;
  const int end = (int)p->sums.terms;
  const int per_pack = 16 / (int)sizeof(Stored);
  if (is_packed ||
      (p->sums.folding.dtype == ISOBIT_F32 && is_even(operand) && operand->terms.strides[0] == 1 &&
       bytes_to_alignment(line.start) == 0 && end % 4 == 0)) {
    ISOBIT_UNROLLED for (int at = 0; at < count; at += per_pack) {
      const int term = first + at / 4 * spacing + at % 4;
      const Pack pack = term < end ? load_pack(16, line.start, term / per_pack) : empty_pack();
      ISOBIT_UNROLLED for (int part = 0; part < per_pack; ++part) terms[at + part] =
          (Stored)element_of(sizeof(Stored), &pack, part);
    }
  } else if (is_even(operand)) {
    const int bytes = p->sums.folding.dtype == ISOBIT_F32 ? 4 : 2;
    const int stride = (int)operand->terms.strides[0];
    EACH_OF(count, at) {
      const int term = first + at / 4 * spacing + at % 4;
      terms[at] = 0;
      if (term < end && bytes == 4) terms[at] = (Stored)load_element(4, line.start, term * stride);
      if (term < end && bytes == 2) terms[at] = (Stored)load_element(2, line.start, term * stride);
    }
  } else {
    /* A call would wait for the loads before it. The plan keeps offsets under 2^30. */
    EACH_OF(count, at) {
      const int64_t offset =
          scattered_offset(&p->sums, is_column, line, first + at / 4 * spacing + at % 4);
      terms[at] = offset == NO_OFFSET ? 1u << 31 : (uint32_t)offset;
    }
    EACH_OF(count, at) {
      const int32_t offset = (int32_t)terms[at];
      const bool is_single = p->sums.folding.dtype == ISOBIT_F32;
      const bool is_stored = terms[at] != 1u << 31;
      terms[at] = 0;
      if (is_stored && is_single) terms[at] = (Stored)load_element(4, line.start, offset);
      if (is_stored && !is_single) terms[at] = (Stored)load_element(2, line.start, offset);
    }
  }
}

ISOBIT_INLINE uint32_t single_of_term(PARAMETER ProductParameters* p, uint64_t stored) {
  const int64_t dtype = p->panel.is_packed != 0 ? ISOBIT_F32 : p->sums.folding.dtype;
  const uint32_t of_half = isobit_single_bits(ISOBIT_F16, (uint32_t)stored & 0xFFFF);
  return dtype == ISOBIT_F16 ? of_half : (uint32_t)stored << (dtype == ISOBIT_BF16 ? 16 : 0);
}

ISOBIT_INLINE isobit_wide value_of_term(PARAMETER ProductParameters* p, uint64_t stored) {
  return TYPE == ISOBIT_F64 ? isobit_wide_of_bits(stored)
                            : isobit_widen(ISOBIT_F32, single_of_term(p, stored));
}

/* The two lines of one output. */
typedef struct Dot {
  Place place;
  Line row;
  Line column;
} Dot;

ISOBIT_INLINE Dot find_dot(PARAMETER ProductParameters* p, Launch launch, Place place) {
  const Dot dot = {place, line_of_panel(p, launch, false, place.batch, place.row),
                   line_of_panel(p, launch, true, place.batch, place.column)};
  return dot;
}

/* Terms whose loads are in flight together. */
#define FETCHED 8

typedef struct Fetched {
  Stored a[FETCHED];
  Stored b[FETCHED];
} Fetched;

/* For one of `lanes` threads that take the terms from `start` on. */
ISOBIT_INLINE Fetched fetch_terms(PARAMETER ProductParameters* p, Dot dot, int start, int lane,
                                  int lanes) {
  Fetched terms;
  fetch(p, true, dot.column, start + 4 * lane, 4 * lanes, FETCHED, terms.b);
  fetch(p, false, dot.row, start + 4 * lane, 4 * lanes, FETCHED, terms.a);
  return terms;
}

#ifndef ISOBIT_NO_F64
ISOBIT_INLINE isobit_pair_sum pair_of_terms(PARAMETER ProductParameters* p, Dot dot, int lane,
                                            int lanes) {
  isobit_pair_sum sum = isobit_pair_zero();
  ISOBIT_ROLLED for (int start = 0; start < (int)p->sums.terms; start += FETCHED * lanes) {
    const Fetched terms = fetch_terms(p, dot, start, lane, lanes);
    EACH_OF(FETCHED, at) {
      const double a = value_of_term(p, terms.a[at]);
      const double b = value_of_term(p, terms.b[at]);
      sum = TYPE == ISOBIT_F64 ? isobit_pair_add_product(sum, a, b) : isobit_pair_add(sum, a * b);
    }
  }
  return sum;
}
#endif

#endif
