/* The last step of a panel in exact mode: rounds the sums that their bound decides, and redoes the
 * others exactly (docs/sums.md). */
#include "plugins/gpu/kernels/panel.h"
#include "plugins/gpu/kernels/team.h"

/* Groups go down a stripe of columns, so that the lines that they redo stay in the cache. */
ISOBIT_INLINE Place corner_of_group(PARAMETER Panel* panel, int64_t group) {
  const int64_t height = GROUP * SETTLE_ROWS >> log2_of(panel->settle_width);
  const int64_t stripe_width = panel->settle_stripe * panel->settle_width;
  const Place in_stripe =
      place_of(group, pieces_of(panel->rows.count, height), panel->settle_stripe);
  const int64_t stripes = pieces_of(panel->columns.count, stripe_width);
  Place corner;
  corner.batch = quotient_of(in_stripe.batch, stripes);
  corner.row = in_stripe.row * height;
  corner.column = (in_stripe.batch - corner.batch * stripes) * stripe_width +
                  in_stripe.column * panel->settle_width;
  return corner;
}

/* A group's outputs are numbered row by row. */
ISOBIT_INLINE Place place_in_panel(PARAMETER Panel* panel, Place corner, int number) {
  corner.row += number >> log2_of(panel->settle_width);
  corner.column += number & (panel->settle_width - 1);
  return corner;
}

ISOBIT_INLINE void leave_open(int step, LOCAL uint16_t* open, LOCAL int* open_count) {
  open[take_ticket(open_count)] = (uint16_t)(step * GROUP + thread_index());
}

/* Settles this thread's outputs, and lists those that stay open. */
ISOBIT_INLINE void settle_column(PARAMETER ProductParameters* p, Launch launch, Place corner,
                                 LOCAL uint16_t* open, LOCAL int* open_count) {
  PARAMETER Panel* panel = &p->panel;
  PARAMETER Sums* sums = &p->sums;
  const Place top = place_in_panel(panel, corner, thread_index());
  if (top.column >= panel->columns.count) return;
  const int rows_apart = GROUP >> log2_of(panel->settle_width);
  GLOBAL const isobit_wide* first_sum =
      (GLOBAL const isobit_wide*)(launch.workspace + panel->sums) + sum_index(panel, top);
  GLOBAL const isobit_line* rows =
      packed_lines(&panel->rows, launch) + packed_index(&panel->rows, top.batch, top.row);
  const isobit_line column =
      packed_lines(&panel->columns, launch)[packed_index(&panel->columns, top.batch, top.column)];
  const isobit_wide weight = isobit_wide_of_count((uint64_t)panel->padded_terms / 2);
  const Place start = place_in_output(panel, top);
  const int64_t rows_left = panel->rows.count - top.row;
  const int64_t sums_apart = rows_apart * panel->columns.count;
  uint32_t bits = 0;

  /* The usual case has all its loads in flight at once, and calls nothing. */
  if (sums->folding.out_dtype == ISOBIT_F32 && !has_bias(sums) && sums->output.rows.rank == 1 &&
      (int64_t)(SETTLE_ROWS - 1) * rows_apart < rows_left) {
    GLOBAL uint32_t* output = (GLOBAL uint32_t*)launch.output + offset_in(&sums->output, start);
    isobit_wide values[SETTLE_ROWS];
    ISOBIT_UNROLLED for (int step = 0; step < SETTLE_ROWS; ++step) values[step] =
        first_sum[step * sums_apart];
    ISOBIT_UNROLLED for (int step = 0; step < SETTLE_ROWS; ++step) {
      const int down = step * rows_apart;
      const isobit_estimate estimate =
          isobit_estimate_dot(values[step], rows[down], column, weight);
      if (isobit_decide(ISOBIT_F32, estimate, 1, &bits)) {
        output[down * sums->output.rows.strides[0]] =
            sums->folding.relu != 0 ? (uint32_t)isobit_relu(ISOBIT_F32, bits) : bits;
      } else {
        leave_open(step, open, open_count);
      }
    }
    return;
  }
  ISOBIT_ROLLED for (int step = 0; step < SETTLE_ROWS && (int64_t)step * rows_apart < rows_left;
                     ++step) {
    const int down = step * rows_apart;
    const Place place = {start.batch, start.row + down, start.column};
    isobit_estimate estimate =
        isobit_estimate_dot(first_sum[step * sums_apart], rows[down], column, weight);
    if (has_bias(sums))
      estimate = isobit_estimate_add_tightly(estimate, load_bias(sums, launch, place));
    if (isobit_decide((isobit_dtype)sums->folding.out_dtype, estimate, 1, &bits)) {
      store_output(sums, launch, place, bits);
    } else {
      leave_open(step, open, open_count);
    }
  }
}

