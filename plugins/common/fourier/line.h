/* One row of a Fourier transform's input or output, seen as complex elements. */
#ifndef ISOBIT_PLUGINS_COMMON_FOURIER_LINE_H
#define ISOBIT_PLUGINS_COMMON_FOURIER_LINE_H

#include "plugins/common/walk.h"

/* Distances are in real numbers. A part that the row lacks reads as +0, and is not written. */
typedef struct FourierLine {
  Walk rows;
  int64_t step;       /* From one element to the next. */
  int64_t to_imag;    /* From an element's real part to its imaginary one. */
  int64_t real_parts; /* So many elements, from the first, have one. */
  int64_t imag_parts;
  /* If not 0, the row is half of the spectrum of this odd number of reals. Its first imaginary part
   * is +0, and the other half reads as its conjugate mirror image. */
  int64_t period;
} FourierLine;

#endif
