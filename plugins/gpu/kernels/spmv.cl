/* spmv. The plan gathers rows of like length into each group's share, with a team to fit, and cuts
 * the longest rows into segments. The values are a, and x is b. */
#define BATCH 8
#include "plugins/gpu/kernels/sparse_sums.h"

ISOBIT_INLINE Tally merge_segments(GLOBAL const Tally* partials, Share share) {
  Tally tally = empty_tally();
  ISOBIT_ROLLED for (uint32_t at = thread_index(); at < share.count; at += GROUP) {
    tally = merge_tallies(FOLD_SUM, tally, partials[share.detail + at]);
  }
  return tally;
}

ISOBIT_INLINE void multiply_share(PARAMETER SparseProductParameters* p, Launch launch,
                                  isobit_dtype dtype, LOCAL Exchange* exchange) {
  const Share share = TABLE(Share, p->shares)[launch.group];
  GLOBAL Tally* const partials = (GLOBAL Tally*)launch.workspace;
  const bool has_rows = share.kind <= SHARE_LISTED;
  const Team team = join_team(has_rows ? share.detail : GROUP, 1);
  const uint32_t rows = has_rows ? share.count : 1;
  const Lead no_lead = {0, 0, false};
  ISOBIT_ROLLED for (uint32_t first = 0; first < rows; first += teams_per_group(team)) {
    const bool is_active = first + team.index < rows;
    uint32_t row = share.first + first + team.index;
    if (is_active && share.kind == SHARE_LISTED) row = TABLE(uint32_t, p->listed_rows)[row];
    Terms terms = {TABLE(uint32_t, p->columns), 0, launch.a, launch.b, 1, {0, 0}, {0, 0},
                   (uint32_t)team.size,         0, false};
    if (share.kind == SHARE_SEGMENT) {
      terms.walked.begin = share.first;
      terms.walked.end = share.first + share.count;
    } else if (is_active) {
      terms.walked.begin = TABLE(uint32_t, p->offsets)[row];
      terms.walked.end = TABLE(uint32_t, p->offsets)[row + 1];
    }
    terms.walked.begin += team.lane;

    Tally tally = empty_tally();
    if (share.kind == SHARE_LONG_ROW) {
      tally = merge_segments(partials, share);
    } else {
      Terms rest = terms;
      Batch batch;
      /* LLVM would merge a find before the loop with one in it. The loop then has two entries,
       * which crashes PoCL. */
      ISOBIT_ROLLED for (;;) {
        find_batch(&rest, &batch);
        if (!add_batch(dtype, &rest, &batch, &tally)) break;
      }
    }
    tally = merge_team_tallies(exchange, team, FOLD_SUM, tally);
    if (share.kind == SHARE_SEGMENT) {
      if (team.lane == 0) partials[share.detail] = tally;
      tally = empty_tally();
      terms.walked.end = 0;
    }
    const uint64_t bits = round_team_sum(dtype, exchange, team, tally, terms, no_lead);
    if (is_active && team.lane == 0 && share.kind != SHARE_SEGMENT) {
      store_element(value_bytes(dtype), launch.output, row, bits);
    }
  }
}

KERNEL(spmv, SparseProductParameters, 4) {
  PARAMETER SparseProductParameters* p = THE_PARAMETERS;
  const Launch launch = THE_LAUNCH;
  GROUP_VARIABLE Exchange exchange;
  WITH_DTYPE(p->dtype, multiply_share(p, launch, dtype, &exchange));
}
