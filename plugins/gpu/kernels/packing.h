/* The line that a team packs. The rows go to the slot c, and the columns to the output's. */
#ifndef ISOBIT_PLUGINS_GPU_PACKING_H
#define ISOBIT_PLUGINS_GPU_PACKING_H

#include "plugins/gpu/kernels/panel.h"
#include "plugins/gpu/kernels/team.h"

typedef struct Packer {
  Team team;
  bool is_column;
  bool is_real; /* The last group of each side may have teams to spare. */
  int64_t index;
  Line line;
  GLOBAL uint8_t* base;
} Packer;

/* The first groups take the columns, which are usually strided and take longer. */
ISOBIT_INLINE Packer find_packer(PARAMETER ProductParameters* p, Launch launch) {
  PARAMETER Panel* panel = &p->panel;
  Packer packer;
  packer.is_column = launch.group < panel->columns.groups;
  PARAMETER PackedLines* side = packer.is_column ? &panel->columns : &panel->rows;
  packer.team = join_team(side->team.size, side->team.spacing);
  packer.index = (launch.group - (packer.is_column ? 0 : panel->columns.groups)) *
                     teams_per_group(packer.team) +
                 packer.team.index;
  const int64_t batch = quotient_of(packer.index, side->count);
  packer.is_real = batch < side->batches;
  packer.line = find_line(&p->sums, packer.is_column ? &p->sums.b : &p->sums.a,
                          base_of(side, launch), panel->first_batch + (packer.is_real ? batch : 0),
                          side->first + packer.index - batch * side->count);
  packer.base = packer.is_column ? launch.output : (GLOBAL uint8_t*)launch.c;
  return packer;
}

#endif
