/* matmul and conv2d with so few rows or columns that packing would not pay. */
#define PRODUCT 1
#include "plugins/gpu/kernels/single_sums.h"
/* After the sums. */
#include "plugins/gpu/kernels/tile_segments.h"
