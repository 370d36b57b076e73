/* What one pass of an elementwise op does to each element. No pass sees a complex dtype, and all
 * but two see f4e2m1 as a byte for each element. */
#ifndef ISOBIT_PLUGINS_COMMON_MAPS_H
#define ISOBIT_PLUGINS_COMMON_MAPS_H

#include <isobit/arithmetic/functions/function.h>
#include <isobit/integers.h>

typedef enum Map {
  /* Moves, on unsigned integers. */
  MAP_COPY,
  MAP_MASK, /* (a & keep) ^ flip. With no input, that fills the output with `flip`. */
  MAP_WHERE,
  /* Those that do not take runs of elements side by side. */
  MAP_TAKE,
  MAP_UNPACK, /* From nibbles to bytes; or, where both are dense, to f32. */
  MAP_PACK,   /* From bytes or f32 to nibbles, all dense. */
  MAP_CHECK,  /* Writes nothing, and fails where the output's dtype cannot hold an element. */
  MAP_CAST,
  /* Arithmetic. */
  MAP_ADD,
  MAP_SUB,
  MAP_MUL,
  MAP_DIV,
  MAP_FMA,
  MAP_MAXIMUM,
  MAP_MINIMUM,
  MAP_LESS,
  MAP_LESS_EQUAL,
  MAP_EQUAL,
  MAP_RELU,
  MAP_NEG, /* These two are for integers; a float's sign is masked. */
  MAP_ABS,
  MAP_FLOOR, /* These three are for floats. */
  MAP_ROUND,
  MAP_COMPLEX_MUL, /* The elements are real and imaginary parts in turn. */
  /* These have no input, and go in C order. */
  MAP_RANDOM_BITS,
  MAP_RANDOM_UNIFORM,
  MAP_RANDOM_NORMAL,
  MAP_FUNCTION, /* Plus a code of <isobit/arithmetic/functions/function.h>. */
  MAP_LAST_FUNCTION = MAP_FUNCTION + ISOBIT_FUNCTION_COUNT - 1
} Map;

/* A pass that fails records the lowest failing element. OpenCL 1.2 has atomics of 32 bits only, so
 * the record has a word for each 2^FAULT_BITS elements, all ones at first. */
#define FAULT_BITS 31

#endif
