/* One pass of a Fourier transform: a group reads a tile of `a` into local memory, runs some stages
 * on it, and writes it out. The recipe's elementwise steps happen on the way in and out. `c` holds
 * the tables. */
#include "plugins/gpu/kernels/fourier_tile.h"

#define TILE FOURIER_TILE(GROUP)
/* The loads that a thread has in flight. */
#define BATCH (GROUP < 256 ? 1 : 4)

/* Where a tile's first element lies. */
typedef struct Corner {
  int64_t row;
  uint32_t index;
} Corner;

ISOBIT_INLINE int64_t row_offset(PARAMETER FourierSide* side, int64_t row) {
  return walk_offset(&side->line.rows, side->first_row + row);
}

ISOBIT_INLINE uint32_t index_of(PARAMETER FourierSide* side, Corner corner, Cell cell) {
  return corner.index + (uint32_t)cell.column * (uint32_t)side->column_step +
         (uint32_t)cell.element * (uint32_t)side->element_step;
}

ISOBIT_INLINE int64_t plain_offset(PARAMETER FourierSide* side, Cell cell) {
  return (int64_t)cell.column * (int)side->plain_pitch +
         (int64_t)cell.element * (int)side->element_step;
}

ISOBIT_INLINE bool is_plain(PARAMETER FourierSide* side, GLOBAL const uint8_t* start) {
  return side->plain_pitch != 0 && (size_t)start % sizeof(Complex) == 0;
}

ISOBIT_INLINE Complex read_line(PARAMETER FourierLine* line, GLOBAL const Real* row, int64_t at) {
  const bool mirrored = line->period != 0 && 2 * at > line->period;
  const int64_t index = mirrored ? line->period - at : at;
  Complex z = complex_of(0, 0);
  if (index < line->real_parts) z.x = row[index * line->step];
  if (index < line->imag_parts && (index != 0 || line->period == 0))
    z.y = row[index * line->step + line->to_imag];
  return mirrored ? conjugate(z) : z;
}

ISOBIT_INLINE void write_line(PARAMETER FourierLine* line, GLOBAL Real* row, int64_t at,
                              Complex z) {
  row[at * line->step] = z.x;
  if (at < line->imag_parts)
    row[at * line->step + line->to_imag] = at != 0 || line->period == 0 ? z.y : 0;
}

/* The two elements that element k of a fold is made from. After the transform they wrap around. */
ISOBIT_INLINE uint32_t fold_source(uint32_t k, uint32_t length, int64_t fold) {
  return fold == FOLD_AFTER && k == length ? 0 : k;
}

ISOBIT_INLINE Complex folded(PARAMETER FourierParameters* p, Tile tile, int64_t fold, uint32_t k,
                             Complex a, Complex image) {
  if (k == 0 || k == p->fold_length) {
    const Real other = fold == FOLD_AFTER ? a.y : image.x;
    const Complex ends = complex_of(sum_of(a.x, other), difference_of(a.x, other));
    return fold == FOLD_AFTER ? complex_of(k == 0 ? ends.x : ends.y, 0) : ends;
  }
  const Complex b = conjugate(image);
  const Complex z = plus(plus(a, b), times(minus(a, b), tile.tables[p->folds + k]));
  const Real half_of_one = real_of_bits(PART == ISOBIT_F64 ? 0x3FE0000000000000u : 0x3F000000u);
  return fold == FOLD_AFTER ? scaled(z, half_of_one) : z;
}

ISOBIT_INLINE Complex mapped(PARAMETER FourierSide* side, Tile tile, uint32_t index, Complex z) {
  z = swapped_if(side->swaps_first != 0, z);
  if (side->factors >= 0) z = times(z, tile.tables[side->factors + index]);
  return swapped_if(side->swaps_last != 0, z);
}

ISOBIT_INLINE void read_plain(PARAMETER FourierParameters* p, Tile tile, Corner corner,
                              GLOBAL const uint8_t* source, LOCAL Complex* to) {
  PARAMETER FourierSide* side = &p->source;
  GLOBAL const Complex* start =
      (GLOBAL const Complex*)source + row_offset(side, corner.row) / 2 + corner.index;
  const int items = (int)p->columns * (int)p->height;
  ISOBIT_ROLLED for (int first = thread_index(); first < items; first += BATCH * GROUP) {
    Complex values[BATCH];
    int places[BATCH];
    ISOBIT_UNROLLED for (int at = 0; at < BATCH; ++at) {
      const Cell cell = cell_of(first + at * GROUP, &side->inner, side->across != 0);
      const bool exists = first + at * GROUP < items && cell.column < tile.columns;
      places[at] = exists ? place_of(tile, cell.column, cell.element) : -1;
      values[at] = start[exists ? plain_offset(side, cell) : 0];
    }
    ISOBIT_UNROLLED for (int at = 0; at < BATCH; ++at) {
      if (places[at] >= 0) to[places[at]] = swapped_if(side->swaps_last != 0, values[at]);
    }
  }
}

