/* The last kernel of an exact product, for the outputs that are marked as open. A group takes a
 * tile, and climbs the ladder of docs/sums.md: where many are open, the whole tile in offset sums;
 * where few are, a team for each, in a pair sum; and a thread for each of the rest. */
#include "plugins/gpu/kernels/ladder.h"
#include "plugins/gpu/kernels/tallies.h"

#if TYPE == ISOBIT_F64 && defined(ISOBIT_NO_F64)
NO_KERNELS
#else

#if TYPE == ISOBIT_F64
#include "plugins/gpu/kernels/redo_double.h"
#else
#include "plugins/gpu/kernels/redo_single.h"
#endif
#ifndef ISOBIT_NO_F64
#include "plugins/gpu/kernels/offset_sums.h"
#endif

#define SETTLED 0xFFFF

/* One step at a time uses it. */
typedef union Memory {
  Exchange exchange;
  OwnMemory own;
#ifndef ISOBIT_NO_F64
  OffsetStage stage;
#endif
} Memory;

ISOBIT_INLINE uint32_t read_marks(PARAMETER Panel* panel, Launch launch, Place corner) {
  uint32_t open = 0;
  ISOBIT_UNROLLED for (int mark = 0; mark < 16; mark += 4) {
    const Place place = marked_place(corner, thread_index(), mark);
    const uint32_t present = outputs_at(panel, place);
    open |= (present != 0 && panel->is_all_open == 0 ? *marks_at(panel, launch, place) : present)
            << mark;
  }
  return open;
}

/* Nothing but redo_special takes a line or a bias that is not finite. */
ISOBIT_INLINE void redo_last(PARAMETER ProductParameters* p, Launch launch, Place place,
                             LOCAL OwnMemory* own) {
  PARAMETER Panel* panel = &p->panel;
  const isobit_wide norms = isobit_wide_add(
      measure_of(panel, &panel->rows, launch, place.batch, place.row)->line.norm,
      measure_of(panel, &panel->columns, launch, place.batch, place.column)->line.norm);
  const Dot dot = find_dot(p, launch, place);
  if (isobit_is_nan(ISOBIT_F64, isobit_bits_of_wide(norms))) {
    store_result(p, launch, place, isobit_nan((isobit_dtype)p->sums.folding.out_dtype));
  } else if (isobit_wide_is_finite(norms) && isobit_wide_is_finite(bias_at(p, launch, place))) {
    redo_alone(p, launch, dot, own);
  } else {
    redo_special(p, launch, dot);
  }
}

#ifndef ISOBIT_NO_F64
/* A team takes the output, unless it is one to spare. Lane 0 returns whether that settled it. */
ISOBIT_INLINE bool redo_in_team(PARAMETER ProductParameters* p, Launch launch, Dot dot,
                                LOCAL Exchange* exchange, Team team, bool is_real) {
  const Tally own = is_real ? tally_of(pair_of_terms(p, dot, team.lane, team.size)) : empty_tally();
  const Tally tally = merge_team_tallies(exchange, team, FOLD_SUM, own);
  return is_real && team.lane == 0 && decide_scaled(p, launch, dot.place, pair_of(tally), 0);
}
#endif

/* Returns the number of the group's marks, and lists the first GROUP. `count` starts at 0. */
ISOBIT_INLINE int list_marks(uint32_t open, LOCAL uint16_t* list, LOCAL int* count) {
  EACH_MARK(open, mark) {
    const int at = take_ticket(count);
    if (at >= GROUP) break;
    list[at] = (uint16_t)(thread_index() * 16 + mark);
  }
  synchronize();
  return *count;
}

/* As small as leaves no team without an output; but no smaller than reads memory well, unless the
 * lines are short. */
ISOBIT_INLINE int redo_team_size(int outputs_left, int64_t terms) {
  int size = isobit_max(GROUP >> log2_of(2 * outputs_left - 1), isobit_min(GROUP, 32));
  ISOBIT_ROLLED while (size > 1 && terms < (int64_t)FETCHED * size) size /= 2;
  return size;
}

ISOBIT_INLINE void redo_tile(PARAMETER ProductParameters* p, Launch launch, LOCAL Memory* memory,
                             LOCAL uint16_t* list, LOCAL int* counts) {
  const Place corner = corner_of(&p->panel, launch.group);
  if (thread_index() == 0) counts[0] = counts[1] = 0;
  synchronize();
  uint32_t open = read_marks(&p->panel, launch, corner);
  int count = list_marks(open, list, &counts[0]);
  MAY_LEAVE_IF(count == 0);
#ifndef ISOBIT_NO_F64
  const bool has_many = count > GROUP;
  open = sum_with_offsets(p, launch, corner, &memory->stage, has_many, open);
  const int left = list_marks(has_many ? open : 0, list, &counts[1]);
  if (has_many) count = left;
#endif
  const int listed = count > GROUP ? 0 : count;
  ISOBIT_ROLLED for (int first = 0; first < listed;) {
    const Team team = join_team(redo_team_size(listed - first, p->sums.terms), 1);
    const int at = first + team.index;
    const int entry = at < listed ? list[at] : 0;
    first += teams_per_group(team);
    const Dot dot = find_dot(p, launch, marked_place(corner, entry / 16, entry % 16));
    if (redo_in_team(p, launch, dot, &memory->exchange, team, at < listed) && at < listed &&
        team.lane == 0)
      list[at] = SETTLED;
  }
  synchronize();
  /* From here on, a thread has its own marks, or else those of an entry in the list. */
  int owner = thread_index();
  if (count <= GROUP) {
    const int entry = owner < listed ? list[owner] : SETTLED;
    open = entry == SETTLED ? 0 : 1u << entry % 16;
    owner = entry / 16;
  }
  EACH_MARK(open, mark) redo_last(p, launch, marked_place(corner, owner, mark), &memory->own);
}

KERNEL(redo, ProductParameters, 2) {
  GROUP_VARIABLE Memory memory;
  GROUP_VARIABLE uint16_t list[GROUP];
  GROUP_VARIABLE int counts[2];
  PARAMETER ProductParameters* p = THE_PARAMETERS;
  Launch launch = THE_LAUNCH;
#ifdef __CUDACC__
  /* Starting a group for each tile takes longer than finding that they have nothing to do. */
  __shared__ bool are_busy[GROUP];
  PARAMETER Panel* panel = &p->panel;
  const int64_t tiles =
      panel->batches * pieces_of(panel->rows.count, TILE) * pieces_of(panel->columns.count, TILE);
  const int64_t own = launch.group + thread_index() * panel->redo_groups;
  await_earlier_kernels();
  const bool is_busy =
      own < tiles &&
      (panel->calm_words == 0 || calm_of(panel, launch)[panel->calm_words == 1 ? 0 : own] == 0);
  are_busy[thread_index()] = is_busy;
  if (__syncthreads_or(is_busy) == 0) return;
  ISOBIT_ROLLED for (int turn = 0; launch.group < tiles;
                     ++turn, launch.group += panel->redo_groups) {
    if (!are_busy[turn]) continue;
    redo_tile(p, launch, &memory, list, counts);
    synchronize();
  }
#else
  redo_tile(p, launch, &memory, list, counts);
#endif
}

#endif
