/* trsv, ilu0 and ic0, level by level. For trsv the values are a, and b is b; a factor is the
 * output.
 *
 * Each stage is a launch, unless groups meet. Then one launch has many stages: groups take their
 * turns in the order in which they start, so that none waits for one that has not, and each finds
 * its terms while the stage before is still at work. */
#define BATCH 4
#include <isobit/arithmetic/steps.h>

#include "plugins/gpu/kernels/sparse_sums.h"

/* OpenCL need not round f32's division or root correctly, and a device may flush. */
#if defined(__OPENCL_C_VERSION__) || defined(ISOBIT_NO_F64)
#define IS_NATIVE(dtype) (HAS_F64 && (dtype) == ISOBIT_F64)
#else
#define IS_NATIVE(dtype) true
#endif
#ifdef ISOBIT_NO_F64
#define HAS_F64 false
#else
#define HAS_F64 true
#endif

ISOBIT_RARE uint64_t divide_in_integers(isobit_dtype dtype, uint64_t a, uint64_t b) {
  return isobit_soft_div(dtype, a, b);
}

ISOBIT_RARE uint64_t root_in_integers(isobit_dtype dtype, uint64_t x) {
  return isobit_soft_sqrt(dtype, x);
}

ISOBIT_RARE uint64_t add_in_integers(isobit_dtype dtype, uint64_t a, uint64_t b) {
  return isobit_soft_add(dtype, a, b);
}

ISOBIT_INLINE uint64_t divide(isobit_dtype dtype, uint64_t a, uint64_t b) {
  if (!IS_NATIVE(dtype)) return divide_in_integers(dtype, a, b);
  const uint64_t quotient = isobit_step_div(dtype, a, b);
  return isobit_is_nan(dtype, quotient) ? isobit_nan(dtype) : quotient;
}

ISOBIT_INLINE uint64_t root(isobit_dtype dtype, uint64_t x) {
  return IS_NATIVE(dtype) ? isobit_step_sqrt(dtype, x) : root_in_integers(dtype, x);
}

ISOBIT_INLINE GLOBAL uint32_t* counter_at(Launch launch, uint32_t index) {
  return (GLOBAL uint32_t*)launch.workspace + (int64_t)index * COUNTER_SPACING;
}

/* An unknown, and where its operands lie. */
typedef struct Unknown {
  bool exists;
  Equation equation;
  int64_t place;
  GLOBAL const uint8_t* given;
  Terms terms;
} Unknown;

ISOBIT_INLINE Unknown find_unknown(PARAMETER RecurrenceParameters* p, Launch launch,
                                   isobit_dtype dtype, bool is_factor, Round round, Team team,
                                   int64_t item) {
  const int64_t sides = is_factor ? 1 : p->recipe.right_sides;
  const int64_t index = sides == 1 ? item : quotient_of(item, sides);
  const int64_t side = item - index * sides;
  Unknown unknown = {index < round.count,
                     {0, PIVOT_NONE, {0, 0}},
                     0,
                     0,
                     {TABLE(uint32_t, p->keys),
                      TABLE(uint32_t, p->places),
                      is_factor ? launch.output : launch.a,
                      launch.output + side * value_bytes(dtype),
                      sides,
                      {0, 0},
                      {0, 0},
                      (uint32_t)team.size,
                      (uint32_t)p->recipe.direct_keys,
                      is_factor}};
  if (unknown.exists) {
    unknown.equation = TABLE(Equation, p->equations)[round.first + index];
    if (is_factor) unknown.terms.searched = TABLE(KeyRange, p->searched)[round.first + index];
  }
  unknown.place = unknown.equation.target * sides + side;
  unknown.given = (is_factor ? launch.output : launch.b) + unknown.place * value_bytes(dtype);
  unknown.terms.walked = unknown.equation.keys;
  unknown.terms.walked.begin += team.lane;
  return unknown;
}

ISOBIT_INLINE void prefetch_operands(isobit_dtype dtype, const Unknown* unknown,
                                     const Batch* batch) {
  if (!unknown->exists) return;
  prefetch_into_cache(unknown->given);
  if (unknown->equation.pivot < PIVOT_ABSENT) {
    prefetch_into_cache(value_at(dtype, &unknown->terms, unknown->equation.pivot));
  }
  ISOBIT_UNROLLED for (int at = 0; at < BATCH; ++at) {
    if (at >= batch->count) continue;
    prefetch_into_cache(value_at(dtype, &unknown->terms, batch->values[at]));
    prefetch_into_cache(factor_at(dtype, &unknown->terms, batch->factors[at]));
  }
}

/* The unknown's value, from its rounded sum and the stored value at its pivot's place. */
ISOBIT_INLINE uint64_t apply_pivot(PARAMETER Recipe* recipe, Launch launch, isobit_dtype dtype,
                                   bool is_factor, Equation equation, uint64_t sum,
                                   uint64_t pivot) {
  if (equation.pivot == PIVOT_NONE) return sum;
  if (!is_factor && recipe->shift != 0) pivot = add_in_integers(dtype, pivot, recipe->shift);
  const bool divides = !is_factor || equation.pivot < PIVOT_ABSENT;
  if (!divides) pivot = equation.pivot == PIVOT_ITSELF ? sum : 0;
  if ((!is_factor || !divides) &&
      !pivot_holds(dtype, (int)recipe->kind, recipe->threshold, pivot)) {
    lower_to(counter_at(launch, 0), equation.target);
    return sum;
  }
  if (divides) return divide(dtype, sum, pivot);
  return recipe->kind == RECURRENCE_CHOLESKY ? root(dtype, sum) : sum;
}