ISOBIT_INLINE void add_dot(PARAMETER Panel* panel, Launch launch, Place place, Team team,
                           isobit_exact_sum* sum, isobit_long_sum* overflow) {
  GLOBAL const uint8_t* row = (GLOBAL const uint8_t*)packed_terms(
      panel, &panel->rows, launch, packed_index(&panel->rows, place.batch, place.row));
  GLOBAL const uint8_t* column = (GLOBAL const uint8_t*)packed_terms(
      panel, &panel->columns, launch, packed_index(&panel->columns, place.batch, place.column));
  const int packs = (int)panel->padded_terms / PACK_TERMS;
  ISOBIT_ROLLED for (int at = team.lane; at < packs; at += team.size) {
    const Pack a = load_pack(16, row, at);
    const Pack b = load_pack(16, column, at);
    ISOBIT_UNROLLED for (int term = 0; term < PACK_TERMS; ++term) {
      isobit_exact_add(sum, overflow,
                       isobit_wide_mul(isobit_widen(ISOBIT_F32, a.words[term]),
                                       isobit_widen(ISOBIT_F32, b.words[term])));
    }
  }
}

/* As small as leaves no team without an output; but no smaller than reads memory well, unless the
 * lines are short. */
ISOBIT_INLINE int redo_team_size(int outputs_left, int64_t terms) {
  int size = isobit_max(GROUP >> log2_of(outputs_left), isobit_min(GROUP, 32));
  ISOBIT_ROLLED while (size > 1 && terms < (int64_t)4 * size) size /= 2;
  return size;
}

KERNEL(settle, ProductParameters, 4) {
  GROUP_VARIABLE Exchange exchange;
  GROUP_VARIABLE uint16_t open[GROUP * SETTLE_ROWS];
  GROUP_VARIABLE int open_count;
  PARAMETER ProductParameters* p = THE_PARAMETERS;
  PARAMETER Sums* sums = &p->sums;
  const Launch launch = THE_LAUNCH;
  const Place corner = corner_of_group(&p->panel, launch.group);
  if (thread_index() == 0) open_count = 0;
  synchronize();
  await_earlier_kernels();
  settle_column(p, launch, corner, open, &open_count);
  synchronize();

  const int count = open_count;
  ISOBIT_ROLLED for (int first = 0; first < count;) {
    const Team team = join_team(redo_team_size(count - first, sums->terms), 1);
    const bool is_real = first + team.index < count;
    const Place place = place_in_panel(&p->panel, corner, is_real ? open[first + team.index] : 0);
    first += teams_per_group(team);
    isobit_long_sum overflow;
    isobit_exact_sum sum = isobit_exact_zero();
    if (is_real) add_dot(&p->panel, launch, place, team, &sum, &overflow);
    merge_exact_sums(&exchange, team, &sum, &overflow);
    if (is_real && team.lane == 0) {
      const Place target = place_in_output(&p->panel, place);
      if (has_bias(sums)) isobit_exact_add(&sum, &overflow, load_bias(sums, launch, target));
      store_output(sums, launch, target,
                   isobit_exact_round((isobit_dtype)sums->folding.out_dtype, sum, &overflow, 1));
    }
  }
}
