/* A group's tile of a Fourier transform: where it lies, and the stages of docs/fft.md on it. Each
 * round reads one copy of the tile and writes the other, in Stockham's order. */
#ifndef ISOBIT_PLUGINS_GPU_FOURIER_TILE_H
#define ISOBIT_PLUGINS_GPU_FOURIER_TILE_H

#include "plugins/gpu/kernels/complex.h"
#include "plugins/gpu/kernels/fourier_parameters.h"

typedef struct Tile {
  int columns;
  int column_pitch;
  int element_pitch;
  uint32_t frequency; /* Of the first column, in the transforms that the stages start from. */
  GLOBAL const Complex* tables;
} Tile;

typedef struct Cell {
  int column;
  int element;
} Cell;

ISOBIT_INLINE int divided(int x, PARAMETER Divisor* divisor) {
  return (int)((uint32_t)x * (uint32_t)divisor->inverse >> DIVISOR_BITS);
}

ISOBIT_INLINE Cell cell_of(int item, PARAMETER Divisor* inner, bool across) {
  const int outer = divided(item, inner);
  const int rest = item - outer * (int)inner->value;
  const Cell cell = {across ? rest : outer, across ? outer : rest};
  return cell;
}

/* Shuffled, so that threads that write 4 or 16 elements apart use different banks. */
ISOBIT_INLINE int place_of(Tile tile, int column, int element) {
  const int place = column * tile.column_pitch + element * tile.element_pitch;
  return place ^ (place >> 2 & 15);
}

typedef struct Butterfly {
  int column;
  int first_input;
  int first_output;
  uint32_t first_twiddle;
} Butterfly;

ISOBIT_INLINE Complex input_of(PARAMETER FourierRound* round, Tile tile, LOCAL const Complex* from,
                               Butterfly x, int j) {
  return from[place_of(tile, x.column, x.first_input + j * (int)round->per_column)];
}

/* `span` is that of the stage in the whole transform. */
ISOBIT_INLINE Complex twiddled(Tile tile, Butterfly x, uint32_t span, int j, Complex value) {
  return times(value, tile.tables[x.first_twiddle + (uint32_t)j * span]);
}

ISOBIT_INLINE void put_output(PARAMETER FourierRound* round, Tile tile, LOCAL Complex* to,
                              Butterfly x, int q, Complex value) {
  to[place_of(tile, x.column, x.first_output + q * (int)round->span.value)] = value;
}

ISOBIT_INLINE void radix_four(PARAMETER FourierRound* round, Tile tile, LOCAL const Complex* from,
                              LOCAL Complex* to, Butterfly x, uint32_t span) {
  Complex a[4];
  ISOBIT_UNROLLED for (int j = 0; j < 4; ++j) a[j] = input_of(round, tile, from, x, j);
  if (span > 1) ISOBIT_UNROLLED for (int j = 1; j < 4; ++j) a[j] = twiddled(tile, x, span, j, a[j]);
  const Complex even_sum = plus(a[0], a[2]);
  const Complex odd_sum = plus(a[1], a[3]);
  const Complex even = minus(a[0], a[2]);
  const Complex odd = times_i(minus(a[1], a[3]));
  put_output(round, tile, to, x, 0, plus(even_sum, odd_sum));
  put_output(round, tile, to, x, 1, minus(even, odd));
  put_output(round, tile, to, x, 2, minus(even_sum, odd_sum));
  put_output(round, tile, to, x, 3, plus(even, odd));
}

ISOBIT_INLINE void radix_two(PARAMETER FourierRound* round, Tile tile, LOCAL const Complex* from,
                             LOCAL Complex* to, Butterfly x, uint32_t span) {
  const Complex a = input_of(round, tile, from, x, 0);
  Complex b = input_of(round, tile, from, x, 1);
  if (span > 1) b = twiddled(tile, x, span, 1, b);
  put_output(round, tile, to, x, 0, plus(a, b));
  put_output(round, tile, to, x, 1, minus(a, b));
}

/* `radix` is a constant. */
ISOBIT_INLINE void small_odd(PARAMETER FourierRound* round, Tile tile, LOCAL const Complex* from,
                             LOCAL Complex* to, Butterfly x, uint32_t span, int radix) {
  Complex a[SMALL_RADIX];
  ISOBIT_UNROLLED for (int j = 0; j < radix; ++j) a[j] = input_of(round, tile, from, x, j);
  if (span > 1)
    ISOBIT_UNROLLED for (int j = 1; j < radix; ++j) a[j] = twiddled(tile, x, span, j, a[j]);
  Complex total = a[0];
  ISOBIT_UNROLLED for (int j = 1; 2 * j < radix; ++j) {
    const Complex sum = plus(a[j], a[radix - j]);
    a[radix - j] = minus(a[j], a[radix - j]);
    a[j] = sum;
    total = plus(total, sum);
  }
  put_output(round, tile, to, x, 0, total);
  ISOBIT_UNROLLED for (int q = 1; 2 * q < radix; ++q) {
    Complex even = a[0];
    Complex odd = complex_of(0, 0);
    ISOBIT_UNROLLED for (int j = 1; 2 * j < radix; ++j) {
      const Complex root = tile.tables[round->roots + j * q % radix];
      const Complex term = scaled(a[radix - j], root.y);
      even = plus(even, scaled(a[j], root.x));
      odd = j == 1 ? term : plus(odd, term);
    }
    put_output(round, tile, to, x, q, plus(even, times_i(odd)));
    put_output(round, tile, to, x, radix - q, minus(even, times_i(odd)));
  }
}

