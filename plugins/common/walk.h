/* Strided tensors as flat sequences, for the CPU's kernels and the GPUs' alike. */
#ifndef ISOBIT_PLUGINS_COMMON_WALK_H
#define ISOBIT_PLUGINS_COMMON_WALK_H

#include <isobit/arithmetic/portable.h>

/* The address spaces of a kernel's parameters, and of its buffers. */
#ifdef __OPENCL_C_VERSION__
#define PARAMETER __constant
#define GLOBAL __global
#else
#define PARAMETER const
#define GLOBAL
#endif

/* A tensor's, and one for the parts of complex elements. */
#define WALK_AXES 9

/* Some axes of a tensor, the fastest first, with neighbours merged where their strides allow. It
 * has at least one axis, and no size is zero. */
typedef struct Walk {
  int64_t rank;
  int64_t sizes[WALK_AXES];
  int64_t strides[WALK_AXES];
} Walk;

ISOBIT_RARE int64_t long_quotient_of(int64_t dividend, int64_t divisor) {
  return (int64_t)((uint64_t)dividend / (uint64_t)divisor);
}

/* For values that are not negative. Division in 64 bits takes several times as long. */
ISOBIT_INLINE int64_t quotient_of(int64_t dividend, int64_t divisor) {
  if ((dividend | divisor) >> 32 == 0) return (uint32_t)dividend / (uint32_t)divisor;
  return long_quotient_of(dividend, divisor);
}

ISOBIT_RARE int64_t offset_across_axes(PARAMETER Walk* walk, int64_t index) {
  int64_t offset = 0;
  int axis = 0;
  ISOBIT_ROLLED for (; axis + 1 < walk->rank; ++axis) {
    const int64_t outer = quotient_of(index, walk->sizes[axis]);
    offset += (index - outer * walk->sizes[axis]) * walk->strides[axis];
    index = outer;
  }
  return offset + index * walk->strides[axis];
}

/* In elements, from the walk's first. */
ISOBIT_INLINE int64_t walk_offset(PARAMETER Walk* walk, int64_t index) {
  return walk->rank == 1 ? index * walk->strides[0] : offset_across_axes(walk, index);
}

/* A batch of matrices. */
typedef struct Matrices {
  Walk batch;
  Walk rows;
  Walk columns;
} Matrices;

/* A convolution's filter along one axis of the image. */
typedef struct WindowAxis {
  int64_t image_size;
  int64_t image_stride;
  int64_t taps;
  int64_t outputs;
  int64_t stride;
  int64_t padding; /* Before the image. */
  int64_t dilation;
} WindowAxis;

/* Images seen as matrices of patches: a row for each channel and tap, a column for each output. */
typedef struct Window {
  WindowAxis y;
  WindowAxis x;
  int64_t channel_stride;
} Window;

/* Outside [0, image_size) lies the padding. */
ISOBIT_INLINE int64_t window_position(PARAMETER WindowAxis* axis, int64_t output, int64_t tap) {
  return output * axis->stride + tap * axis->dilation - axis->padding;
}

#endif