ISOBIT_INLINE void read_any(PARAMETER FourierParameters* p, Tile tile, Corner corner,
                            GLOBAL const uint8_t* source, LOCAL Complex* to) {
  PARAMETER FourierSide* side = &p->source;
  const uint32_t length = (uint32_t)p->fold_length;
  const int items = (int)p->columns * (int)p->height;
  ISOBIT_ROLLED for (int item = thread_index(); item < items; item += GROUP) {
    const Cell cell = cell_of(item, &side->inner, side->across != 0);
    if (cell.column >= tile.columns) continue;
    const uint32_t k = index_of(side, corner, cell);
    Complex z = complex_of(0, 0);
    if (k < side->count) {
      GLOBAL const Real* row =
          (GLOBAL const Real*)source + row_offset(side, corner.row + p->whole * cell.column);
      z = read_line(&side->line, row, fold_source(k, length, side->fold));
      if (side->fold != FOLD_NONE) {
        const uint32_t image = fold_source(length - k, length, side->fold);
        z = folded(p, tile, side->fold, k, z, read_line(&side->line, row, image));
      }
      z = mapped(side, tile, k, z);
    }
    to[place_of(tile, cell.column, cell.element)] = z;
  }
}

ISOBIT_INLINE void write_plain(PARAMETER FourierParameters* p, Tile tile, Corner corner,
                               LOCAL const Complex* from, GLOBAL uint8_t* target) {
  PARAMETER FourierSide* side = &p->target;
  GLOBAL Complex* start = (GLOBAL Complex*)target + row_offset(side, corner.row) / 2 + corner.index;
  const int items = (int)p->columns * (int)p->height;
  ISOBIT_ROLLED for (int item = thread_index(); item < items; item += GROUP) {
    const Cell cell = cell_of(item, &side->inner, side->across != 0);
    if (cell.column >= tile.columns) continue;
    const Complex z = from[place_of(tile, cell.column, cell.element)];
    start[plain_offset(side, cell)] =
        canonical(scaled(swapped_if(side->swaps_last != 0, z), real_of_bits(p->scale)));
  }
}

/* Only a tile of whole rows can fold here, and its columns then grow by one element. */
ISOBIT_INLINE void write_any(PARAMETER FourierParameters* p, Tile tile, Corner corner,
                             LOCAL const Complex* from, GLOBAL uint8_t* target) {
  PARAMETER FourierSide* side = &p->target;
  const int items = (int)p->columns * (int)p->height;
  ISOBIT_ROLLED for (int item = thread_index(); item < items + tile.columns; item += GROUP) {
    Cell cell = {item - items, (int)p->height};
    if (item < items) cell = cell_of(item, &side->inner, side->across != 0);
    const uint32_t k = index_of(side, corner, cell);
    if (cell.column >= tile.columns || k >= side->count) continue;
    if (item >= items && side->fold == FOLD_NONE) continue;
    Complex z = from[place_of(tile, cell.column, item < items ? cell.element : 0)];
    if (side->fold != FOLD_NONE) {
      const int image = k == 0 ? 0 : (int)p->height - cell.element;
      z = folded(p, tile, FOLD_AFTER, k, z, from[place_of(tile, cell.column, image)]);
    }
    z = canonical(scaled(mapped(side, tile, k, z), real_of_bits(p->scale)));
    write_line(&side->line,
               (GLOBAL Real*)target + row_offset(side, corner.row + p->whole * cell.column), k, z);
  }
}

KERNEL(fourier, FourierParameters, 4) {
  GROUP_VARIABLE Complex copies[2 * TILE];
  PARAMETER FourierParameters* p = THE_PARAMETERS;
  const Launch launch = THE_LAUNCH;
  let_next_kernel_start();
  const bool whole = p->whole != 0;
  const int64_t run = whole ? 0 : quotient_of(launch.group, p->groups_per_run);
  const int64_t first = (launch.group - run * p->groups_per_run) * p->columns;
  const int64_t row = whole ? first : quotient_of(run, p->runs);
  const uint32_t start = whole ? 0 : (uint32_t)((run - row * p->runs) * p->width);
  const uint32_t column = whole ? 0 : (uint32_t)first;
  const Tile tile = {(int)(p->width - first < p->columns ? p->width - first : p->columns),
                     whole ? (int)p->height : 1, whole ? 1 : (int)p->columns, column,
                     (GLOBAL const Complex*)launch.c};
  const Corner source = {row, start + column};
  const Corner target = {row,
                         start * (uint32_t)p->height + column * (uint32_t)p->target.column_step};

  await_earlier_kernels();
  if (is_plain(&p->source, launch.a)) {
    read_plain(p, tile, source, launch.a, copies);
  } else {
    read_any(p, tile, source, launch.a, copies);
  }
  synchronize();
  const int rounds = (int)p->round_count;
  ISOBIT_ROLLED for (int at = 0; at < rounds; ++at) {
    run_round(p, &p->rounds[at], tile, copies + (at & 1) * TILE, copies + (~at & 1) * TILE);
    synchronize();
  }
  LOCAL const Complex* result = copies + (rounds & 1) * TILE;
  if (is_plain(&p->target, launch.output)) {
    write_plain(p, tile, target, result, launch.output);
  } else {
    write_any(p, tile, target, result, launch.output);
  }
}
