/* Copying some of a matrix's entries into another: count what each row keeps, scan the counts, and
 * scatter the entries. A row past the last keeps nothing, so that its start is the total. */
#include "plugins/gpu/kernels/device.h"
#include "plugins/gpu/kernels/sparse_parameters.h"

#define THREAD_ROWS (SPARSE_TILE / GROUP)
#define IN_WORKSPACE(type, offset) ((GLOBAL type*)(launch.workspace + (offset)))

ISOBIT_INLINE int64_t index_at(int64_t bytes, GLOBAL const uint8_t* indices, int64_t at) {
  return (int64_t)load_element(bytes == 8 ? 8 : 4, indices, at);
}

/* The first place in [begin, end) whose index is above `limit`, or the end. */
ISOBIT_INLINE int64_t first_above(int64_t bytes, GLOBAL const uint8_t* indices, int64_t begin,
                                  int64_t end, int64_t limit) {
  ISOBIT_ROLLED while (begin < end) {
    const int64_t middle = begin + (end - begin) / 2;
    const bool is_above = index_at(bytes, indices, middle) > limit;
    begin = is_above ? begin : middle + 1;
    end = is_above ? middle : end;
  }
  return begin;
}

/* The sum of the counts of the threads before this one. */
ISOBIT_INLINE int64_t scan_group(LOCAL int64_t* sums, int64_t count) {
  int64_t sum = count;
  ISOBIT_ROLLED for (int reach = 1; reach < GROUP; reach *= 2) {
    sums[thread_index()] = sum;
    synchronize();
    if (thread_index() >= reach) sum += sums[thread_index() - reach];
    synchronize();
  }
  return sum - count;
}

/* From the offsets a and the columns b: each row's run, and its start within its tile. */
KERNEL(count_kept, ExtractParameters, 4) {
  PARAMETER ExtractParameters* p = THE_PARAMETERS;
  const Launch launch = THE_LAUNCH;
  GROUP_VARIABLE int64_t sums[GROUP];
  GLOBAL int64_t* const starts = IN_WORKSPACE(int64_t, p->starts);
  const int64_t first = (launch.group * GROUP + thread_index()) * THREAD_ROWS;
  int64_t count = 0;
  ISOBIT_ROLLED for (int64_t row = first; row < first + THREAD_ROWS && row <= p->rows; ++row) {
    starts[row] = count;
    if (row == p->rows) break;
    const int64_t begin = index_at(p->index_bytes, launch.a, row);
    const int64_t end = index_at(p->index_bytes, launch.a, row + 1);
    const int64_t middle = first_above(p->index_bytes, launch.b, begin, end, row - 1);
    const bool has_diagonal = middle < end && index_at(p->index_bytes, launch.b, middle) == row;
    const KeptRun run = kept_run(p->portion, begin, middle, has_diagonal, end);
    IN_WORKSPACE(KeptRun, p->runs)[row] = run;
    count += kept_count(run);
  }
  const int64_t before = scan_group(sums, count);
  ISOBIT_ROLLED for (int64_t row = first; row < first + THREAD_ROWS && row <= p->rows; ++row) {
    starts[row] += before;
  }
  if (thread_index() == GROUP - 1)
    IN_WORKSPACE(int64_t, p->tile_starts)[launch.group] = before + count;
}

/* One group turns the tiles' counts into their starts. */
KERNEL(scan_tiles, ExtractParameters, 1) {
  PARAMETER ExtractParameters* p = THE_PARAMETERS;
  const Launch launch = THE_LAUNCH;
  GROUP_VARIABLE int64_t sums[GROUP];
  GLOBAL int64_t* const starts = IN_WORKSPACE(int64_t, p->tile_starts);
  const int64_t tiles = p->rows / SPARSE_TILE + 1;
  const int64_t each = (tiles + GROUP - 1) / GROUP;
  const int64_t first = thread_index() * each;
  const int64_t end = first + each < tiles ? first + each : tiles;
  int64_t count = 0;
  ISOBIT_ROLLED for (int64_t tile = first; tile < end; ++tile) count += starts[tile];
  int64_t start = scan_group(sums, count);
  ISOBIT_ROLLED for (int64_t tile = first; tile < end; ++tile) {
    const int64_t own = starts[tile];
    starts[tile] = start;
    start += own;
  }
}

/* The new offsets, in the workspace and the output. A whole pattern has them in a. */
KERNEL(place_rows, ExtractParameters, 4) {
  PARAMETER ExtractParameters* p = THE_PARAMETERS;
  const Launch launch = THE_LAUNCH;
  const int64_t first = launch.group * SPARSE_TILE;
  ISOBIT_ROLLED for (int64_t row = first + thread_index();
                     row < first + SPARSE_TILE && row <= p->rows; row += GROUP) {
    const int64_t start = p->is_whole != 0 ? index_at(p->index_bytes, launch.a, row)
                                           : (IN_WORKSPACE(int64_t, p->starts)[row] +=
                                              IN_WORKSPACE(int64_t, p->tile_starts)[launch.group]);
    store_element(p->index_bytes == 8 ? 8 : 4, launch.output, row, (uint64_t)start);
  }
}

/* From the columns a and the values b, to the columns c and the output's values. Each thread takes
 * its entries' places, so a long row is shared like any others. */
KERNEL(scatter_kept, ExtractParameters, 4) {
  PARAMETER ExtractParameters* p = THE_PARAMETERS;
  const Launch launch = THE_LAUNCH;
  const isobit_dtype dtype = p->dtype == ISOBIT_F64 ? ISOBIT_F64 : ISOBIT_F32;
  GLOBAL const uint8_t* const starts = launch.workspace + p->starts;
  const int64_t first = launch.group * SCATTER_TILE;
  const int64_t end = first + SCATTER_TILE < p->entries ? first + SCATTER_TILE : p->entries;
  const int64_t rows = p->is_whole != 0 ? 0 : p->rows;
  const int64_t first_row = first_above(8, starts, 0, rows, first);
  const int64_t end_row = first_above(8, starts, first_row, rows, end - 1);
  ISOBIT_ROLLED for (int64_t at = first + thread_index(); at < end; at += GROUP) {
    int64_t source = at;
    int64_t column = -1;
    if (p->is_whole == 0) {
      const int64_t row = first_above(8, starts, first_row, end_row, at) - 1;
      const KeptRun run = IN_WORKSPACE(KeptRun, p->runs)[row];
      source = run.begin + at - index_at(8, starts, row);
      if (source == run.gap) column = row;
      if (run.gap >= 0 && source > run.gap) --source;
    }
    uint64_t bits = 0;
    if (column < 0) {
      column = index_at(p->index_bytes, launch.a, source);
      bits = load_element(dtype == ISOBIT_F64 ? 8 : 4, launch.b, source);
    }
    store_element(p->index_bytes == 8 ? 8 : 4, c + c_offset, at, (uint64_t)column);
    store_element(dtype == ISOBIT_F64 ? 8 : 4, launch.output, at,
                  p->portion.starts_factor != 0 ? sum_of_one(dtype, bits) : bits);
  }
}
