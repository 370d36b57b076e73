/* The operations of f32 or f64, as TYPE says, on bits. A NaN that they give may be any. */
#ifndef ISOBIT_PLUGINS_GPU_FLOATS_H
#define ISOBIT_PLUGINS_GPU_FLOATS_H

#include <isobit/arithmetic/products.h>

#include "plugins/gpu/kernels/map.h"

#define SIGN ((Word)1 << (WORD_BITS - 1))

#if TYPE == ISOBIT_F64 && defined(ISOBIT_NO_F64)

ISOBIT_INLINE Word add(Word x, Word y) { return isobit_wide_add(x, y); }
ISOBIT_INLINE Word multiply(Word x, Word y) { return isobit_wide_mul(x, y); }
ISOBIT_INLINE Word divide(Word x, Word y) { return isobit_wide_div(x, y); }

ISOBIT_RARE Word make_whole(bool down, Word x) {
  const Word size = x & ~SIGN;
  const Word first_whole = isobit_wide_power(52);
  if (size >= first_whole) return x;
  const Word nearest = add(add(size, first_whole), first_whole ^ SIGN) | (x & SIGN);
  const bool is_above = (x & SIGN) != 0 ? nearest < x : nearest > x;
  return down && is_above ? add(nearest, isobit_wide_power(0) ^ SIGN) : nearest;
}

ISOBIT_INLINE Word add_products(Word a, Word b, Word c, Word d) {
  return isobit_products_in_integers(a, b, c, d);
}

/* Only a product of zero can make a zero that is not +0. */
ISOBIT_RARE Word fuse(Word x, Word y, Word z) {
  return x << 1 == 0 || y << 1 == 0 ? add(multiply(x, y), z)
                                    : add_products(x, y, z, isobit_wide_power(0));
}

#elif TYPE == ISOBIT_F64

ISOBIT_INLINE double value_of(Word x) { return isobit_wide_of_bits(x); }
ISOBIT_INLINE Word bits_of(double x) { return isobit_bits_of_wide(x); }
ISOBIT_INLINE Word add(Word x, Word y) { return bits_of(value_of(x) + value_of(y)); }
ISOBIT_INLINE Word multiply(Word x, Word y) { return bits_of(value_of(x) * value_of(y)); }
ISOBIT_INLINE Word divide(Word x, Word y) { return bits_of(value_of(x) / value_of(y)); }

ISOBIT_INLINE Word make_whole(bool down, Word x) {
  return bits_of(down ? floor(value_of(x)) : rint(value_of(x)));
}

ISOBIT_INLINE Word fuse(Word x, Word y, Word z) {
  return bits_of(fma(value_of(x), value_of(y), value_of(z)));
}

ISOBIT_RARE Word add_products(Word a, Word b, Word c, Word d) {
  return isobit_double_products(value_of(a), value_of(b), value_of(c), value_of(d));
}

#else

ISOBIT_INLINE float value_of(Word x) { return isobit_f32_of_bits(x); }
ISOBIT_INLINE Word bits_of(float x) { return isobit_bits_of_f32(x); }

ISOBIT_INLINE Word add(Word x, Word y) {
  return bits_of(isobit_single_operation(false, value_of(x), value_of(y)));
}

ISOBIT_INLINE Word multiply(Word x, Word y) {
  return bits_of(isobit_single_operation(true, value_of(x), value_of(y)));
}

/* Of the three APIs, only CUDA rounds a division in f32 correctly. */
#if defined(__CUDACC__)
ISOBIT_INLINE Word divide(Word x, Word y) { return bits_of(value_of(x) / value_of(y)); }
#elif defined(ISOBIT_NO_F64)
ISOBIT_RARE Word divide(Word x, Word y) { return (Word)isobit_soft_div(ISOBIT_F32, x, y); }
#else
ISOBIT_RARE Word divide(Word x, Word y) {
  /* Without the factors, compilers turn this back into a division in f32. */
  return bits_of((float)((double)value_of(x) * 2 / ((double)value_of(y) * 2)));
}
#endif

/* A subnormal rounds to a whole number as the least normal value of its sign does. */
ISOBIT_INLINE Word make_whole(bool down, Word x) {
  const float unflushed = value_of(isobit_is_tiny(value_of(x)) && x << 1 != 0 ? x | 0x800000u : x);
  return bits_of((float)(down ? floor(unflushed) : rint(unflushed)));
}

ISOBIT_RARE Word fuse_in_wide(bool to_odd, Word x, Word y, Word z) {
  const isobit_wide sum = isobit_fma_to_odd(x, y, z);
  return to_odd ? isobit_single_to_odd(sum) : isobit_narrow(ISOBIT_F32, sum);
}

ISOBIT_INLINE Word fuse(Word x, Word y, Word z) {
  const float result = (float)fma(value_of(x), value_of(y), value_of(z));
#ifdef ISOBIT_NO_F64
  if (isobit_is_tiny(value_of(x)) || isobit_is_tiny(value_of(y)) || isobit_is_tiny(value_of(z)) ||
      isobit_is_tiny(result)) {
    return fuse_in_wide(false, x, y, z);
  }
#endif
  return bits_of(result);
}

ISOBIT_RARE Word add_products(Word a, Word b, Word c, Word d) {
  return isobit_single_products(a, b, c, d);
}

#endif

/* Comparisons work on the bits, which no device flushes. */
ISOBIT_INLINE bool is_nan(Word x) { return (x & ~SIGN) > (Word)isobit_infinity(TYPE); }

/* In the order of the values. The two zeros have one. */
ISOBIT_INLINE SignedWord rank_of(Word x) { return (SignedWord)((x & SIGN) != 0 ? SIGN - x : x); }

ISOBIT_INLINE bool are_ordered(Word x, Word y) { return !is_nan(x) && !is_nan(y); }

ISOBIT_INLINE Word larger_of(Word x, Word y) {
  if (!are_ordered(x, y)) return ~(Word)0;
  return rank_of(x) == rank_of(y) ? x & y : rank_of(x) < rank_of(y) ? y : x;
}

/* Each map from MAP_ADD to MAP_ROUND that floats have, as an expression of x, y and z. */
#define FLOAT_MAPS(X)                                              \
  X(MAP_ADD, add(x, y))                                            \
  X(MAP_SUB, add(x, y ^ SIGN))                                     \
  X(MAP_MUL, multiply(x, y))                                       \
  X(MAP_DIV, divide(x, y))                                         \
  X(MAP_FMA, fuse(x, y, z))                                        \
  X(MAP_MAXIMUM, larger_of(x, y))                                  \
  X(MAP_MINIMUM, larger_of(x ^ SIGN, y ^ SIGN) ^ SIGN)             \
  X(MAP_LESS, are_ordered(x, y) && rank_of(x) < rank_of(y))        \
  X(MAP_LESS_EQUAL, are_ordered(x, y) && rank_of(x) <= rank_of(y)) \
  X(MAP_EQUAL, are_ordered(x, y) && rank_of(x) == rank_of(y))      \
  X(MAP_RELU, (x & SIGN) == 0 || is_nan(x) ? x : 0)                \
  X(MAP_FLOOR, make_whole(true, x))                                \
  X(MAP_ROUND, make_whole(false, x))

#endif
