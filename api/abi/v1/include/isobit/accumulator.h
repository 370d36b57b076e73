/* The layout of an accumulator: an exact sum that has not been rounded yet. It is fixed for good,
 * so any transport or file may carry one. docs/accumulators.md has the ops that make, merge and
 * round them.
 *
 * An accumulator is a row of little-endian u64 words, the last axis of a tensor. Its bytes depend
 * only on its terms, never on their order or grouping. All zeros is the sum of nothing. */
#ifndef ISOBIT_ACCUMULATOR_H
#define ISOBIT_ACCUMULATOR_H

/* The word of flags. A NaN sets both, and every other bit is zero. */
#define ISOBIT_ACCUMULATOR_FLAGS 0
#define ISOBIT_ACCUMULATOR_PLUS_INFINITY 1u
#define ISOBIT_ACCUMULATOR_MINUS_INFINITY 2u

/* The word that counts the terms, of which there are at most 2 to the power below. */
#define ISOBIT_ACCUMULATOR_COUNT 1
#define ISOBIT_ACCUMULATOR_COUNT_BITS 56

/* From this word on, the sum of the finite terms: one fixed-point number in two's complement, with
 * the lowest word first and the binary point in the middle. */
#define ISOBIT_ACCUMULATOR_SUM 2

/* The words of one for any terms and products without an f64, and of one for all. */
#define ISOBIT_ACCUMULATOR_NARROW_WORDS 12
#define ISOBIT_ACCUMULATOR_WIDE_WORDS 70

#endif