/* `rest` holds the terms after the batch. */
ISOBIT_INLINE void solve_unknown(PARAMETER Recipe* recipe, Launch launch, isobit_dtype dtype,
                                 LOCAL Exchange* exchange, Team team, const Unknown* unknown,
                                 Terms rest, Batch* batch) {
  const Equation equation = unknown->equation;
  const bool is_factor = rest.are_shared;
  const bool leads = unknown->exists && team.lane == 0;
  const uint64_t given = leads ? load_value(dtype, unknown->given) : 0;
  const uint64_t pivot = leads && equation.pivot < PIVOT_ABSENT
                             ? load_value(dtype, value_at(dtype, &rest, equation.pivot))
                             : 0;
  const bool is_shifted =
      leads && is_factor && equation.pivot >= PIVOT_ABSENT && equation.pivot != PIVOT_NONE;
  /* The products are added, to minus the rest. */
  Tally tally = empty_tally();
  ISOBIT_ROLLED while (add_batch(dtype, &rest, batch, &tally)) find_batch(&rest, batch);
  const Lead lead = {as_f64(dtype, given) ^ TOP_BIT,
                     as_f64(dtype, is_shifted ? recipe->shift : 0) ^ TOP_BIT, true};
  tally = add_term(FOLD_SUM, ISOBIT_F64, tally, lead.first, 0);
  if (is_shifted && recipe->shift != 0)
    tally = add_term(FOLD_SUM, ISOBIT_F64, tally, lead.second, 0);
  tally = merge_team_tallies(exchange, team, FOLD_SUM, tally);
  const uint64_t sum = round_team_sum(dtype, exchange, team, tally, unknown->terms, lead);
  if (leads) {
    store_element(value_bytes(dtype), launch.output, unknown->place,
                  apply_pivot(recipe, launch, dtype, is_factor, equation, sum, pivot));
  }
}

ISOBIT_INLINE void take_turn(PARAMETER RecurrenceParameters* p, Launch launch, isobit_dtype dtype,
                             bool is_factor, LOCAL Exchange* exchange, Turn turn) {
  int64_t first_item = 0;
  ISOBIT_ROLLED while (turn.first_round < turn.end_round) {
    const Round round = TABLE(Round, p->rounds)[turn.first_round];
    const Team team = join_team(round.team, 1);
    const Unknown unknown =
        find_unknown(p, launch, dtype, is_factor, round, team, first_item + team.index);
    Terms rest = unknown.terms;
    Batch batch;
    find_batch(&rest, &batch);
    prefetch_operands(dtype, &unknown, &batch);
    first_item += teams_per_group(team);
    if (first_item >= round.count * p->recipe.right_sides) {
      first_item = 0;
      ++turn.first_round;
    }
#ifdef GROUPS_MEET
    if (thread_index() == 0 && turn.turns_before != 0) {
      await_count(counter_at(launch, COUNTER_OF_STAGES + turn.stage - 1), turn.turns_before - 1);
    }
    turn.turns_before = 0;
#endif
    synchronize_memory();
    solve_unknown(&p->recipe, launch, dtype, exchange, team, &unknown, rest, &batch);
  }
}

KERNEL(recurrence, RecurrenceParameters, 2) {
  PARAMETER RecurrenceParameters* p = THE_PARAMETERS;
  const Launch launch = THE_LAUNCH;
  GROUP_VARIABLE Exchange exchange;
#ifdef GROUPS_MEET
  GROUP_VARIABLE uint32_t ticket;
  if (thread_index() == 0) ticket = count_arrival(counter_at(launch, COUNTER_OF_TURNS)) + 1;
  synchronize();
  const Turn turn = TABLE(Turn, p->turns)[ticket];
#else
  const Turn turn = TABLE(Turn, p->turns)[launch.group];
#endif
  const bool is_factor = p->recipe.kind != RECURRENCE_SOLVE;
#ifdef __CUDACC__
  WITH_DTYPE(p->recipe.dtype, is_factor ? take_turn(p, launch, dtype, true, &exchange, turn)
                                        : take_turn(p, launch, dtype, false, &exchange, turn));
#else
  WITH_DTYPE(p->recipe.dtype, take_turn(p, launch, dtype, is_factor, &exchange, turn));
#endif
#ifdef GROUPS_MEET
  synchronize_memory();
  if (thread_index() == 0) {
    fence_device();
    count_arrival(counter_at(launch, COUNTER_OF_STAGES + turn.stage));
  }
#endif
}

/* The inputs and outputs may have been overwritten by the time that the host looks for a failure.
 */
KERNEL(keep_failed_pivot, RecurrenceParameters, 1) {
  PARAMETER RecurrenceParameters* p = THE_PARAMETERS;
  const Launch launch = THE_LAUNCH;
  GLOBAL FailedPivot* const failed = (GLOBAL FailedPivot*)launch.workspace;
  if (thread_index() != 0 || failed->target == NO_FAILED_TARGET) return;
  const bool is_factor = p->recipe.kind != RECURRENCE_SOLVE;
  const uint32_t place = is_factor ? failed->target : TABLE(uint32_t, p->diagonals)[failed->target];
  failed->bits = place < PIVOT_ABSENT ? load_element(value_bytes((isobit_dtype)p->recipe.dtype),
                                                     is_factor ? launch.output : launch.a, place)
                                      : 0;
}
