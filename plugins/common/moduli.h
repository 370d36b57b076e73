/* The constants of a product by residues (docs/residues.md). An f64 is given by its bits. */
#ifndef ISOBIT_PLUGINS_COMMON_MODULI_H
#define ISOBIT_PLUGINS_COMMON_MODULI_H

#include <isobit/integers.h>

#define MOST_MODULI 20
/* Up to so many, a scaled element is under 2^51, and takes two words rather than three. */
#define MOST_SHORT_MODULI 13
/* Long integers are sums of pieces in f64, the lowest first. */
#define PIECE_BITS 40
#define MOST_PIECES 4
/* An i32 holds so many products of two i8 values. A multiple of 128. */
#define MOST_RESIDUE_TERMS 130944

typedef struct Modulus {
  uint32_t value;
  uint32_t inverse;        /* 2^32 / value, rounded up. */
  int32_t fine_inverse;    /* 2^38 / value, to nearest. */
  uint32_t single_inverse; /* The bits of an f32 near 1 / value. */
  uint32_t weights[3];     /* What each byte of a Whole is worth. */
  uint32_t offset;
  uint64_t pieces[MOST_PIECES]; /* Of the integer that is 1 modulo this, and 0 modulo the others. */
} Modulus;

typedef struct Moduli {
  int64_t count;
  int64_t pieces;
  uint64_t limit; /* On a scaled line's norm. */
  uint64_t inverse_product;
  uint64_t product[MOST_PIECES];
  Modulus each[MOST_MODULI];
} Moduli;

#endif
