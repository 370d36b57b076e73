/* softmax and layer_norm of short rows. A team holds a row in registers, so memory is read once and
 * written once. Its sums are estimates that all but never fail; when one does, lane 0 works the
 * terms out again alone. Devices without f64 take the steps one by one. */
#include <isobit/arithmetic/functions.h>

#include "plugins/gpu/kernels/elements.h"
#include "plugins/gpu/kernels/team.h"

#ifdef ISOBIT_NO_F64
NO_KERNELS
#else

/* A copy of each step for each element would take an OpenCL driver many seconds to build. */
#ifdef __CUDACC__
#define EACH_HELD(at) ISOBIT_UNROLLED for (int at = 0; at < ROW_SPAN; ++at)
#else
#define EACH_HELD(at) ISOBIT_ROLLED for (int at = 0; at < ROW_SPAN; ++at)
#endif

typedef enum Terms { TERMS_GIVEN, TERMS_POWERS, TERMS_SQUARES } Terms;

typedef struct Row {
  Team team;
  isobit_dtype dtype;
  int length; /* 0 for a team that is to spare. */
  GLOBAL const uint8_t* x;
  GLOBAL uint8_t* output;
} Row;

ISOBIT_INLINE Row find_row(PARAMETER RowsParameters* p, Launch launch) {
  Row row;
  row.team = join_team(p->team.size, 1);
  row.dtype = (isobit_dtype)p->rows.dtype;
  const int64_t index = launch.group * teams_per_group(row.team) + row.team.index;
  row.length = index < p->rows.count ? (int)p->rows.length : 0;
  row.x = launch.a + walk_offset(&p->rows.starts, index) * real_bytes(row.dtype);
  row.output = launch.output + walk_offset(&p->rows.out_starts, index) * real_bytes(row.dtype);
  return row;
}

ISOBIT_INLINE int place_in(Row row, int at) { return at * row.team.size + row.team.lane; }
ISOBIT_INLINE bool holds(Row row, int at) { return place_in(row, at) < row.length; }

ISOBIT_INLINE float load_single(isobit_dtype dtype, GLOBAL const uint8_t* base, int place) {
  if (dtype == ISOBIT_F32) return ((GLOBAL const float*)base)[place];
  const uint32_t bits = ((GLOBAL const uint16_t*)base)[place];
  return dtype == ISOBIT_F16 ? isobit_to_single(ISOBIT_F16, bits)
                             : isobit_to_single(ISOBIT_BF16, bits);
}

ISOBIT_INLINE void load_row(Row row, float absent, float* values) {
  if (row.dtype == ISOBIT_F32) {
    EACH_HELD(at)
    values[at] = holds(row, at) ? load_single(ISOBIT_F32, row.x, place_in(row, at)) : absent;
  } else {
    EACH_HELD(at)
    values[at] = holds(row, at) ? load_single(row.dtype, row.x, place_in(row, at)) : absent;
  }
}

ISOBIT_INLINE void store_row(Row row, const float* values) {
  EACH_HELD(at) {
    if (!holds(row, at)) break;
    if (row.dtype == ISOBIT_F32) {
      store_element(4, row.output, place_in(row, at), isobit_from_single(ISOBIT_F32, values[at]));
    } else {
      store_element(2, row.output, place_in(row, at),
                    row.dtype == ISOBIT_F16 ? isobit_from_single(ISOBIT_F16, values[at])
                                            : isobit_from_single(ISOBIT_BF16, values[at]));
    }
  }
}

/* Of the three APIs, only CUDA rounds these correctly in f32. Without the factors, compilers turn
 * the others' back into that. */
#ifdef __CUDACC__
ISOBIT_INLINE float quotient(float x, float y) { return x / y; }
ISOBIT_INLINE float root(float x) { return sqrtf(x); }
#else
ISOBIT_RARE float quotient(float x, float y) { return (float)((double)x * 2 / ((double)y * 2)); }
ISOBIT_RARE float root(float x) { return (float)(sqrt((double)x * 4) / 2); }
#endif

/* Every f32 input is known to be decided. */
ISOBIT_INLINE float power(float x) {
  return isobit_f32_of_bits(
      (uint32_t)isobit_function(ISOBIT_FUNCTION_EXP, ISOBIT_F32, isobit_bits_of_f32(x)));
}

