/* sum and mean. */
#define PRODUCT false
#include "plugins/gpu/kernels/single_sums.h"
/* After the sums. */
#include "plugins/gpu/kernels/reduce.h"