/* Leaves the sum of inputs j and radix - j in the place of the first, and their difference in that
 * of the second. */
ISOBIT_INLINE void odd_pair(PARAMETER FourierRound* round, Tile tile, LOCAL const Complex* from,
                            LOCAL Complex* to, Butterfly x, uint32_t span, int j) {
  const int other = (int)round->radix - j;
  Complex a = input_of(round, tile, from, x, j);
  if (j > 0) {
    Complex b = input_of(round, tile, from, x, other);
    if (span > 1) {
      a = twiddled(tile, x, span, j, a);
      b = twiddled(tile, x, span, other, b);
    }
    to[place_of(tile, x.column, x.first_input + other * (int)round->per_column)] = minus(a, b);
    a = plus(a, b);
  }
  to[place_of(tile, x.column, x.first_input + j * (int)round->per_column)] = a;
}

/* Makes outputs q and radix - q. */
ISOBIT_INLINE void odd_sums(PARAMETER FourierRound* round, Tile tile, LOCAL const Complex* from,
                            LOCAL Complex* to, Butterfly x, int q) {
  const int radix = (int)round->radix;
  const Real minus_zero = real_of_bits(isobit_sign_bit(PART));
  Complex even = input_of(round, tile, from, x, 0);
  Complex odd = complex_of(minus_zero, minus_zero);
  int power = q;
  ISOBIT_ROLLED for (int j = 1; 2 * j < radix; ++j) {
    const Complex root = tile.tables[round->roots + power];
    even = plus(even, scaled(input_of(round, tile, from, x, j), root.x));
    odd = plus(odd, scaled(input_of(round, tile, from, x, radix - j), root.y));
    power += power + q < radix ? q : q - radix;
  }
  if (q > 0) put_output(round, tile, to, x, radix - q, minus(even, times_i(odd)));
  put_output(round, tile, to, x, q, q > 0 ? plus(even, times_i(odd)) : even);
}

ISOBIT_INLINE Butterfly butterfly_at(PARAMETER FourierParameters* p, PARAMETER FourierRound* round,
                                     Tile tile, int index) {
  const Cell cell = cell_of(index, &round->inner, p->whole == 0);
  const int earlier = divided(cell.element, &round->span) * (int)round->span.value;
  const int k = cell.element - earlier;
  const uint32_t own = p->before > 1 ? tile.frequency + (uint32_t)cell.column : 0;
  const Butterfly x = {cell.column, cell.element, earlier * (int)round->radix + k,
                       (uint32_t)k * (uint32_t)p->before + own};
  return x;
}

ISOBIT_INLINE void run_round(PARAMETER FourierParameters* p, PARAMETER FourierRound* round,
                             Tile tile, LOCAL const Complex* from, LOCAL Complex* to) {
  const int kind = (int)round->kind;
  const int butterflies = (int)round->butterflies.value;
  const uint32_t span = (uint32_t)round->span.value * (uint32_t)p->before;
  const int radix = (int)round->radix;
  if (kind == ROUND_OF_BUTTERFLIES) {
    ISOBIT_ROLLED for (int item = thread_index(); item < butterflies; item += GROUP) {
      const Butterfly x = butterfly_at(p, round, tile, item);
      if (x.column >= tile.columns) continue;
      if (radix == 4) {
        radix_four(round, tile, from, to, x, span);
      } else if (radix == 2) {
        radix_two(round, tile, from, to, x, span);
      } else if (radix == 3) {
        small_odd(round, tile, from, to, x, span, 3);
      } else {
        small_odd(round, tile, from, to, x, span, 5);
      }
    }
    return;
  }
  ISOBIT_ROLLED for (int item = thread_index(); item < butterflies * (radix / 2 + 1);
                     item += GROUP) {
    const int part = divided(item, &round->butterflies);
    const Butterfly x = butterfly_at(p, round, tile, item - part * butterflies);
    if (x.column >= tile.columns) continue;
    if (kind == ROUND_OF_PAIRS) {
      odd_pair(round, tile, from, to, x, span, part);
    } else {
      odd_sums(round, tile, from, to, x, part);
    }
  }
}

#endif