ISOBIT_RARE uint32_t redo_total(isobit_dtype dtype, GLOBAL const uint8_t* x, int length, int terms,
                                float amount) {
  isobit_long_sum overflow;
  isobit_exact_sum sum = isobit_exact_zero();
  ISOBIT_ROLLED for (int place = 0; place < length; ++place) {
    const float value = load_single(dtype, x, place) - amount;
    const double term = terms == TERMS_POWERS ? power(value) : value;
    isobit_exact_add(&sum, &overflow, terms == TERMS_SQUARES ? term * term : term);
  }
  return isobit_exact_round(ISOBIT_F32, sum, &overflow,
                            terms == TERMS_POWERS ? 1 : (uint64_t)length);
}

/* The sum of the powers of x - amount, or else the mean of that or its squares. */
ISOBIT_INLINE float total(LOCAL Exchange* exchange, Row row, isobit_estimate estimate, int terms,
                          float amount) {
  estimate = merge_estimates(exchange, row.team, estimate, terms != TERMS_SQUARES);
  uint32_t bits = 0;
  if (row.team.lane == 0 && row.length > 0 &&
      !isobit_decide(ISOBIT_F32, estimate, terms == TERMS_POWERS ? 1 : (uint64_t)row.length,
                     &bits)) {
    bits = redo_total(row.dtype, row.x, row.length, terms, amount);
  }
  return isobit_f32_of_bits((uint32_t)leaders_word(exchange, row.team, bits));
}

/* For a thread's sum of terms that are not negative: no partial sum exceeds the last. */
ISOBIT_INLINE isobit_estimate estimate_of_rising(double sum) {
  const isobit_estimate estimate = {sum, sum * ROW_SPAN};
  return estimate;
}

KERNEL(softmax, RowsParameters, 3) {
  GROUP_VARIABLE Exchange exchange;
  const Launch launch = THE_LAUNCH;
  const Row row = find_row(THE_PARAMETERS, launch);
  float values[ROW_SPAN];
  load_row(row, isobit_f32_of_bits(0xFF800000u), values);
  /* A NaN may be passed over here, since it makes the sum NaN. */
  float most = values[0];
  EACH_HELD(at) most = fmax(most, values[at]);
  ISOBIT_ROLLED for (int reach = row.team.size / 2; reach > 0; reach /= 2) {
    uint64_t other = isobit_bits_of_f32(most);
    uint64_t unused = 0;
    if (pass_down(&exchange, row.team, reach, &other, &unused)) {
      most = fmax(most, isobit_f32_of_bits((uint32_t)other));
    }
  }
  end_rounds(row.team);
  most = isobit_f32_of_bits((uint32_t)leaders_word(&exchange, row.team, isobit_bits_of_f32(most)));
  double sum = 0;
  uint32_t least = ~0u; /* The bits, less one, of the least power that is not zero. */
  EACH_HELD(at) {
    if (!holds(row, at)) break;
    values[at] = power(values[at] - most);
    sum += values[at];
    const uint32_t below = isobit_bits_of_f32(values[at]) - 1;
    least = below < least ? below : least;
  }
  /* Multiples of 2^-48 add up exactly below 32, and their sum is often a tie. */
  const bool is_exact = least >= (127u - 25) << 23;
  const float divisor =
      total(&exchange, row, is_exact ? isobit_estimate_of(sum) : estimate_of_rising(sum),
            TERMS_POWERS, most);
  EACH_HELD(at) if (holds(row, at)) values[at] = quotient(values[at], divisor);
  store_row(row, values);
}

KERNEL(layer_norm, RowsParameters, 3) {
  GROUP_VARIABLE Exchange exchange;
  const Launch launch = THE_LAUNCH;
  const Row row = find_row(THE_PARAMETERS, launch);
  float values[ROW_SPAN];
  load_row(row, 0, values);
  /* Means of f32 values are ties, or zero, too often for a running bound. */
  isobit_estimate estimate = isobit_estimate_of(0);
  EACH_HELD(at) estimate = isobit_estimate_add_tightly(estimate, values[at]);
  const float mean = total(&exchange, row, estimate, TERMS_GIVEN, 0);
  double squares = 0;
  EACH_HELD(at) {
    values[at] = holds(row, at) ? values[at] - mean : 0;
    squares = fma((double)values[at], (double)values[at], squares);
  }
  const float variance = total(&exchange, row, estimate_of_rising(squares), TERMS_SQUARES, mean);
  const float deviation =
      root(variance + isobit_f32_of_bits((uint32_t)THE_PARAMETERS->rows.epsilon));
  EACH_HELD(at) {
    if (!holds(row, at)) break;
    values[at] =
        fma(quotient(values[at], deviation), load_single(row.dtype, launch.b, place_in(row, at)),
            load_single(row.dtype, launch.c, place_in(row, at)));
  }
  store_row(row, values);
}

#endif
