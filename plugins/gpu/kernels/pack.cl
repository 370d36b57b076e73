/* The first step of a panel of matmul or conv2d: packs its rows and columns as f32, with each
 * line's terms side by side, and measures them for the error bound (docs/numerics.md). */
#include <isobit/arithmetic/fixed.h>

#include "plugins/gpu/kernels/panel.h"
#include "plugins/gpu/kernels/team.h"

#define IN_FLIGHT 8

typedef struct Packing {
  GLOBAL uint32_t* singles;
  GLOBAL isobit_wide* wide;
  bool keeps_wide;
  isobit_wide squares;
  int grain;
} Packing;

ISOBIT_INLINE void pack_term(Packing* packing, int64_t at, uint32_t bits) {
  const uint32_t single = isobit_single_bits(TYPE, bits);
  const isobit_wide value = isobit_widen(ISOBIT_F32, single);
  packing->singles[at] = single;
  if (packing->keeps_wide) packing->wide[at] = value;
  packing->squares = isobit_wide_add(packing->squares, isobit_wide_mul(value, value));
  packing->grain = isobit_min(packing->grain, isobit_grain(single));
}

ISOBIT_INLINE void pack_line(PARAMETER ProductParameters* p, PARAMETER Operand* operand, Line line,
                             Team team, Packing* packing) {
  const int64_t size = team.size;
  int64_t at = team.lane;
  ISOBIT_ROLLED for (; is_even(operand) && at + (IN_FLIGHT - 1) * size < p->sums.terms;
                     at += IN_FLIGHT * size) {
    uint32_t bits[IN_FLIGHT];
    ISOBIT_UNROLLED for (int step = 0; step < IN_FLIGHT; ++step) {
      bits[step] = load_even(operand, line, at + step * size);
    }
    ISOBIT_UNROLLED for (int step = 0; step < IN_FLIGHT; ++step) {
      pack_term(packing, at + step * size, bits[step]);
    }
  }
  ISOBIT_ROLLED for (; at < p->panel.padded_terms; at += size) {
    pack_term(packing, at, at < p->sums.terms ? load_term(&p->sums, operand, line, at) : 0);
  }
}

/* The first groups take the columns, which are usually strided and take longer. */
KERNEL(pack, ProductParameters, 4) {
  GROUP_VARIABLE Exchange exchange;
  PARAMETER ProductParameters* p = THE_PARAMETERS;
  PARAMETER Panel* panel = &p->panel;
  const Launch launch = THE_LAUNCH;
  const bool is_b = launch.group < panel->columns.groups;
  PARAMETER PackedLines* side = is_b ? &panel->columns : &panel->rows;
  PARAMETER Operand* operand = is_b ? &p->sums.b : &p->sums.a;
  const Team team = join_team(side->team.size, side->team.spacing);
  const int64_t index =
      (launch.group - (is_b ? 0 : panel->columns.groups)) * teams_per_group(team) + team.index;
  const int64_t batch = quotient_of(index, side->count);

  Packing packing = {
      packed_terms(panel, side, launch, index),
      (GLOBAL isobit_wide*)(launch.workspace + side->wide) + index * panel->padded_terms,
      panel->keeps_wide != 0, isobit_wide_zero(), ISOBIT_COARSEST_GRAIN};
  if (batch < side->batches) {
    const Line line =
        find_line(&p->sums, operand, is_b ? launch.b : launch.a, panel->first_batch + batch,
                  side->first + index - batch * side->count);
    pack_line(p, operand, line, team, &packing);
  }
  ISOBIT_ROLLED for (int reach = team.size / 2; reach > 0; reach /= 2) {
    uint64_t squares = isobit_bits_of_wide(packing.squares);
    uint64_t grain = (uint64_t)(int64_t)packing.grain;
    if (pass_down(&exchange, team, reach, &squares, &grain)) {
      packing.squares = isobit_wide_add(packing.squares, isobit_wide_of_bits(squares));
      packing.grain = isobit_min(packing.grain, (int)(int64_t)grain);
    }
  }
  if (team.lane == 0 && batch < side->batches) {
    const isobit_line line = isobit_line_of(packing.squares, packing.grain);
#ifdef ISOBIT_NO_F64
    packed_lines(side, launch)[index] = isobit_fixed_line(line);
#else
    packed_lines(side, launch)[index] = line;
#endif
  }
}
