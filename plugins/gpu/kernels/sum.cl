/* sum and mean. */
#define PRODUCT 0
#include "plugins/gpu/kernels/single_sums.h"
/* After the sums. */
#include "plugins/gpu/kernels/reduce.h"
