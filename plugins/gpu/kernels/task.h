/* The output and the segment of its terms that a team takes. PRODUCT says whether a term is an
 * element of a, or has one of b too. */
#ifndef ISOBIT_PLUGINS_GPU_TASK_H
#define ISOBIT_PLUGINS_GPU_TASK_H

#include "plugins/gpu/kernels/operands.h"
#include "plugins/gpu/kernels/team.h"

/* Loads that a thread keeps in flight. */
#define IN_FLIGHT 4

typedef struct Task {
  Team team;
  int64_t output;
  int64_t segment;
  bool is_real; /* The last group may have teams to spare. */
  Place place;
  Line a;
  Line b;
  int64_t begin; /* Of the segment's terms. */
  int64_t end;
} Task;

ISOBIT_INLINE Task task_of(PARAMETER Sums* sums, Launch launch, Team team, int64_t output,
                           int64_t segment, int64_t segment_terms) {
  Task task;
  task.team = team;
  task.output = output;
  task.segment = segment;
  task.is_real = task.output < sums->outputs;
  const Place row_alone = {0, task.output, 0};
  task.place = PRODUCT ? place_of(task.output, sums->rows, sums->columns) : row_alone;
  task.a = find_line(sums, &sums->a, launch.a, task.place.batch, task.place.row);
  task.b =
      PRODUCT ? find_line(sums, &sums->b, launch.b, task.place.batch, task.place.column) : task.a;
  task.begin = task.segment * segment_terms;
  task.end = task.begin + segment_terms < sums->terms ? task.begin + segment_terms : sums->terms;
  if (!task.is_real) task.end = task.begin;
  return task;
}

ISOBIT_INLINE Task find_task(PARAMETER ReduceParameters* p, Launch launch, int64_t segments,
                             int64_t segment_terms) {
  const int64_t block = quotient_of(launch.group, segments);
  const Team team = join_team(p->team.size, p->team.spacing);
  return task_of(&p->sums, launch, team, block * teams_per_group(team) + team.index,
                 launch.group - block * segments, segment_terms);
}

ISOBIT_INLINE bool adds_bias(PARAMETER Sums* sums, Task task) {
  return PRODUCT && has_bias(sums) && task.is_real && task.segment == 0 && task.team.lane == 0;
}

#endif
