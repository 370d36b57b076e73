/* The last steps of the ladder for f32, f16 and bf16, which are always exact. */
#ifndef ISOBIT_PLUGINS_GPU_REDO_SINGLE_H
#define ISOBIT_PLUGINS_GPU_REDO_SINGLE_H

#include "plugins/gpu/kernels/ladder.h"
#include "plugins/gpu/kernels/team.h"

/* The digits of a long sum from its second on, as far as a product's two pieces reach. */
#define PRODUCT_DIGITS 18
/* A piece is under 2^47. */
#define TERMS_PER_FLUSH (1 << 15)

/* Each thread has a column, so that no two meet in a bank, whatever digits they add to. */
typedef struct OwnMemory {
  int64_t digits[PRODUCT_DIGITS][GROUP];
} OwnMemory;

ISOBIT_INLINE isobit_dtype out_dtype_of(PARAMETER ProductParameters* p) {
  return (isobit_dtype)p->sums.folding.out_dtype;
}

ISOBIT_INLINE isobit_wide product_of(PARAMETER ProductParameters* p, uint64_t a, uint64_t b) {
  return isobit_wide_mul(value_of_term(p, a), value_of_term(p, b));
}

/* For a line that is not finite, whose sums are the same in any order. */
ISOBIT_INLINE void redo_special(PARAMETER ProductParameters* p, Launch launch, Dot dot) {
  isobit_wide sum = bias_at(p, launch, dot.place);
  ISOBIT_ROLLED for (int first = 0; first < (int)p->sums.terms; first += FETCHED) {
    const Fetched terms = fetch_terms(p, dot, first, 0, 1);
    EACH_OF(FETCHED, at) sum = isobit_wide_add(sum, product_of(p, terms.a[at], terms.b[at]));
  }
  store_result(p, launch, dot.place, isobit_narrow(out_dtype_of(p), sum));
}

ISOBIT_INLINE void add_to_digits(LOCAL OwnMemory* own, uint32_t a, uint32_t b) {
  const isobit_parts x = isobit_unpack(ISOBIT_F32, a);
  const isobit_parts y = isobit_unpack(ISOBIT_F32, b);
  const int place = x.exponent + y.exponent - ISOBIT_LONG_LEAST_EXPONENT - 32;
  const int32_t factor = (a ^ b) >> 31 != 0 ? -(int32_t)y.significand : (int32_t)y.significand;
  const int64_t product = (int64_t)(int32_t)x.significand * factor;
  own->digits[place >> 5][thread_index()] += (uint32_t)product << (place & 31);
  own->digits[(place >> 5) + 1][thread_index()] += product >> (32 - (place & 31));
}

/* One thread takes the output, at the same cost for any terms. */
ISOBIT_INLINE void redo_alone(PARAMETER ProductParameters* p, Launch launch, Dot dot,
                              LOCAL OwnMemory* own) {
  isobit_long_sum sum;
  isobit_exact_deposit(&sum, false, bias_at(p, launch, dot.place));
  ISOBIT_ROLLED for (int64_t start = 0; start < p->sums.terms; start += TERMS_PER_FLUSH) {
    ISOBIT_ROLLED for (int digit = 0; digit < PRODUCT_DIGITS; ++digit)
        own->digits[digit][thread_index()] = 0;
    const int64_t end =
        start + TERMS_PER_FLUSH < p->sums.terms ? start + TERMS_PER_FLUSH : p->sums.terms;
    ISOBIT_ROLLED for (int64_t first = start; first < end; first += FETCHED) {
      const Fetched terms = fetch_terms(p, dot, (int)first, 0, 1);
      EACH_OF(FETCHED, at)
      add_to_digits(own, single_of_term(p, terms.a[at]), single_of_term(p, terms.b[at]));
    }
    ISOBIT_ROLLED for (int digit = 0; digit < PRODUCT_DIGITS; ++digit) sum.digits[digit + 1] +=
        own->digits[digit][thread_index()];
    isobit_long_carry(&sum);
  }
  store_result(p, launch, dot.place, isobit_long_round(out_dtype_of(p), &sum, 1));
}

#ifdef ISOBIT_NO_F64
/* A team takes the output, unless it is one to spare. Lane 0 returns whether that settled it. */
ISOBIT_INLINE bool redo_in_team(PARAMETER ProductParameters* p, Launch launch, Dot dot,
                                LOCAL Exchange* exchange, Team team, bool is_real) {
  isobit_long_sum overflow;
  isobit_exact_sum sum = isobit_exact_zero();
  if (is_real && team.lane == 0)
    sum.high = isobit_wide_add(sum.high, bias_at(p, launch, dot.place));
  ISOBIT_ROLLED for (int start = 0; is_real && start < (int)p->sums.terms;
                     start += FETCHED * team.size) {
    const Fetched terms = fetch_terms(p, dot, start, team.lane, team.size);
    EACH_OF(FETCHED, at) isobit_exact_add(&sum, &overflow, product_of(p, terms.a[at], terms.b[at]));
  }
  merge_exact_sums(exchange, team, &sum, &overflow);
  if (is_real && team.lane == 0) {
    store_result(p, launch, dot.place, isobit_exact_round(out_dtype_of(p), sum, &overflow, 1));
  }
  return true;
}
#endif

#endif
