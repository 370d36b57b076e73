/* `cast` between any two real dtypes, on bits that are extended with zeros.
 *
 * A cast is up to four hops, by way of f32, f64, i32 and i64, so that 47 conversions serve all 256
 * pairs. Only the last hop rounds to nearest; one before it is exact, or rounds to odd. */
#ifndef ISOBIT_ARITHMETIC_CAST_H
#define ISOBIT_ARITHMETIC_CAST_H

#include <isobit/arithmetic/hops.h>

#define ISOBIT_MOST_HOPS 4

/* Where a value of `from` goes next on its way to `to`. */
ISOBIT_INLINE isobit_dtype isobit_next_hop(isobit_dtype from, isobit_dtype to) {
  if (isobit_is_float(from) && from > ISOBIT_F32) return ISOBIT_F32;
  if (!isobit_is_float(from) && isobit_integer_bits(from) < 32) return ISOBIT_I32;
  if (from == ISOBIT_U32) return ISOBIT_I64;
  if (isobit_is_float(to)) return to <= ISOBIT_F32 || from == ISOBIT_F32 ? to : ISOBIT_ODD_F32;
  if (from == ISOBIT_U64) return ISOBIT_I64;
  if (to == ISOBIT_BOOL) return to;
  const bool fits_i32 = isobit_highest_integer(to) <= 0x7FFFFFFFu;
  if (from == ISOBIT_I32) return fits_i32 ? to : ISOBIT_I64;
  if (fits_i32) return ISOBIT_I32;
  if (from == ISOBIT_F32) return ISOBIT_F64;
  return from == ISOBIT_I64 || to == ISOBIT_U64 ? to : ISOBIT_I64;
}

/* The dtypes after each hop. Integers of one dtype need none. */
typedef struct isobit_route {
  int count;
  isobit_dtype stops[ISOBIT_MOST_HOPS];
  bool saturate;
} isobit_route;

ISOBIT_INLINE isobit_dtype isobit_after_hop(isobit_dtype stop) {
  return stop == ISOBIT_ODD_F32 ? ISOBIT_F32 : stop;
}

ISOBIT_INLINE isobit_route isobit_find_route(isobit_dtype from, isobit_dtype to, bool saturate) {
  isobit_route route = {0, {0}, saturate || (isobit_is_float(from) && !isobit_is_float(to))};
  /* Widening alone would keep a NaN's bits. */
  bool done = from == to && !isobit_is_float(to) && to != ISOBIT_BOOL;
  while (!done) {
    const isobit_dtype stop = isobit_next_hop(from, to);
    route.stops[route.count++] = stop;
    done = stop == to && !(isobit_is_float(from) && from > ISOBIT_F32);
    from = isobit_after_hop(stop);
  }
  return route;
}

ISOBIT_RARE uint64_t isobit_cast(isobit_dtype from, isobit_dtype to, bool saturate, uint64_t bits) {
  const isobit_route route = isobit_find_route(from, to, saturate);
  ISOBIT_ROLLED for (int hop = 0; hop < route.count; ++hop) {
    bits = isobit_hop(from, route.stops[hop], route.saturate, bits);
    from = isobit_after_hop(route.stops[hop]);
  }
  return bits;
}

/* Whether a `checked` cast takes the value. */
ISOBIT_RARE bool isobit_fits(isobit_dtype from, isobit_dtype to, uint64_t bits) {
  if (isobit_is_float(from) && !isobit_is_finite(from, bits)) {
    return isobit_is_float(to) &&
           (isobit_is_nan(from, bits) ? to != ISOBIT_F4E2M1 : isobit_has_infinity(to));
  }
  const isobit_parts parts = isobit_parts_of(from, bits);
  if (isobit_is_float(to)) return isobit_round_magnitude(to, parts) <= isobit_largest(to);
  if (to == ISOBIT_BOOL) return true;
  const uint64_t whole = isobit_whole_part(parts);
  const uint64_t highest = isobit_highest_integer(to);
  if (parts.negative) return whole <= (isobit_is_signed(to) ? highest + 1 : 0);
  /* No float is 2^64 - 1, so that stands for more. */
  return whole <= highest && !(isobit_is_float(from) && whole == ~(uint64_t)0);
}

#endif
